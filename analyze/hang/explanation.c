/* The verdict in words: a summary, notes with the evidence, and what to try. */
#include "analyze/base/duration.h"
#include "analyze/base/text.h"
#include "analyze/hang/steps.h"
#include "analyze/hang/wording.h"
#include "analyze/symbols/names.h"

#include <inttypes.h>

enum {
    MOST_WORK_LISTED = 3
};

static bool is_single(const struct ranks *ranks)
{
    return ranks_range_count(ranks) == 1 && ranks_range(ranks, 0).first == ranks_range(ranks, 0).last;
}

static void note_work(const struct hang *hang, const struct party *party)
{
    for (guint i = 0; i < MIN(party->work->len, MOST_WORK_LISTED); i++) {
        const struct pending_work *work = &g_array_index(party->work, struct pending_work, i);
        hang_note(hang, &work->launch, "queued by rank %d and not seen to finish: %s (%" PRId64 " time%s)",
                  party->process.rank, name_demangle(work->name), work->count, plural(work->count));
    }
    if (party->work->len > MOST_WORK_LISTED) {
        hang_note(hang, NULL, "more was queued before that; 'p2ptrace show --rank %d' lists it",
                  party->process.rank);
    }
}

/* The waits that need nothing from any rank, as opposed to those queued behind them. */
static const struct group *find_arrived(const struct hang *hang, struct ranks *ranks)
{
    const struct group *largest = NULL;
    for (guint i = 0; i < hang->groups->len; i++) {
        const struct group *group = hang->groups->pdata[i];
        if (activity_waits(group->first) && group->first->node->stuck &&
            ranks_range_count(&group->waits_for) == 0) {
            largest = group;
            ranks_add_all(ranks, &group->ranks);
        }
    }
    return largest ? largest : hang->groups->pdata[0];
}

static void explain_arrival(struct hang *hang)
{
    struct ranks ranks = {0};
    const struct activity *activity = find_arrived(hang, &ranks)->first;
    g_autofree char *who = ranks_describe(&ranks);
    hang->summary = g_strdup_printf(
        "%s does not finish on %s, although every rank that it needs has entered a matching call",
        activity->call.name, who);
    ranks_clear(&ranks);
    if (activity->last_like.text) {
        hang_note(hang, &activity->last_like, "%s the last %s that finished%s%s",
                  activity->change ? "unlike in" : "its arguments are those of", activity->call.name,
                  activity->change ? ", " : "", activity->change ? activity->change : "");
    } else if (activity->api == API_MPI || activity->api == API_NCCL) {
        hang_note(hang, NULL, "no earlier %s has finished", activity->call.name);
    }
    const char *library = sighting_library(&activity->sighting);
    if (library) {
        hang_note(hang, NULL, "it sits in %s", library);
    }
    bool is_mpi = activity->api == API_MPI;
    const char *settings = is_mpi ? activity->party->mpi_settings : activity->party->nccl_settings;
    hang_note(hang, NULL, "settings that bear on it: %s", settings ? settings : "none is set");
    note_work(hang, activity->party);
    hang->advice =
        is_mpi ? "the fault is below the program, in MPI or its transports. Turn off collective offload "
                 "(OMPI_MCA_coll=^hcoll,ucc), narrow UCX_TLS, or "
                 "avoid what is new in this call; 'p2ptrace diff' against a run that works shows what changed"
               : "run with NCCL_DEBUG=INFO, then with NCCL_P2P_DISABLE=1 or NCCL_IB_DISABLE=1 to find the "
                 "transport at fault; "
                 "'p2ptrace doctor' tests this node's peer copies. CUDA_LAUNCH_BLOCKING=1 rules out a kernel";
}

static void explain_death(struct hang *hang, const char *who)
{
    const struct party *party = ((const struct group *)hang->groups->pdata[0])->first->party;
    g_autofree char *how = ending_describe(party);
    hang->summary =
        hang->parties->len == 1
            ? g_strdup_printf("%s %s", who, how)
            : g_strdup_printf("%s went first: %s %s", who, is_single(&hang->culprits) ? "it" : "each", how);
    if (party->ending.bad_argument) {
        hang_note(hang, NULL, "%s", party->ending.bad_argument);
    }
    hang->advice = party->ending.death == DEATH_SILENT
                       ? "it left no sign of why, as after SIGKILL. Look for the out-of-memory killer in the "
                         "node's log or the scheduler's accounting, and for a failed node"
                       : "mend that rank's fault, and read what it printed; what happened to other ranks "
                         "follows from it";
}

