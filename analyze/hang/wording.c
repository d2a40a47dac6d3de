#include "analyze/hang/wording.h"

#include "analyze/base/duration.h"
#include "analyze/base/text.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

char *ending_describe(const struct party *party)
{
    const struct ending *ending = &party->ending;
    const struct sample *sample = &ending->sighting.sample;
    const char *name = sigabbrev_np(sample->signal);
    switch (ending->death) {
    case DEATH_SIGNAL:
        if (sample->reason == SAMPLE_SIGNAL && (sample->signal == SIGSEGV || sample->signal == SIGBUS)) {
            return g_strdup_printf("crashed with SIG%s at address 0x%" PRIx64, name, sample->address);
        }
        return g_strdup_printf("crashed with SIG%s", name ? name : "?");
    case DEATH_ABORT:
        return g_strdup_printf("called MPI_Abort with code %d", ending->exit_code);
    case DEATH_BAD_ARGUMENT:
        return g_strdup("was ended by MPI's error handler");
    case DEATH_EXIT:
        return g_strdup_printf("exited with code %d%s", ending->exit_code,
                               party->uses_mpi && !party->finalizing && !ending->call.name
                                   ? " without calling MPI_Finalize"
                                   : "");
    default:
        return g_strdup("was killed or stopped before the others");
    }
}

static char *describe_state(const struct activity *activity, const char *time)
{
    const char *name = activity->call.name;
    if (activity->state == ACTIVITY_DIED || activity->state == ACTIVITY_EXITED) {
        g_autofree char *ending = ending_describe(activity->party);
        bool inside = activity->ended_inside && activity->party->ending.death != DEATH_ABORT;
        return g_strconcat(ending, inside ? ", inside " : NULL, name, NULL);
    }
    if (activity->party->held) {
        return g_strdup_printf("stopped by a signal or a debugger for %s", time);
    }
    if (activity->state == ACTIVITY_OUTSIDE) {
        return g_strdup_printf("%s any call, with no progress for %s",
                               activity->party->finalizing ? "finalized, and outside" : "outside", time);
    }
    return g_strdup_printf(
        "%s %s%s%s%s for %s", activity->state == ACTIVITY_POLLING ? "polling with" : "inside", name,
        activity->inner_call ? " (and, within that, " : "", activity->inner_call ? activity->inner_call : "",
        activity->inner_call ? ")" : "", time);
}

char *group_describe(const struct group *group)
{
    g_autofree char *time = duration_describe(group->lasted_ns);
    g_autofree char *state = describe_state(group->first, time);
    g_autofree char *awaited = ranks_describe(&group->waits_for);
    return g_strconcat(state, ranks_range_count(&group->waits_for) ? ", waiting for " : NULL,
                       group->waits_for_any ? "any of " : "", awaited, NULL);
}

const char *sighting_library(const struct sighting *sighting)
{
    static const char *const plumbing[] = {"libc[.-]*", "libpthread[.-]*", "ld-*", "*vdso*",
                                           "libevent*", "libp2ptrace.*",   NULL};
    for (guint i = 0; sighting->frames && i < sighting->frames->len; i++) {
        const struct frame *frame = &g_array_index(sighting->frames, struct frame, i);
        if (frame->module && !text_matches_any(path_tail(frame->module), plumbing)) {
            return strstr(path_tail(frame->module), ".so") ? frame->module : NULL;
        }
    }
    return NULL;
}

char *sighting_describe(const struct sighting *sighting)
{
    const struct sample *sample = &sighting->sample;
    if (!sighting->frames || !sample->state) {
        return NULL;
    }
    GString *text = g_string_new(sample->state);
    if (sample->system_call) {
        g_string_append_printf(text, " in the system call %s%s%s", sample->system_call,
                               sample->file ? " on " : "", sample->file ? sample->file : "");
    }
    if (sighting_library(sighting)) {
        g_string_append_printf(text, ", in %s", path_tail(sighting_library(sighting)));
    }
    if (g_str_equal(sample->quality, "inferred")) {
        g_string_append(text, " (the stack is inferred)");
    } else if (!g_str_equal(sample->quality, "complete")) {
        g_string_append_printf(text, " (the stack is %s%s%s)", sample->quality, sample->note ? ": " : "",
                               sample->note ? sample->note : "");
    }
    return g_string_free(text, FALSE);
}

const struct place *activity_place(const struct activity *activity)
{
    const struct place *seen = &activity_sighting(activity)->place;
    bool in_call = activity_waits(activity) || activity->ended_inside;
    return (!in_call && seen->caller.module) || !activity->call.name ? seen : &activity->call.place;
}

const char *activity_state_name(const struct activity *activity)
{
    static const char *const names[] = {
        [ACTIVITY_WAITING] = "waiting", [ACTIVITY_POLLING] = "polling", [ACTIVITY_OUTSIDE] = "outside",
        [ACTIVITY_EXITED] = "exited",   [ACTIVITY_DIED] = "died",
    };
    return activity->party->finalizing && activity->state <= ACTIVITY_OUTSIDE ? "finalized"
                                                                              : names[activity->state];
}
