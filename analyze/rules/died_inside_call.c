#include "analyze/base/text.h"
#include "analyze/hang/wording.h"
#include "analyze/rules/rule.h"

static const char *choose_advice(const struct activity *activity)
{
    const struct ending *ending = &activity->party->ending;
    if (ending->bad_argument) {
        return "correct that argument";
    }
    if (ending->death == DEATH_SIGNAL) {
        return "check that each buffer is as large as the call says, is still allocated, and is of a kind "
               "that this library can reach";
    }
    return "read what the job printed. MPI's default error handler ends the job like this; with "
           "MPI_ERRORS_RETURN the error would be on record";
}

static void report(const struct inquiry *inquiry, const struct group *group)
{
    const struct activity *activity = group->first;
    const struct ending *ending = &activity->party->ending;
    struct finding *finding = inquiry_flag(inquiry, &activity->call, SEVERITY_ERROR, NULL);
    ranks_add_all(&inquiry_flagged(inquiry, &activity->call)->entry.ranks, &group->ranks);
    if (!finding) {
        return;
    }
    finding->explains_end = true;
    g_autofree char *how = ending_describe(activity->party);
    finding_say(finding, "the process %s, inside %s%s%s", how, activity->call.name,
                ending->bad_argument ? ": " : "", ending->bad_argument ? ending->bad_argument : "");
    finding_quote(finding, &activity->call, "the call");
    if (activity->inner_call) {
        finding_quote(finding, NULL, "within that, it was inside %s", activity->inner_call);
    }
    if (ending->death == DEATH_SIGNAL && sighting_library(&ending->sighting)) {
        finding_quote(finding, NULL, "the signal struck in %s",
                      path_tail(sighting_library(&ending->sighting)));
    }
    if (activity->change) {
        finding_quote(finding, &activity->last_like, "unlike in the last %s that finished, %s",
                      activity->call.name, activity->change);
    }
    finding_advise(finding, "%s", choose_advice(activity));
}

static void conclude(const struct inquiry *inquiry)
{
    if (inquiry_end_is_explained(inquiry)) {
        return;
    }
    for (guint i = 0; i < inquiry->hang->groups->len; i++) {
        const struct group *group = inquiry->hang->groups->pdata[i];
        const struct ending *ending = &group->first->party->ending;
        if (ending->first && group->first->ended_inside && ending->death != DEATH_ABORT &&
            ending->death != DEATH_SILENT) {
            report(inquiry, group);
        }
    }
}

const struct rule died_inside_call_rule = {
    .name = "died-inside-call",
    .summary = "A process crashed or exited inside a call",
    .explanation =
        "A fatal signal struck inside a call, or the library ended the process there, as MPI's default\n"
        "error handler does. The finding gives the arguments with their buffer kinds, and names one that\n"
        "is invalid: a rank past the communicator's size, a negative count or tag, a null handle or buffer.\n"
        "\n"
        "Severity: error.\n"
        "\n"
        "Stays quiet for ranks that the launcher then killed, for a job killed from outside, and for a\n"
        "process that gave up after waiting for `P2PTRACE_STALL` seconds: `hang` reports that wait.\n",
    .layers = LAYER_ANY,
    .conclude = conclude,
};