static void explain_absence(struct hang *hang, const char *who)
{
    const struct activity *activity = ((const struct group *)hang->groups->pdata[0])->first;
    bool single = is_single(&hang->culprits);
    if (activity->party->held) {
        hang->summary = g_strdup_printf("the job waits for %s, which %s stopped", who, single ? "is" : "are");
        hang->advice = "let it go on: send it SIGCONT, or detach the debugger";
        return;
    }
    bool finalized = activity->party->finalizing || activity->state == ACTIVITY_EXITED;
    const char *verb = finalized ? (single ? "has" : "have") : (single ? "is" : "are");
    hang->summary = g_strdup_printf("the job waits for %s, which %s %s%s", who, verb,
                                    finalized                  ? "finalized"
                                    : activity_waits(activity) ? "inside "
                                                               : "outside any call that waits",
                                    !finalized && activity_waits(activity) ? activity->call.name : "");
    hang->advice = finalized ? "find the branch or the loop count by which that rank left out a call that "
                               "the others make; 'p2ptrace diff --ranks' compares it with one of them"
                             : "look at that rank's line: it loops or blocks there, or is only slow. If such "
                               "long phases are normal, raise P2PTRACE_STALL";
}

static void explain_cycle(struct hang *hang, const char *who)
{
    const GArray *needs = ((const struct group *)hang->groups->pdata[0])->first->needs;
    const struct need *need = needs->len > 0 ? &g_array_index(needs, struct need, 0) : NULL;
    hang->summary = g_strdup_printf("%s %s", who,
                                    is_single(&hang->culprits) ? "waits for itself" : "wait for each other");
    hang->advice =
        need && need->kind == NEED_OPERATION && need->channel.kind == CHANNEL_SEND
            ? "make these ranks' calls match. A send can wait for its receive, so post receives first, "
              "or use MPI_Sendrecv"
            : "make these ranks' calls match, and in one order: look for the branch or the loop count "
              "by which one of them left out or put off a call";
}

static void explain_gpu(struct hang *hang, const char *who)
{
    const struct party *party = ((const struct group *)hang->groups->pdata[0])->first->party;
    const char *name =
        party->work->len == 1 ? name_demangle(g_array_index(party->work, struct pending_work, 0).name) : NULL;
    hang->summary = g_strdup_printf("GPU work of %s does not finish, and depends on no other rank%s%s", who,
                                    name ? ": " : "", name ? name : "");
    note_work(hang, party);
    if (party->work->len == 0) {
        hang_note(hang, NULL, "the work that it waits for is not on record");
    }
    hang->advice = "look for a loop or a barrier in that kernel that never ends. CUDA_LAUNCH_BLOCKING=1 "
                   "singles out one kernel of several, and cuda-gdb can attach to it";
}

static void explain_health(struct hang *hang)
{
    bool finished = true;
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *party = hang->parties->pdata[i];
        finished &= party->aside || party_finished(party);
    }
    hang->summary = g_strdup(finished        ? "the job finished"
                             : hang->running ? "the job is making progress"
                                             : "the job was making progress when it was ended");
    if (finished) {
        g_ptr_array_set_size(hang->groups, 0);
    }
}

static void note_times(const struct hang *hang)
{
    int64_t quiet_ns = INT64_MAX;
    int64_t longest_ns = 0;
    const struct party *any = NULL;
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *party = hang->parties->pdata[i];
        longest_ns = MAX(longest_ns, party->longest_wait_ns);
        bool concerned = hang->verdict <= HANG_UNKNOWN || party->culprit ||
                         ranks_contain(&hang->waiters, party->process.rank);
        if (concerned && party->watched && !party->aside && party->ending.death != DEATH_EXIT) {
            quiet_ns = MIN(quiet_ns, party->quiet_ns);
            any = party;
        }
    }
    if (any && hang->groups->len > 0) {
        g_autofree char *quiet = duration_describe(quiet_ns);
        g_autofree char *longest = duration_describe(longest_ns);
        g_autofree char *stall = duration_describe(any->stall_ns);
        hang_note(hang, NULL,
                  "no progress for %s, where %s counts as a stall; the longest earlier wait took %s", quiet,
                  stall, longest);
    }
}

void explanation_write(struct hang *hang)
{
    g_autofree char *who = ranks_describe(&hang->culprits);
    switch (hang->verdict) {
    case HANG_NONE:
        explain_health(hang);
        break;
    case HANG_UNKNOWN:
        hang->summary = g_strdup(hang->doubt);
        break;
    case HANG_ALL_ARRIVED:
        explain_arrival(hang);
        break;
    case HANG_GPU_STUCK:
        explain_gpu(hang, who);
        break;
    case HANG_MISSING_RANK:
        explain_absence(hang, who);
        mismatches_note(hang);
        break;
    case HANG_DEADLOCK:
        explain_cycle(hang, who);
        mismatches_note(hang);
        break;
    case HANG_RANK_DIED:
        explain_death(hang, who);
        return;
    }
    note_times(hang);
}
