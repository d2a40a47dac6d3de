#include "analyze/base/table.h"
#include "analyze/rules/messages/footprint.h"
#include "analyze/rules/messages/request_leak.h"
#include "analyze/rules/rule.h"

#include <inttypes.h>

enum {
    REQUESTS_COMPARED = 1024
};

struct conflict {
    struct call call;
    struct call owner; /* that has the buffer: the same call, or what made the request that it starts */
    struct buffer used;
    struct call pending;
    struct buffer held;
    bool never_completed;
    int64_t count;
};

struct state {
    GPtrArray *conflicts;
    GHashTable *by_sites;
    GHashTable *seen_done; /* the call that made a request -> the id of the start that MPI_Request_get_status
                              saw done */
};

static void init(void *state)
{
    *(struct state *)state =
        (struct state){g_ptr_array_new_with_free_func(g_free), table_new(NULL), table_new(NULL)};
}

static void clear(void *data)
{
    struct state *state = data;
    g_hash_table_unref(state->seen_done);
    g_hash_table_unref(state->by_sites);
    g_ptr_array_unref(state->conflicts);
}

/* A partitioned request's buffer is filled, and read, piece by piece while it is active. */
static bool is_partitioned(const struct call *made)
{
    return call_value(made, "partitions") != NULL;
}

/* The requests of one MPI_Startall share a lifetime, so only the waits tell which of them are done. */
static bool may_have_ended_unnamed(const struct requests *requests, const struct request *request)
{
    return request->started.id < requests->cut_wait_id && call_int(&request->started, "count", 1) > 1 &&
           call_starts_requests(&request->started);
}

/* A window's flush also frees the buffer of a one-sided request. */
static bool is_surely_pending(const struct inquiry *inquiry, const struct request *request,
                              const struct call *call)
{
    const struct state *state = inquiry->process_state;
    const struct call *started = &request->started;
    return !call_has_class(&request->made, CLASS_ONE_SIDED) && !request->maybe_done &&
           !request->wait_failed && !may_have_ended_unnamed(&inquiry->model->requests, request) &&
           !(started->superseded_ns && started->superseded_ns <= call->start_ns) &&
           (intptr_t)table_get(state->seen_done, request->made.id) != started->id &&
           !process_may_lack_calls(inquiry->model->process, started->start_ns, call->start_ns);
}

static void record(const struct inquiry *inquiry, const struct conflict *conflict)
{
    struct state *state = inquiry->process_state;
    int64_t key =
        table_pair(conflict->call.site->id, conflict->pending.site->id * 2 + conflict->never_completed);
    struct conflict *known = table_get(state->by_sites, key);
    if (!known) {
        known = g_memdup2(conflict, sizeof *conflict);
        table_set(state->by_sites, key, known);
        g_ptr_array_add(state->conflicts, known);
    }
    known->count++;
}

/* One buffer of a call, on its way past the pending requests that it meets. */
struct comparison {
    const struct inquiry *inquiry;
    const struct call *call;
    const struct call *owner;
    struct span used;
    int count;
    bool found;
};

/* The block of a neighbour that does not exist is left alone. */
static bool touches_unknown_parts(const struct call *call)
{
    return is_partitioned(call) || call_has_class(call, CLASS_NEIGHBOR);
}

static bool conflicts_with(const struct comparison *now, const struct span *held)
{
    const struct call *made = &((const struct request *)held->owner)->made;
    return made->id != now->owner->id &&
           footprints_share_a_byte(now->owner, now->used.buffer, made, held->buffer) &&
           !touches_unknown_parts(made) && !touches_unknown_parts(now->owner);
}

static bool compare_with_span(const struct span *held, void *data)
{
    struct comparison *now = data;
    const struct request *request = held->owner;
    if (now->count++ == REQUESTS_COMPARED) {
        inquiry_omit(now->inquiry, "a buffer interleaves with those of more than 1,024 pending requests");
        return false;
    }
    now->found = is_surely_pending(now->inquiry, request, now->call) && conflicts_with(now, held);
    if (now->found) {
        record(now->inquiry, &(struct conflict){*now->call, *now->owner, *now->used.buffer, request->made,
                                                *held->buffer, !request->started.superseded_ns, 0});
    }
    return !now->found;
}

static bool compare_with_pending(const struct inquiry *inquiry, const struct call *call,
                                 const struct call *owner, const struct buffer *used)
{
    struct comparison now = {.inquiry = inquiry, .call = call, .owner = owner, .used = span_of(used, NULL)};
    spans_visit_clashes(inquiry->model->requests.spans, &now.used, compare_with_span, &now);
    return now.found;
}

static void compare_buffers(const struct inquiry *inquiry, const struct call *call, const struct call *owner)
{
    for (int i = 0; i < owner->payload->buffer_count; i++) {
        if (compare_with_pending(inquiry, call, owner, &owner->payload->buffers[i])) {
            return;
        }
    }
}

static void compare_started_together(const struct inquiry *inquiry, const struct call *call,
                                     const struct request *later, const struct request *earlier)
{
    for (size_t i = 0; earlier && i < G_N_ELEMENTS(later->spans); i++) {
        const struct comparison now = {.owner = &later->made, .used = later->spans[i]};
        for (size_t j = 0; now.used.buffer && j < G_N_ELEMENTS(earlier->spans); j++) {
            const struct span *held = &earlier->spans[j];
            if (spans_clash(&now.used, held) && conflicts_with(&now, held)) {
                record(inquiry, &(struct conflict){*call, later->made, *now.used.buffer, earlier->made,
                                                   *held->buffer, false, 0});
                return;
            }
        }
    }
}

