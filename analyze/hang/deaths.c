/* Tells the first ranks to go from those that the launcher then killed. */
#include "analyze/base/duration.h"
#include "analyze/hang/steps.h"

#include <signal.h>

/* By which the others must outlive a rank that left no sign of why it went. */
static const int64_t least_lead_ns = SECOND_NS / 5;
/* Ranks leave MPI_Init within about this much of each other, which is all that relates two nodes' clocks. */
static const int64_t start_spread_ns = SECOND_NS;

struct clock {
    const struct party *reference;
    int64_t margin_ns;
};

static int64_t common_time(const struct clock *clock, const struct party *party, int64_t time_ns)
{
    const struct party *reference = clock->reference;
    int64_t offset = party->started_mpi_ns && reference->started_mpi_ns
                         ? party->started_mpi_ns - reference->started_mpi_ns
                         : 0;
    bool same_clock = party->process.host == reference->process.host && ABS(offset) < start_spread_ns;
    return time_ns - (same_clock ? 0 : offset);
}

static struct clock make_clock(const GPtrArray *ranks)
{
    struct clock clock = {.reference = ranks->pdata[0], .margin_ns = least_lead_ns};
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = ranks->pdata[i];
        int64_t spread = party->process.host == clock.reference->process.host ? 0 : start_spread_ns;
        clock.margin_ns = MAX(clock.margin_ns, MAX(least_lead_ns, 3 * party->longest_beat_ns) + spread);
    }
    return clock;
}

bool party_waited_long(const struct party *party)
{
    for (guint i = 0; i < party->activities->len; i++) {
        const struct activity *activity = party->activities->pdata[i];
        if (activity_waits(activity) && activity->lasted_ns >= party->stall_ns && party_is_stalled(party)) {
            return true;
        }
    }
    return false;
}

static bool ended_inside_call(const struct party *party)
{
    return party->ending.call.name != NULL;
}

/* A rank that gave up after a long wait, or was put out of it, is no cause: the wait is. */
static bool may_be_cause(const struct party *party, bool others_cut_short)
{
    const struct ending *ending = &party->ending;
    bool faulted = ending->death == DEATH_SIGNAL && ending->sighting.sample.signal != SIGABRT;
    if (ending->death == DEATH_NONE || (party_waited_long(party) && !faulted)) {
        return false;
    }
    if (ending->death != DEATH_EXIT || ended_inside_call(party)) {
        return !party->finalizing || ended_inside_call(party);
    }
    return !party->finalizing && others_cut_short && (party->uses_mpi || ending->exit_code != 0);
}

static bool left_no_sign(const struct party *party)
{
    return party->watched && !party->running && !party->finalizing && !party->process.exit_ns &&
           party->ending.death == DEATH_NONE && party_communicates(party);
}

/* If most went together, the job was killed and the rest were only slow to follow. */
static void find_silent_deaths(const GPtrArray *ranks, const struct clock *clock)
{
    int64_t first_ns = INT64_MAX;
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = ranks->pdata[i];
        if (left_no_sign(party)) {
            first_ns = MIN(first_ns, common_time(clock, party, party->process.last_ns));
        }
    }
    g_autoptr(GPtrArray) early = g_ptr_array_new();
    guint survivors = 0;
    for (guint i = 0; i < ranks->len && first_ns != INT64_MAX; i++) {
        struct party *party = ranks->pdata[i];
        int64_t lead = common_time(clock, party, party->process.last_ns) - first_ns;
        /* One that began afterwards is a script's next step. */
        survivors += lead >= clock->margin_ns &&
                     common_time(clock, party, party->process.start_ns) <= first_ns + clock->margin_ns;
        if (lead < clock->margin_ns && left_no_sign(party)) {
            g_ptr_array_add(early, party);
        }
    }
    for (guint i = 0; i < early->len && early->len <= survivors; i++) {
        struct party *party = early->pdata[i];
        party->ending = (struct ending){DEATH_SILENT, party->process.last_ns, .thread = party->process.pid};
    }
}

static bool went_alike(const struct party *left, const struct party *right)
{
    const struct ending *a = &left->ending;
    const struct ending *b = &right->ending;
    return a->death == b->death && a->exit_code == b->exit_code &&
           a->sighting.sample.signal == b->sighting.sample.signal &&
           a->sighting.place.frame.module == b->sighting.place.frame.module &&
           a->sighting.place.frame.offset == b->sighting.place.frame.offset && a->call.cause == b->call.cause;
}

/* A silent rank's last sign comes up to a beat before its death, so it is first only by a clear lead. */
static int64_t time_of_death(const struct clock *clock, const struct party *party)
{
    return common_time(clock, party, party->ending.time_ns) +
           (party->ending.death == DEATH_SILENT ? clock->margin_ns : 0);
}

bool deaths_find_first(const struct hang *hang)
{
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();
    bool cut_short = false;
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        if (!party->aside) {
            g_ptr_array_add(ranks, party);
            cut_short |=
                party_communicates(party) && (party->ending.death != DEATH_EXIT || ended_inside_call(party));
        }
    }
    if (ranks->len == 0) {
        return false;
    }
    struct clock clock = make_clock(ranks);
    find_silent_deaths(ranks, &clock);
    const struct party *first = NULL;
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = ranks->pdata[i];
        if (may_be_cause(party, cut_short) &&
            (!first || time_of_death(&clock, party) < time_of_death(&clock, first))) {
            first = party;
        }
    }
    for (guint i = 0; first && i < ranks->len; i++) {
        struct party *party = ranks->pdata[i];
        party->ending.first = may_be_cause(party, cut_short) && went_alike(party, first);
    }
    return first != NULL;
}
