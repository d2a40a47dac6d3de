/* Bytes and time, by operation and by kind of memory. */
#include "analyze/model/blocks.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/summary/gather.h"

/* One call's time goes to the first row that it adds bytes to. */
struct tally {
    struct gathering *gathering;
    const struct call *call;
    bool counted;
};

static struct traffic *claim_row(struct rows *rows, const char *operation, const char *from, const char *to)
{
    struct traffic *row =
        rows_claim(rows, sizeof *row, "%s/%s/%s", operation, from ? from : "", to ? to : "");
    row->operation = operation;
    row->from = from;
    row->to = to;
    return row;
}

static void add(struct tally *tally, const char *operation, const char *from, const char *to, int64_t bytes)
{
    struct traffic *row = claim_row(&tally->gathering->traffic, operation, from, to);
    total_add(&row->bytes, bytes);
    if (row->latest != tally->call->id) {
        row->latest = tally->call->id;
        total_add(&row->calls, tally->call->repeats);
    }
    if (!tally->counted) {
        total_add(&row->time_ns, tally->call->finished ? tally->call->end_ns - tally->call->start_ns : 0);
    }
    tally->counted = true;
}

static const char *kind_of(const struct buffer *buffer)
{
    return buffer ? memory_kind_name(buffer->kind) : NULL;
}

/* An end with no buffer is a device variable or an array. */
static void add_copy(struct tally *tally, const struct buffer *first, const struct buffer *second)
{
    const struct call *call = tally->call;
    const struct buffer *source = first->access == ACCESS_READ ? first : second;
    const struct buffer *target = first->access == ACCESS_READ ? second : first;
    int64_t bytes = block_copied_bytes(call, first->bytes);
    const char *device = memory_kind_name(MEMORY_DEVICE);
    add(tally, call->depth > 0 ? "copy inside MPI" : "copy", source ? kind_of(source) : device,
        target ? kind_of(target) : device, bytes);
    if (source && target && source->kind == MEMORY_DEVICE && target->kind == MEMORY_DEVICE) {
        nodes_add_copy(tally->gathering, source->device, target->device, bytes);
    }
}

/* A batch lists the two ends of each copy in turn. */
static void add_copies(struct tally *tally)
{
    const struct payload *payload = tally->call->payload;
    for (int i = 0; i < payload->buffer_count; i++) {
        const struct buffer *first = &payload->buffers[i];
        bool paired = i + 1 < payload->buffer_count && first[1].access != first->access;
        add_copy(tally, first, paired ? &payload->buffers[++i] : NULL);
    }
}

static const struct buffer *find_buffer(const struct call *call, enum buffer_access access)
{
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer->kind != MEMORY_IN_PLACE &&
            (buffer->access == access || buffer->access == ACCESS_READ_WRITE)) {
            return buffer;
        }
    }
    return NULL;
}

static const char *name_operation(const struct call *call)
{
    if (call->site->api == API_NCCL) {
        return call_has_class(call, CLASS_COLLECTIVE) ? "NCCL collective"
               : call_is(call, "ncclSend")            ? "NCCL send"
                                                      : "NCCL receive";
    }
    if (call_has_class(call, CLASS_FILE | CLASS_ONE_SIDED)) {
        return call_has_class(call, CLASS_FILE) ? "MPI file" : "MPI one-sided";
    }
    return call_has_class(call, CLASS_COLLECTIVE) ? "MPI collective" : NULL;
}

/* A buffer's span includes the gaps in its datatype. */
static int64_t moved_bytes(const struct call *call, const struct buffer *buffer)
{
    if (!call_has_class(call, CLASS_FILE | CLASS_ONE_SIDED)) {
        return buffer->bytes;
    }
    return detail_int(call, "target_bytes", detail_int(call, "bytes", buffer->bytes));
}

/* `owner` has the buffers: it is the call, or what made the request that the call starts. */
static void add_communication(struct tally *tally, const struct call *owner)
{
    const struct buffer *source = find_buffer(owner, ACCESS_READ);
    const struct buffer *target = find_buffer(owner, ACCESS_WRITE);
    const char *operation = name_operation(owner);
    if (operation && (source || target)) {
        add(tally, operation, kind_of(source), kind_of(target), moved_bytes(owner, source ? source : target));
        return;
    }
    if (source && call_has_class(owner, CLASS_SEND)) {
        add(tally, "MPI send", kind_of(source), NULL, block_sent(owner).bytes);
    }
    if (target && (call_has_class(owner, CLASS_RECEIVE) || call_handle(owner, "message"))) {
        add(tally, "MPI receive", NULL, kind_of(target), block_received(owner).bytes);
    }
}

static void add_requests(struct tally *tally)
{
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&tally->gathering->model->requests, tally->call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        if (request && call_starts_requests(tally->call)) {
            add_communication(tally, &request->made);
        } else if (request && !tally->counted) {
            const struct buffer *source = find_buffer(&request->made, ACCESS_READ);
            const struct buffer *target = find_buffer(&request->made, ACCESS_WRITE);
            if (source || target) {
                add(tally, "MPI wait", kind_of(source), kind_of(target), 0);
            }
        }
    }
}

void traffic_observe(struct gathering *gathering, const struct call *call)
{
    const struct model *model = gathering->model;
    struct tally tally = {gathering, call, false};
    if (call->payload->failed) {
        return;
    }
    if (call->site->api == API_MPI) {
        if (call_starts_requests(call) ||
            (call_has_class(call, CLASS_COMPLETE) && call_has_class(call, CLASS_BLOCKING))) {
            add_requests(&tally);
        } else if (!call_has_class(call, CLASS_PERSISTENT)) {
            add_communication(&tally, call);
        }
    } else if (call->payload->buffer_count == 0 || !model_is_gpu_request(model, call) ||
               streams_capture_call(&model->streams, call)) {
        return;
    } else if (call_has_class(call, CLASS_COPY)) {
        add_copies(&tally);
    } else if (call_has_class(call, CLASS_SET)) {
        const struct buffer *target = &call->payload->buffers[0];
        add(&tally, "fill", NULL, kind_of(target), block_copied_bytes(call, target->bytes));
    } else if (!call_is_cuda(call) && call_has_class(call, CLASS_QUEUED)) {
        add_communication(&tally, call);
    }
}

void traffic_end_process(const struct gathering *gathering)
{
    for (guint i = 0; i < gathering->traffic.all->len; i++) {
        const struct traffic *own = gathering->traffic.all->pdata[i];
        struct traffic *row = claim_row(&gathering->summary->traffic, own->operation, own->from, own->to);
        total_add(&row->calls, own->calls);
        total_add(&row->bytes, own->bytes);
        total_add(&row->time_ns, own->time_ns);
    }
}
