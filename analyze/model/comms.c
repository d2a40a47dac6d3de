#include "analyze/model/comms.h"

#include "analyze/base/table.h"
#include "analyze/trace/limits.h"

#include <string.h>

void comms_init(struct comms *comms)
{
    *comms = (struct comms){
        .by_id = table_new(g_free),
        .nccl_members = table_new(g_free),
        .epochs = g_array_new(FALSE, FALSE, sizeof(struct call)),
    };
}

void comms_clear(struct comms *comms)
{
    g_array_unref(comms->epochs);
    g_hash_table_unref(comms->nccl_members);
    g_hash_table_unref(comms->by_id);
}

static void add_comm(struct comms *comms, const struct call *call, uint64_t id)
{
    *(struct comm *)table_claim(comms->by_id, (int64_t)id, sizeof(struct comm)) = (struct comm){
        .id = id,
        .made = *call,
        .rank = (int)detail_int(call, "new_rank", -1),
        .size = (int)CLAMP(detail_int(call, "new_size", 0), 0, INT_MAX),
        .members = g_intern_string(detail_string(call, "members")),
        .remote_members = g_intern_string(detail_string(call, "remote_members")),
        .in_neighbors = g_intern_string(detail_string(call, "in_neighbors")),
    };
}

static bool opens_epoch(const struct call *call)
{
    return call_is(call, "MPI_Win_lock") || call_is(call, "MPI_Win_lock_all") ||
           call_is(call, "MPI_Win_start") || call_is(call, "MPI_Win_post");
}

static bool frees_comm(const struct call *call)
{
    return call_is(call, "MPI_Comm_free") || call_is(call, "MPI_Comm_disconnect") ||
           call_is(call, "MPI_Win_free") || call_is(call, "MPI_File_close");
}

static void feed_mpi(struct comms *comms, const struct call *call)
{
    if (call_has_class(call, CLASS_LIFECYCLE)) {
        if (call_is(call, "MPI_Finalize")) {
            comms->finalize = *call;
        } else if (g_str_has_prefix(call->site->name, "MPI_Init") ||
                   (call_is(call, "MPI_Session_init") && !comms->init.site)) {
            comms->init = *call;
        }
    }
    if (!call_succeeded(call) || call_has_class(call, CLASS_POLL)) {
        return;
    }
    if (detail_handle(call, "new_comm_id")) {
        add_comm(comms, call, detail_handle(call, "new_comm_id"));
    } else if (call_has_class(call, CLASS_ONE_SIDED) && !call->superseded_ns && opens_epoch(call)) {
        g_array_append_val(comms->epochs, *call);
    } else if (call_has_class(call, CLASS_COLLECTIVE) && frees_comm(call)) {
        struct comm *comm = table_get(comms->by_id, (int64_t)call_comm_id(call));
        if (comm) {
            comm->freed = true;
        }
    }
}

int nccl_comm_size(const struct call *call)
{
    int64_t size = detail_int(call, "comm_size", 0);
    return (int)CLAMP(size, 0, MOST_RANKS);
}

static struct nccl_member *claim_member(struct comms *comms, uint64_t comm, int rank)
{
    struct nccl_member *member =
        table_claim(comms->nccl_members, (int64_t)(comm + (uint64_t)rank), sizeof *member);
    member->comm = comm;
    member->rank = rank;
    return member;
}

static void feed_nccl(struct comms *comms, const struct call *call)
{
    uint64_t comm = call_comm_id(call);
    int size = nccl_comm_size(call);
    bool holds_all = call_is(call, "ncclCommInitAll");
    int first = holds_all ? 0 : (int)CLAMP(detail_int(call, "comm_rank", -1), -1, MOST_RANKS);
    int count = holds_all ? MIN(size, JOURNAL_MAX_ELEMENTS) : 1;
    for (int rank = first; comm && first >= 0 && rank < first + count; rank++) {
        struct nccl_member *member = claim_member(comms, comm, rank);
        member->size = size;
        member->destroyed = call_is(call, "ncclCommDestroy") || call_is(call, "ncclCommAbort");
        if (!call_has_class(call, CLASS_QUERY)) {
            member->joining = g_str_has_prefix(call->site->name, "ncclCommInitRank");
        }
    }
    if (detail_handle(call, "new_comm_id")) {
        claim_member(comms, detail_handle(call, "new_comm_id"), -1);
    }
}

void comms_feed(struct comms *comms, const struct call *call)
{
    if (call->site->api == API_MPI) {
        feed_mpi(comms, call);
    } else if (call->site->api == API_NCCL) {
        feed_nccl(comms, call);
    }
}

const struct comm *comms_of_call(const struct comms *comms, const struct call *call)
{
    return table_get(comms->by_id, (int64_t)call_comm_id(call));
}

bool comms_allow_threads(const struct comms *comms)
{
    const struct call *init = &comms->init;
    return !init->site || call_is(init, "MPI_Session_init") ||
           g_strcmp0(call_string(init, "provided"), "MPI_THREAD_MULTIPLE") == 0;
}

static bool parse_range(GArray *ranks, const char *text)
{
    char *end = NULL;
    bool absent = strcmp(text, "x") == 0;
    int64_t first = absent ? -1 : g_ascii_strtoll(text, &end, 10);
    int64_t last = !absent && *end == '-' ? g_ascii_strtoll(end + 1, &end, 10) : first;
    int64_t step = !absent && *end == ':' ? g_ascii_strtoll(end + 1, &end, 10) : 1;
    if ((!absent && (*end || end == text || MIN(first, last) < 0)) || MAX(first, last) > INT_MAX ||
        step == 0 || step < -INT_MAX || step > INT_MAX) {
        return false;
    }
    step = last < first ? -ABS(step) : ABS(step);
    int64_t count = (last - first) / step + 1;
    if (ranks->len + count > MOST_RANKS) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        g_array_append_val(ranks, (int){(int)(first + i * step)});
    }
    return true;
}

GArray *rank_list_parse(const char *list)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int));
    g_auto(GStrv) ranges = g_strsplit(list ? list : "", ",", -1);
    for (char **range = ranges; *range; range++) {
        if (!parse_range(ranks, *range)) {
            return g_array_set_size(ranks, 0);
        }
    }
    return ranks;
}