static void observe_given(const struct inquiry *inquiry, const struct call *call)
{
    struct state *state = inquiry->process_state;
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&inquiry->model->requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        if (request && call_starts_requests(call)) {
            compare_buffers(inquiry, call, &request->made);
            for (guint earlier = 0; earlier < i; earlier++) {
                compare_started_together(inquiry, call, request, given->pdata[earlier]);
            }
        } else if (request) {
            table_set(state->seen_done, request->made.id, (void *)request->started.id);
        }
    }
}

/* Unregistering leaves the memory where it is. */
static void observe_free(const struct inquiry *inquiry, const struct call *call)
{
    const struct buffer *named = &call->payload->buffers[0];
    const struct allocation *allocation = memory_find(&inquiry->model->memory, named->address);
    if (allocation && !allocation->freed.site && allocation->address == named->address &&
        allocation->source != ALLOCATION_REGISTERED) {
        struct buffer whole = *named;
        whole.access = ACCESS_WRITE;
        whole.bytes = MAX(named->bytes, allocation->bytes);
        compare_with_pending(inquiry, call, call, &whole);
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    const struct model *model = inquiry->model;
    if (model->requests.live.length == 0 || call->depth > 0 || call->payload->failed) {
        return;
    }
    if (call->site->api == API_MPI) {
        if (call_starts_requests(call) ||
            (g_str_has_prefix(call->site->name, "MPI_Request_get_status") && !call_is_fruitless_poll(call))) {
            observe_given(inquiry, call);
        } else if (!call_has_class(call, CLASS_PERSISTENT)) {
            compare_buffers(inquiry, call, call);
        }
    } else if (call->payload->buffer_count == 0 || call_has_class(call, CLASS_LAUNCH) ||
               model_origin(model, call) == ORIGIN_LIBRARY || streams_capture_call(&model->streams, call)) {
        return;
    } else if (call_has_class(call, CLASS_FREE)) {
        observe_free(inquiry, call);
    } else {
        compare_buffers(inquiry, call, call);
    }
}

/* Queued work may be held back on its stream until the request is done. */
static enum severity judge(const struct call *call)
{
    return call_has_class(call, CLASS_QUEUED) ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct conflict *conflict)
{
    const struct call *call = &conflict->call;
    const struct buffer *used = &conflict->used;
    const struct buffer *held = &conflict->held;
    bool frees = call_has_class(call, CLASS_FREE);
    finding_say(finding, "%s %s %s memory that a pending %s %s", call->site->name,
                frees                         ? "frees"
                : used->access == ACCESS_READ ? "reads"
                                              : "writes to",
                memory_kind_name(held->kind), conflict->pending.site->name,
                held->access == ACCESS_READ ? "still reads" : "may still write to");
    finding_cite(inquiry, finding, &conflict->pending,
                 "the pending request has %" PRId64 " bytes from 0x%" PRIx64, held->bytes, held->address);
    finding_cite(inquiry, finding, &conflict->owner, "this has %" PRId64 " bytes from 0x%" PRIx64,
                 used->bytes, used->address);
    finding_advise(finding, "complete the request with MPI_Wait before this call%s",
                   frees ? "" : ", or give each a buffer of its own");
}

static void check(const struct inquiry *inquiry)
{
    const struct state *state = inquiry->process_state;
    for (guint i = 0; i < state->conflicts->len; i++) {
        const struct conflict *conflict = state->conflicts->pdata[i];
        if (conflict->never_completed && request_leak_applies(inquiry->model)) {
            continue;
        }
        struct quote call = quote_cause(inquiry->model, &conflict->call);
        struct finding *finding = inquiry_flag(inquiry, &call, judge(&conflict->call), NULL);
        if (finding) {
            explain(inquiry, finding, conflict);
        }
        inquiry_flagged(inquiry, &call)->entry.count += conflict->count - 1;
    }
}

const struct rule request_buffer_conflict_rule = {
    .name = "request-buffer-conflict",
    .summary = "A pending request's buffer is freed, or used by another call where either writes",
    .explanation =
        "A buffer belongs to MPI from the start of a request until a wait or a test completes it. This\n"
        "fires when, in between, CUDA frees the buffer, or an MPI or NCCL call, a copy or a fill overlaps\n"
        "it and either of the two writes. The data is then a matter of timing. Complete the request\n"
        "first, or use separate buffers.\n"
        "\n"
        "Severity: error. A warning for work that is queued on a stream, which may run later.\n"
        "\n"
        "It cannot see `free`, or what the host and kernels read and write. Where a datatype or a pitch\n"
        "leaves gaps, only the first and the last byte count.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- sends that share a buffer, strided types that interleave, and neighbour collectives;\n"
        "- empty buffers, `MPI_PROC_NULL`, and one-sided, partitioned or inactive persistent requests;\n"
        "- copies that MPI or another library makes for itself, and work captured in a graph;\n"
        "- a request that `MPI_Request_get_status` saw done, or that may be mistaken for a completed one\n"
        "  with the same handle;\n"
        "- a request of an `MPI_Startall`, after a wait or a test on more than 512 requests;\n"
        "- a request that is never completed, which `request-leak` reports.\n",
    .layers = LAYER_MPI_MATCHING | LAYER_DRIVER,
    .per_process = {sizeof(struct state), init, clear},
    .observe = observe,
    .check = check,
};
