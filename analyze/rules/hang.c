#include "analyze/hang/wording.h"
#include "analyze/rules/rule.h"

enum {
    GROUPS_CITED = 3
};

/* Giving up is how a program answers an error. */
static bool gave_up_after_finding(const struct inquiry *inquiry)
{
    const struct party *party = ((const struct group *)inquiry->hang->groups->pdata[0])->first->party;
    const GPtrArray *findings = inquiry->report->findings;
    for (guint i = 0; i < findings->len && party->ending.first; i++) {
        const struct finding *finding = findings->pdata[i];
        if (!finding->withdrawn && finding->entry.job == inquiry->job &&
            ranks_contain(&finding->entry.ranks, party->process.rank) &&
            (party->ending.death == DEATH_ABORT ||
             (party->ending.death == DEATH_EXIT && finding->severity == SEVERITY_ERROR))) {
            return true;
        }
    }
    return false;
}

static void cite_group(struct finding *finding, const struct group *group)
{
    const struct activity *activity = group->first;
    g_autofree char *who = ranks_describe(&group->ranks);
    g_autofree char *what = group_describe(group);
    g_autofree char *seen = sighting_describe(activity_sighting(activity));
    finding_quote(finding, activity_waits(activity) ? &activity->call : NULL, "%s: %s%s%s", who, what,
                  seen ? "; " : "", seen ? seen : "");
}

/* The first group speaks for its ranks, whatever their other threads do. */
static void add_places(struct finding *finding, const struct hang *hang)
{
    const struct group *first = hang->groups->pdata[0];
    for (guint i = 1; i < hang->groups->len; i++) {
        const struct activity *activity = ((const struct group *)hang->groups->pdata[i])->first;
        int rank = activity->party->process.rank;
        if (ranks_contain(&finding->entry.ranks, rank) && !ranks_contain(&first->ranks, rank)) {
            spread_add(&finding->spread, activity_place(activity), rank);
        }
    }
}

static void conclude(const struct inquiry *inquiry)
{
    const struct hang *hang = inquiry->hang;
    if (hang->verdict == HANG_UNKNOWN && hang->call_count > 0) {
        inquiry_omit(inquiry, hang->doubt);
    }
    if (hang->verdict <= HANG_UNKNOWN || inquiry_end_is_explained(inquiry) ||
        gave_up_after_finding(inquiry)) {
        return;
    }
    const struct activity *first = ((const struct group *)hang->groups->pdata[0])->first;
    struct quote where = {.place = *activity_place(first),
                          .trail = first->call.trail,
                          .rank = first->party->process.rank,
                          .mark = first->call.mark};
    struct finding *finding =
        inquiry_flag(inquiry, &where, hang->proved ? SEVERITY_ERROR : SEVERITY_WARNING, NULL);
    ranks_add_all(&finding->entry.ranks,
                  ranks_range_count(&hang->culprits) ? &hang->culprits : &hang->waiters);
    add_places(finding, hang);
    finding->explains_end = true;
    finding_say(finding, "%s: %s", hang_verdict_name(hang->verdict), hang->summary);
    for (guint i = 0; i < MIN(hang->groups->len, GROUPS_CITED); i++) {
        cite_group(finding, hang->groups->pdata[i]);
    }
    for (guint i = 0; i < hang->notes->len; i++) {
        const struct note *note = &g_array_index(hang->notes, struct note, i);
        finding_quote(finding, &note->quote, "%s", note->text);
    }
    finding_advise(finding, "%s. 'p2ptrace hang' shows every rank", hang->advice);
}

const struct rule hang_rule = {
    .name = "hang",
    .summary = "The job hangs, or lost a rank, and no other rule says why",
    .explanation =
        "This is the verdict of `p2ptrace hang`, unless that is `no-hang` or `unknown`.\n"
        "\n"
        "| Verdict | Meaning | Ranks named |\n"
        "|---|---|---|\n"
        "| `deadlock` | A cycle of waits that nobody can break | Those on it, not those queued behind |\n"
        "| `missing-rank` | Ranks wait for some that are outside any wait, or have finalized | Those waited "
        "for |\n"
        "| `rank-died` | Ranks wait for, or were killed after, one that crashed or exited | The first to go "
        "|\n"
        "| `all-arrived` | All have entered one matching operation, and it does not finish | Those inside it "
        "|\n"
        "| `gpu-stuck` | A rank waits on GPU work that depends on no other rank | That rank |\n"
        "\n"
        "Severity: `deadlock` and `rank-died` are errors, except for a cycle through a polling loop, which\n"
        "the program might leave, or through a CUDA call that may only be slow. The others can look like "
        "slow\n"
        "work, so they need `P2PTRACE_STALL` seconds without progress, and are warnings.\n"
        "\n"
        "Stays quiet for a job that was making progress when it was killed, for waits on a rank with no\n"
        "trace, and for a rank that exits or aborts after an error that is reported.\n",
    .layers = LAYER_MPI | LAYER_MPI_MATCHING | LAYER_NCCL,
    .conclude = conclude,
};
