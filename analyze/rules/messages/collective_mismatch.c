#include "analyze/base/text.h"
#include "analyze/rules/messages/camps.h"
#include "analyze/rules/messages/series_shift.h"

#include <inttypes.h>
#include <string.h>

/* The first camp is tried last, since a process can have members in several. Null if it made no call. */
static const struct quote *call_of_rank(const GPtrArray *camps, int rank)
{
    for (guint i = camps->len; i-- > 0;) {
        const struct camp *camp = camps->pdata[i];
        if (ranks_contain(&camp->ranks, rank)) {
            return camp->turn->call;
        }
    }
    return NULL;
}

/* Counts the ranks towards the finding at the lead's line. Returns it if it needs its words. */
static struct finding *flag_ranks(const struct inquiry *inquiry, const struct quote *lead,
                                  const struct ranks *ranks, const GPtrArray *camps)
{
    struct finding *finding = NULL;
    for (guint i = 0; i < ranks_range_count(ranks); i++) {
        struct rank_range range = ranks_range(ranks, i);
        for (int64_t rank = range.first; rank <= range.last; rank++) {
            const struct quote *own = call_of_rank(camps, (int)rank);
            struct quote call = own ? *own : *lead;
            call.rank = (int)rank;
            struct finding *fresh = inquiry_flag_with(inquiry, lead, &call, SEVERITY_ERROR, NULL);
            finding = fresh ? fresh : finding;
        }
    }
    return finding;
}

static char *describe_aspect(const struct collective *call, const char *aspect)
{
    if (strcmp(aspect, "function") == 0) {
        return g_strdup(call->name);
    }
    if (strcmp(aspect, "root") == 0) {
        return g_strdup_printf("root %d", call->root);
    }
    if (strcmp(aspect, "operation") == 0) {
        return g_strdup(call->operation);
    }
    if (strcmp(aspect, "in-place use") == 0) {
        return g_strdup(call->in_place ? "MPI_IN_PLACE" : "a send buffer");
    }
    return block_describe((struct block){call->signature, call->bytes});
}

static void advise_on_order(struct finding *finding)
{
    finding_advise(finding,
                   "every member must make the same collectives in one order; look for a condition, an "
                   "early return or a loop count that depends on the rank");
}

static void explain_difference(struct finding *finding, const struct series *series, const struct camp *odd,
                               const struct camp *usual, const char *aspect)
{
    g_autofree char *who = camp_describe(odd);
    g_autofree char *others = camp_describe(usual);
    g_autofree char *theirs = describe_aspect(&odd->turn->collective, aspect);
    g_autofree char *norm = describe_aspect(&usual->turn->collective, aspect);
    bool other_function = strcmp(aspect, "function") == 0;
    if (other_function) {
        finding_say(finding, "%s called %s where %s called %s", who, theirs, others, norm);
    } else {
        finding_say(finding, "%s differs in its %s: %s passed %s, but %s passed %s",
                    odd->turn->collective.name, aspect, who, theirs, others,
                    strcmp(theirs, norm) == 0 ? "other types" : norm);
    }
    if (series_shows_skip(series, odd->first, usual->first)) {
        finding_quote(finding, usual->turn->call,
                      "%s skipped this call, or an earlier one like it, which shifts all the later ones",
                      who);
    } else if (series_shows_skip(series, usual->first, odd->first)) {
        finding_quote(finding, NULL,
                      "%s made a call that the others did not, which shifts all the later ones", who);
    } else if (other_function && series_shows_swap(series, odd->first, usual->first)) {
        finding_quote(finding, NULL, "%s made this call and the next in the opposite order", who);
    } else if (!other_function) {
        finding_advise(
            finding, "every member must agree on the %s; see how each rank arrives at its own%s", aspect,
            strcmp(aspect, "root") == 0 && series->made ? ". The first line gives roots as world ranks" : "");
        return;
    }
    advise_on_order(finding);
}

static void explain_contradiction(struct finding *finding, const struct turn *turn)
{
    g_autofree char *sent = block_describe(turn->sent);
    g_autofree char *received = describe_aspect(&turn->collective, "size");
    finding_say(finding, "%s sends blocks of %s, but receives blocks of %s", turn->collective.name, sent,
                received);
    finding_advise(finding,
                   "make the two agree: each count is that of one rank's block, not of the whole buffer");
}

/* After a wrong function, root or size, stray messages can stop a later collective too. */
static bool stopped_the_job(const struct series *series, const char *aspect)
{
    bool lingers =
        !aspect || g_strv_contains((const char *const[]){"function", "root", "size", NULL}, aspect);
    for (guint i = 0; i < series->members->len; i++) {
        int64_t stuck_at = ((const struct member *)series->members->pdata[i])->stuck_at;
        if (stuck_at == series->first_mismatch || (stuck_at > series->first_mismatch && lingers) ||
            (stuck_at && series->nccl)) {
            return true;
        }
    }
    return false;
}

static void claim_failures(const struct inquiry *inquiry, const struct series *series)
{
    for (guint i = 0; i < series->members->len; i++) {
        for (int64_t step = 0; step <= SERIES_LOOKAHEAD; step++) {
            const struct turn *turn =
                series_turn(series, series->members->pdata[i], series->first_mismatch + step);
            if (turn && turn->failed) {
                inquiry_overrule(inquiry, turn->call);
            }
        }
    }
}

