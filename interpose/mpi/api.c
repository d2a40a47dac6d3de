#include "interpose/mpi/api.h"

#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/base/say.h"
#include "interpose/journal/facts.h"
#include "interpose/mpi/behaviours.h"
#include "interpose/mpi/datatypes.h"
#include "interpose/mpi/decode.h"
#include "interpose/mpi/gaps.h"
#include "interpose/mpi/names.h"
#include "interpose/mpi/requests.h"
#include "interpose/mpi/world.h"
#include "interpose/process/launcher.h"
#include "interpose/watchdog/pulse.h"

/* MPI_ERR_OTHER, or in MPICH's ABI MPI_ERR_INTERN. */
enum {
    SOME_ERROR = 16
};

enum readiness {
    NOT_PREPARED,
    PREPARED,
    UNKNOWN_MPI,
};

static PROCESS_LOCAL enum readiness readiness;

static void decline(const void *target)
{
    struct loaded_file file;
    loader_file_at((uintptr_t)target, &file);
    fact_property(SECTION_BLIND_SPOT, "mpi", "the MPI library has none of the ABIs that p2ptrace knows");
    struct launcher launcher;
    launcher_detect(&launcher);
    if (launcher.rank <= 0) {
        say("%s has none of the MPI ABIs that p2ptrace knows; its calls are passed on unrecorded", file.path);
    }
}

static bool prepare(void *target)
{
    enum readiness state = __atomic_load_n(&readiness, __ATOMIC_ACQUIRE);
    if (state != NOT_PREPARED) {
        return state == PREPARED;
    }
    state = abi_detect(target) ? PREPARED : UNKNOWN_MPI;
    lock_acquire();
    bool is_first = readiness == NOT_PREPARED;
    if (is_first && state == PREPARED) {
        fact_property(SECTION_PROPERTY, "mpi.abi", abi_name());
        names_prepare();
        datatypes_prepare();
    } else if (is_first) {
        decline(target);
    }
    __atomic_store_n(&readiness, state, __ATOMIC_RELEASE);
    lock_release();
    if (is_first && state == PREPARED) {
        world_catch_up();
    }
    return state == PREPARED;
}

static const int *found_by(const struct call *poll)
{
    return (const int *)*plan_argument(
        poll, plan_index(poll, plan_has(poll, ROLE_FLAG) ? ROLE_FLAG : ROLE_OUTCOUNT));
}

static const int *outline_poll(const struct call *call, struct address_range *input)
{
    if (!plan_has(call, ROLE_REQUESTS)) {
        return found_by(call);
    }
    const struct request_list list = requests_of(call);
    /* A workspace is made anew for each call. */
    if (call->memo != 0 || list.length == 0 || list.length != list.recorded ||
        list.handles[0] == JOURNAL_ABSENT) {
        return NULL;
    }
    size_t index = plan_index(call, ROLE_REQUESTS);
    if (plan_has(call, ROLE_COUNT) || call->signature->values[index].passing != PASS_VALUE) {
        *input =
            (struct address_range){*plan_argument(call, index), list.length * abi.constants[HANDLE_BYTES]};
    }
    return found_by(call);
}

static enum outcome judge(const struct call *call, int result)
{
    if (result != 0) {
        return OUTCOME_FAILURE;
    }
    if (!call_has_class(call, CLASS_POLL)) {
        return OUTCOME_SUCCESS;
    }
    const int *found = found_by(call);
    if (found != NULL && *found == 0) {
        return OUTCOME_FRUITLESS;
    }
    /* A test of requests makes progress only if it completes one. */
    if (!plan_has(call, ROLE_REQUESTS)) {
        pulse_note_progress();
    }
    return OUTCOME_SUCCESS;
}

/* The standard ABI numbers these together. MPI finds them before it communicates. */
static bool is_argument_error(enum error_class error)
{
    return error >= ERROR_MPI_ERR_BUFFER && error <= ERROR_MPI_ERR_ARG;
}

/* The error is not known. Most likely a handler threw on a bad argument. */
static void abandon(struct call *call)
{
    const struct behaviour *behaviour = plan_of(call)->behaviour;
    decode_take_back_sequence(call);
    if (behaviour != NULL && behaviour->undo != NULL) {
        behaviour->undo(call);
    }
}

__attribute__((noinline)) static void conclude_in_full(struct call *call, enum outcome outcome)
{
    if (outcome == OUTCOME_FAILURE) {
        const struct behaviour *behaviour = plan_of(call)->behaviour;
        call->record->result_class = abi_error_class(call->record->result);
        if (is_argument_error(call->record->result_class)) {
            decode_take_back_sequence(call);
        }
        if (behaviour != NULL && behaviour->after_failure != NULL) {
            behaviour->after_failure(call);
        }
        return;
    }
    if (comms_on_entry(call) == NULL && plan_has(call, ROLE_COMM)) {
        gaps_note(GAP_UNKNOWN_COMM);
    }
    decode_results(call, outcome);
    if (plan_has(call, ROLE_NEW_REQUEST)) {
        requests_add(call);
    }
}

/* Most calls have nothing to add, and should not pay for the frame above. */
static void conclude(struct call *call, enum outcome outcome)
{
    if (outcome == OUTCOME_FAILURE || plan_of(call)->outputs != 0 || comms_on_entry(call) == NULL) {
        conclude_in_full(call, outcome);
    }
}

const struct api mpi_api = {
    .name = "mpi",
    .results = "mpi_error",
    .absent_result = SOME_ERROR,
    .prepare = prepare,
    .describe = decode_arguments,
    .number = decode_sequence,
    .conclude = conclude,
    .abandon = abandon,
    .judge = judge,
    .outline_poll = outline_poll,
};
