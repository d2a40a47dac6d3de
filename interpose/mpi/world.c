#include "interpose/mpi/world.h"

#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"
#include "interpose/mpi/behaviours.h"
#include "interpose/mpi/constructors.h"
#include "interpose/mpi/objects.h"
#include "interpose/watchdog/endings.h"

enum {
    MOST_SESSIONS = 16,
    LIBRARY_VERSION_BYTES = 8192 /* the largest MPI_MAX_LIBRARY_VERSION_STRING */
};

static PROCESS_LOCAL struct {
    uint64_t sessions[MOST_SESSIONS]; /* 0 where there is none */
    bool is_initialized;
    bool is_described;
} world;

static void replace_session(uint64_t old, uint64_t new)
{
    lock_acquire();
    for (size_t i = 0; i < MOST_SESSIONS; i++) {
        if (world.sessions[i] == old) {
            world.sessions[i] = new;
            break;
        }
    }
    lock_release();
}

/* The group is not kept between uses, because MPI would report it as the program's leak. */
static bool open_world_group(uint64_t *group)
{
    if (__atomic_load_n(&world.is_initialized, __ATOMIC_RELAXED)) {
        return abi.ask.comm_group(abi.constants[MPI_COMM_WORLD], group) == 0;
    }
    uint64_t session = 0;
    lock_acquire();
    for (size_t i = 0; i < MOST_SESSIONS && session == 0; i++) {
        session = world.sessions[i];
    }
    lock_release();
    return session != 0 && abi.ask.group_from_session_pset != NULL &&
           abi.ask.group_from_session_pset(session, "mpi://WORLD", group) == 0;
}

static bool translate(uint64_t group, int count, const int *positions, int *world_ranks)
{
    uint64_t world_group = 0;
    if (!open_world_group(&world_group)) {
        return false;
    }
    bool is_translated =
        abi.ask.group_translate_ranks(group, count, positions, world_group, world_ranks) == 0;
    abi.ask.group_free(&world_group);
    for (int i = 0; i < count; i++) {
        world_ranks[i] = world_ranks[i] < 0 ? NO_WORLD_RANK : world_ranks[i];
    }
    return is_translated;
}

static struct ranks *list(uint64_t group, bool is_world)
{
    int count = 0;
    if (abi.ask.group_size(group, &count) != 0) {
        return NULL;
    }
    size_t bytes = 2 * (size_t)count * sizeof(int);
    int *room = objects_take(bytes);
    if (room == NULL) {
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        room[i] = room[count + i] = i;
    }
    bool is_known = is_world || count == 0 || translate(group, count, room + count, room);
    struct ranks *ranks = is_known ? ranks_make(room, count) : NULL;
    objects_give_back(room, bytes);
    return ranks;
}

struct ranks *world_ranks_of(uint64_t group)
{
    return list(group, false);
}

struct ranks *world_ranks_in_order(uint64_t group)
{
    return list(group, true);
}

static void record_version(void)
{
    char *version = objects_take(LIBRARY_VERSION_BYTES);
    int length = 0;
    if (version != NULL && abi.ask.get_library_version(version, &length) == 0) {
        version[strcspn(version, "\n")] = '\0';
        for (char *tab = version; (tab = strchr(tab, '\t')) != NULL;) {
            *tab = ' ';
        }
        fact_property(SECTION_PROPERTY, "mpi.version", version);
    }
    objects_give_back(version, LIBRARY_VERSION_BYTES);
}

static void describe_process(void)
{
    uint64_t group = 0;
    if (__atomic_exchange_n(&world.is_described, true, __ATOMIC_RELAXED) || !open_world_group(&group)) {
        return;
    }
    int rank = 0;
    int size = 0;
    if (abi.ask.group_rank(group, &rank) == 0 && abi.ask.group_size(group, &size) == 0) {
        fact_number(SECTION_PROCESS, "world_rank", rank);
        fact_number(SECTION_PROCESS, "world_size", size);
    }
    abi.ask.group_free(&group);
    record_version();
    /* Not earlier: in MPICH, asking before MPI has started is a fatal error. */
    int (*query)(void) = abi.ask.query_cuda_support;
    fact_property(SECTION_PROPERTY, "mpi.cuda_aware", query == NULL ? "unknown" : query() ? "yes" : "no");
}

/* A solver's serial stand-in for MPI can answer MPI_Init and MPI_Finalize while a real one is loaded too. */
static bool is_running(void)
{
    int has_started = 0;
    int has_ended = 0;
    return abi.ask.initialized(&has_started) == 0 && has_started && abi.ask.finalized(&has_ended) == 0 &&
           !has_ended;
}

static void begin(struct call *call)
{
    if (is_running() && !__atomic_exchange_n(&world.is_initialized, true, __ATOMIC_RELAXED)) {
        describe_process();
        constructors_add_predefined(call);
    }
}

void world_catch_up(void)
{
    begin(NULL);
}

static void end(struct call *call)
{
    (void)call;
    if (!is_running()) {
        __atomic_store_n(&world.is_initialized, false, __ATOMIC_RELAXED);
    }
}

static void add_session(struct call *call)
{
    replace_session(0, plan_value(call, ROLE_MADE));
    describe_process();
}

static void remove_session(struct call *call)
{
    replace_session(call_value(call, "session"), 0);
}

/* The launcher may kill the process before it exits, and it matters whether a signal's handler is calling. */
static void note_abort(struct call *call)
{
    endings_note_exit((int)call_value(call, "errorcode"), arch_frame_caller(__builtin_frame_address(0)));
}

const struct behaviour start_world = {.hook.after = begin, DETAILS(NEW_COMM_DETAILS)};
const struct behaviour end_world = {.hook.after = end};
const struct behaviour abort_world = {.hook.before = note_abort};
const struct behaviour start_session = {.hook.after = add_session};
const struct behaviour end_session = {.hook.before = remove_session};
