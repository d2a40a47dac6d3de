/* Reads the verdict off the graph. */
#include "analyze/base/duration.h"
#include "analyze/hang/steps.h"

static int64_t lasted(const struct node *node)
{
    return node->activity ? node->activity->lasted_ns : node->party->quiet_ns;
}

/* A running job's journal is not read in one instant, so there even a certain wait must have lasted. */
static bool is_not_certain(const struct node *node, const void *data __attribute__((unused)))
{
    return node_is_end(node) || node->proof != PROOF_CERTAIN || (node->party && node->party->running);
}

/* Waits with this proof or a weaker one must have lasted a stall, and the others a moment. */
static bool is_too_brief(const struct node *node, const void *first_weak_proof)
{
    if (node_is_end(node) || (!node->activity && node->proof == PROOF_CERTAIN)) {
        return node_is_end(node);
    }
    int64_t stall_ns = node->party->stall_ns;
    return lasted(node) <
           (node->proof >= *(const enum proof *)first_weak_proof ? stall_ns : MIN(stall_ns, SECOND_NS));
}

static void blame(struct hang *hang, struct party *party)
{
    party->culprit = true;
    party->aside = false; /* so that it is in the report */
    ranks_add(&hang->culprits, party->process.rank);
}

static bool find_deadlock(struct hang *hang)
{
    graph_reduce(&hang->graph, is_not_certain, NULL);
    bool found = graph_mark_cycles(&hang->graph);
    graph_reduce(&hang->graph, is_too_brief, &(enum proof){PROOF_THREADS});
    found |= graph_mark_cycles(&hang->graph);
    hang->proved = found;
    for (guint i = 0; i < hang->graph.nodes->len; i++) {
        const struct node *node = hang->graph.nodes->pdata[i];
        if (node->on_cycle && node->party) {
            blame(hang, node->party);
            hang->proved &= node->proof != PROOF_DOUBTFUL;
        }
    }
    return found;
}

static bool may_go_on(const struct node *node, const void *unknown_goes_on)
{
    if (node->kind == END_UNKNOWN) {
        return *(const bool *)unknown_goes_on;
    }
    if (node->kind == END_FINALIZED || node->kind == END_EXITED || !(node_is_end(node) || node->activity)) {
        return false;
    }
    return !party_is_stalled(node->party) || lasted(node) < node->party->stall_ns;
}

static bool is_stuck(const struct node *node, const void *data __attribute__((unused)))
{
    return node->stuck;
}

/* A new array of the ends at which the stalled waits are stuck. */
static GPtrArray *find_stuck_ends(struct hang *hang, bool unknown_goes_on)
{
    graph_reduce(&hang->graph, may_go_on, &unknown_goes_on);
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    for (guint i = 0; i < hang->graph.nodes->len; i++) {
        struct node *node = hang->graph.nodes->pdata[i];
        if (node->stuck && node->activity && !node_is_end(node) && !node->party->aside) {
            g_ptr_array_add(waits, node);
            ranks_add(&hang->waiters, node->party->process.rank);
        }
    }
    g_autoptr(GPtrArray) reached = graph_walk(&hang->graph, waits, is_stuck, NULL);
    GPtrArray *ends = g_ptr_array_new();
    for (guint i = 0; i < reached->len; i++) {
        struct node *node = reached->pdata[i];
        if (node->stuck && node_is_end(node)) {
            g_ptr_array_add(ends, node);
        }
    }
    return ends;
}

static enum hang_verdict verdict_at(const struct node *end)
{
    static const enum hang_verdict verdicts[] = {
        [END_OUTSIDE] = HANG_MISSING_RANK,   [END_INSIDE] = HANG_MISSING_RANK,
        [END_FINALIZED] = HANG_MISSING_RANK, [END_EXITED] = HANG_RANK_DIED,
        [END_GPU] = HANG_GPU_STUCK,          [END_ARRIVED] = HANG_ALL_ARRIVED,
        [END_UNKNOWN] = HANG_UNKNOWN,
    };
    return verdicts[end->kind];
}

