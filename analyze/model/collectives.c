#include "analyze/model/collectives.h"

#include "analyze/base/name.h"
#include "analyze/model/blocks.h"

/* A user's operation has a handle, which means nothing on another rank. */
static const char *predefined_operation(const struct call *call)
{
    const char *operation = call_string(call, "op");
    return operation && !call_handle(call, "op") ? name_intern(operation) : NULL;
}

/* The smaller buffer holds one rank's block. NCCL moves bytes, so the datatype matters only to a reduction.
 */
static struct collective nccl_collective(const struct call *call)
{
    int64_t bytes = INT64_MAX;
    for (int i = 0; i < call->payload->buffer_count && call_has_class(call, CLASS_QUEUED); i++) {
        bytes = MIN(bytes, call->payload->buffers[i].bytes);
    }
    bool reduces = call_value(call, "op") != NULL;
    return (struct collective){
        .name = call_is(call, "ncclBcast") ? g_intern_static_string("ncclBroadcast") : call->site->name,
        .operation = predefined_operation(call),
        .signature = reduces ? name_intern(call_string(call, "datatype")) : NULL,
        .bytes = bytes == INT64_MAX ? UNKNOWN_SIZE : bytes,
        .root = call_int(call, "root", -1),
        .in_place = -1,
    };
}

static bool has_one_block_size(const struct call *call)
{
    const char *name = call->site->name;
    size_t length = strlen(name) - (g_str_has_suffix(name, "_init") ? strlen("_init") : 0);
    bool is_varied = length > 0 && (name[length - 1] == 'v' || name[length - 1] == 'w');
    return !call_has_class(call, CLASS_NEIGHBOR | CLASS_FILE | CLASS_ONE_SIDED) && !is_varied;
}

static void read_block(const struct call *call, struct collective *collective)
{
    struct block block = block_received(call);
    block = block.bytes == UNKNOWN_SIZE ? block_sent(call) : block;
    collective->signature = block.signature;
    collective->bytes = block.bytes;
}

/*
 * Only the root may be in place in a rooted collective. Each rank chooses for itself in a scan, and in
 * MPI_Reduce_scatter, where some may have no receive buffer.
 */
static int in_place_use(const struct call *call)
{
    const char *name = call->site->name;
    bool is_unanimous = g_str_has_prefix(name, "MPI_All") || g_str_has_prefix(name, "MPI_Iall") ||
                        strstr(name, "educe_scatter_block");
    const struct buffer *source = call_buffer(call, "sendbuf");
    return source && is_unanimous ? source->kind == MEMORY_IN_PLACE : -1;
}

struct collective collective_of(const struct comms *comms, const struct call *call)
{
    if (call->site->api == API_NCCL) {
        return nccl_collective(call);
    }
    struct collective collective = {call->site->name,  predefined_operation(call), NULL, -1, -1,
                                    in_place_use(call)};
    /* The two groups of an intercommunicator name the root differently, and may send different amounts. */
    const struct comm *comm = comms_of_call(comms, call);
    if (comm && !comm->remote_members) {
        collective.root = (int)detail_int(call, "world_root", -1);
        if (has_one_block_size(call)) {
            read_block(call, &collective);
        }
    }
    return collective;
}

static bool names_differ(const char *left, const char *right)
{
    return left && right && left != right;
}

static bool numbers_differ(int64_t left, int64_t right)
{
    return left >= 0 && right >= 0 && left != right;
}

const char *collective_difference(const struct collective *left, const struct collective *right)
{
    if (left->name != right->name) {
        return "function";
    }
    if (numbers_differ(left->root, right->root)) {
        return "root";
    }
    if (names_differ(left->operation, right->operation)) {
        return "operation";
    }
    if (signatures_differ(left->signature, right->signature)) {
        return "datatype";
    }
    if (numbers_differ(left->bytes, right->bytes)) {
        return "size";
    }
    return numbers_differ(left->in_place, right->in_place) ? "in-place use" : NULL;
}

bool collective_refine(struct collective *known, const struct collective *other)
{
    bool gains = (!known->signature && other->signature) || (!known->operation && other->operation);
    known->signature = known->signature ? known->signature : other->signature;
    known->operation = known->operation ? known->operation : other->operation;
    return gains;
}