static const struct camp *find_contradiction(const GPtrArray *camps)
{
    for (guint i = 0; i < camps->len; i++) {
        if (((const struct camp *)camps->pdata[i])->turn->sent.bytes != UNKNOWN_SIZE) {
            return camps->pdata[i];
        }
    }
    return NULL;
}

static void report_mismatch(const struct inquiry *inquiry, const struct series *series)
{
    g_autoptr(GPtrArray) camps = camps_form(series, series->first_mismatch);
    const struct camp *odd = find_contradiction(camps);
    const char *aspect = NULL;
    struct ranks ranks = {0};
    if (odd) {
        ranks_add_all(&ranks, &odd->ranks);
    } else if (camps->len > 1) {
        ranks = camps_choose_odd_ranks(series, camps);
        odd = camps->pdata[1];
        aspect = collective_difference(&odd->turn->collective,
                                       &((const struct camp *)camps->pdata[0])->turn->collective);
    } else {
        return;
    }
    struct finding *finding = flag_ranks(inquiry, odd->turn->call, &ranks, camps);
    ranks_clear(&ranks);
    claim_failures(inquiry, series);
    inquiry_flagged(inquiry, odd->turn->call)->explains_end |= stopped_the_job(series, aspect);
    if (!finding) {
        return;
    }
    camps_cite(finding, series, camps, series->first_mismatch);
    if (aspect) {
        explain_difference(finding, series, odd, camps->pdata[0], aspect);
    } else {
        explain_contradiction(finding, odd->turn);
    }
}

/* The member that made the fewest calls, if all reached MPI_Finalize. Otherwise this is a hang. */
static const struct member *find_laggard(const struct series *series)
{
    const struct member *laggard = NULL;
    for (guint i = 0; i < series->members->len; i++) {
        const struct member *member = series->members->pdata[i];
        if (!member->finalize) {
            return NULL;
        }
        laggard = !laggard || member->count < laggard->count ? member : laggard;
    }
    return laggard;
}

static void report_absence(const struct inquiry *inquiry, const struct series *series)
{
    const struct member *laggard = find_laggard(series);
    if (!laggard || laggard->count >= INT_MAX) {
        return;
    }
    g_autoptr(GPtrArray) camps = camps_form(series, laggard->count + 1);
    const struct quote *call = camps->len ? ((const struct camp *)camps->pdata[0])->turn->call : NULL;
    /* Freeing a communicator on only some ranks is common, and waits for nobody. */
    if (!call || strcmp(call->name, "MPI_Comm_free") == 0) {
        return;
    }
    struct ranks absent = {0};
    for (guint i = 0; i < series->members->len; i++) {
        const struct member *member = series->members->pdata[i];
        if (member->count == laggard->count) {
            ranks_add(&absent, member->rank);
        }
    }
    struct finding *finding = flag_ranks(inquiry, call, &absent, camps);
    if (finding) {
        g_autofree char *who = ranks_describe(&absent);
        finding_say(finding, "%s skipped this %s, or an earlier one like it", who, call->name);
        camps_cite(finding, series, camps, laggard->count + 1);
        finding_quote(finding, laggard->finalize, "rank %d finalized after %" PRId64 " collective%s on it",
                      laggard->rank, laggard->count, plural(laggard->count));
        advise_on_order(finding);
    }
    ranks_clear(&absent);
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    turns_observe(inquiry->process_state, inquiry->model, call);
}

static void check(const struct inquiry *inquiry)
{
    series_table_add_process(inquiry->job_state, inquiry->process_state, inquiry->model);
}

static void conclude(const struct inquiry *inquiry)
{
    const struct series_table *table = inquiry->job_state;
    for (guint i = 0; i < table->all->len; i++) {
        const struct series *series = table->all->pdata[i];
        (series->first_mismatch == INT64_MAX ? report_absence : report_mismatch)(inquiry, series);
    }
}

const struct rule collective_mismatch_rule = {
    .name = "collective-mismatch",
    .summary = "The members of a communicator disagree about a collective",
    .explanation =
        "The n-th collective on an MPI or NCCL communicator differs between ranks in its function, root,\n"
        "operation, type signature or size, or in the use of `MPI_IN_PLACE` where all must agree on it.\n"
        "The job may hang, crash, or finish with wrong data. It also fires when one call's send and\n"
        "receive blocks differ, and when the job finishes although a rank never made the last call.\n"
        "\n"
        "The finding names the ranks in the minority, or all of them if there is no majority. Only the\n"
        "first mismatch on a communicator is reported, since the later ones follow from it. It says that\n"
        "a rank skipped a call when the following calls, or earlier rounds of the loop, show that.\n"
        "\n"
        "Severity: error. Look for a condition or an argument that depends on the rank.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- equal signatures from different datatypes, `MPI_BYTE` and `MPI_PACKED` of the right size, and\n"
        "  two names for one representation, such as `MPI_DOUBLE` and `MPI_REAL8`;\n"
        "- the sizes in the v- and w-variants, in neighbour and file collectives, and on\n"
        "  intercommunicators, and the roots of the last;\n"
        "- `MPI_IN_PLACE` at the root alone;\n"
        "- user-defined operations, and calls from different lines;\n"
        "- NCCL datatypes outside reductions, and the calls of an NCCL group that failed;\n"
        "- a last `MPI_Comm_free` that only some ranks make.\n",
    .layers = LAYER_MPI_MATCHING | LAYER_NCCL,
    .per_process = {sizeof(struct turns), turns_init, turns_clear},
    .per_job = {sizeof(struct series_table), series_table_init, series_table_clear},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