static bool has_pending(const struct party *party, const char *name)
{
    for (guint i = 0; i < party->work->len; i++) {
        if (g_array_index(party->work, struct pending_work, i).name == name) {
            return true;
        }
    }
    return false;
}

/*
 * With kernels and an operation that all have entered both pending, the trace cannot say which the GPU is at.
 * A kernel gets the blame only if some rank in that operation does not have it pending too.
 */
static bool has_odd_kernel(const struct party *party, const GPtrArray *arrived)
{
    for (guint i = 0; i < party->work->len; i++) {
        const struct pending_work *work = &g_array_index(party->work, struct pending_work, i);
        for (guint j = 0; work->is_kernel && j < arrived->len; j++) {
            if (!has_pending(arrived->pdata[j], work->name)) {
                return true;
            }
        }
    }
    return arrived->len == 0;
}

static bool find_stall(struct hang *hang)
{
    g_autoptr(GPtrArray) ends = find_stuck_ends(hang, true);
    g_autoptr(GPtrArray) arrived = g_ptr_array_new();
    for (guint i = 0; i < ends->len; i++) {
        const struct node *end = ends->pdata[i];
        if (end->kind == END_ARRIVED) {
            g_ptr_array_add(arrived, end->party);
        }
    }
    for (guint i = ends->len; i-- > 0;) {
        const struct node *end = ends->pdata[i];
        if (end->kind == END_GPU && !has_odd_kernel(end->party, arrived)) {
            g_ptr_array_remove_index_fast(ends, i);
        } else {
            hang->verdict = MAX(hang->verdict, verdict_at(end));
        }
    }
    for (guint i = 0; i < ends->len && hang->verdict != HANG_ALL_ARRIVED; i++) {
        if (verdict_at(ends->pdata[i]) == hang->verdict) {
            blame(hang, ((const struct node *)ends->pdata[i])->party);
        }
    }
    hang->proved = hang->verdict == HANG_RANK_DIED;
    return ends->len > 0;
}

static const char *find_doubt(struct hang *hang)
{
    g_autoptr(GPtrArray) ends = find_stuck_ends(hang, false);
    for (guint i = 0; i < ends->len; i++) {
        if (((const struct node *)ends->pdata[i])->kind == END_UNKNOWN) {
            return ((const struct node *)ends->pdata[i])->reason;
        }
    }
    graph_reduce(&hang->graph, is_too_brief, &(enum proof){PROOF_DOUBTFUL});
    if (graph_mark_cycles(&hang->graph)) {
        return "ranks wait for each other, but not yet for a stall's length, and another thread could still "
               "end that";
    }
    guint unfinished = 0;
    guint stalled = 0;
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *party = hang->parties->pdata[i];
        if (party_finished(party) || party->aside) {
            continue;
        }
        if (!party->watched) {
            return "the job did not finish, and without a heartbeat in the trace a hang looks like a kill at "
                   "a busy moment";
        }
        unfinished++;
        stalled += party_is_stalled(party);
    }
    if (unfinished > 0 && stalled == unfinished) {
        return "no rank makes progress, but none waits for another or for the GPU; this may be long work in "
               "the program's own code";
    }
    return hang->call_count == 0 ? "the trace holds no calls" : NULL;
}

void verdict_decide(struct hang *hang, bool has_deaths)
{
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        hang->running |= party->running && !party->aside && !party_finished(party);
        if (party->ending.first) {
            blame(hang, party);
        }
    }
    if (has_deaths) {
        hang->verdict = HANG_RANK_DIED;
        hang->proved = true;
    } else if (find_deadlock(hang)) {
        hang->verdict = HANG_DEADLOCK;
    } else if (!find_stall(hang)) {
        hang->doubt = find_doubt(hang);
        hang->verdict = hang->doubt ? HANG_UNKNOWN : HANG_NONE;
    }
}
