#include "analyze/model/requests.h"

#include "analyze/base/table.h"
#include "analyze/model/threads.h"

static void free_queue(void *queue)
{
    g_queue_free_full(queue, g_free);
}

void requests_init(struct requests *requests)
{
    *requests = (struct requests){.by_handle = table_new(free_queue), .spans = spans_new()};
}

void requests_clear(struct requests *requests)
{
    g_tree_unref(requests->spans);
    g_hash_table_unref(requests->by_handle);
}

static void set_active(struct requests *requests, struct request *request, bool active)
{
    request->active = active;
    for (struct span *span = request->spans; span < request->spans + G_N_ELEMENTS(request->spans); span++) {
        if (span->buffer && active) {
            g_tree_insert(requests->spans, span, NULL);
        } else if (span->buffer) {
            g_tree_remove(requests->spans, span);
        }
    }
}

static void add(struct requests *requests, const struct call *call, uint64_t handle)
{
    GQueue *namesakes = table_get(requests->by_handle, (int64_t)handle);
    if (!namesakes) {
        namesakes = g_queue_new();
        table_set(requests->by_handle, (int64_t)handle, namesakes);
    }
    struct request *request = g_new(struct request, 1);
    *request = (struct request){
        .handle = handle, .made = *call, .started = *call, .number = call->sequence, .link.data = request};
    for (int i = 0; i < MIN(call->payload->buffer_count, (int)G_N_ELEMENTS(request->spans)); i++) {
        request->spans[i] = span_of(&call->payload->buffers[i], request);
    }
    set_active(requests, request, !call_has_class(call, CLASS_PERSISTENT));
    g_queue_push_tail(namesakes, request);
    g_queue_push_tail_link(&requests->live, &request->link);
}

static void discard(struct requests *requests, struct request *request)
{
    GQueue *namesakes = table_get(requests->by_handle, (int64_t)request->handle);
    g_queue_unlink(&requests->live, &request->link);
    g_queue_remove(namesakes, request);
    set_active(requests, request, false);
    for (GList *other = namesakes->tail; other && !((struct request *)other->data)->maybe_done;
         other = other->prev) {
        ((struct request *)other->data)->maybe_done = true;
    }
    if (namesakes->length == 0) {
        g_hash_table_remove(requests->by_handle, (void *)request->handle);
    }
    g_free(request);
}

static void complete(struct requests *requests, struct request *request)
{
    if (call_has_class(&request->made, CLASS_PERSISTENT)) {
        set_active(requests, request, false);
    } else {
        discard(requests, request);
    }
}

static bool is_over(const struct call *call, int64_t now_ns)
{
    return call->superseded_ns && call->superseded_ns <= now_ns;
}

void requests_expire(struct requests *requests, int64_t now_ns)
{
    for (GList *link = requests->live.head; link;) {
        struct request *request = link->data;
        link = link->next;
        if (is_over(&request->made, now_ns)) {
            discard(requests, request);
        } else if (is_over(&request->started, now_ns)) {
            set_active(requests, request, false);
        }
    }
}

/* Among namesakes, the recorder has marked those that a call completed with its end. Else the oldest. */
static struct request *find(const struct requests *requests, const struct call *call, uint64_t handle,
                            GHashTable *taken)
{
    enum {
        LONGEST_SEARCH = 2 * JOURNAL_MAX_ELEMENTS
    };
    const GQueue *namesakes = table_get(requests->by_handle, (int64_t)handle);
    struct request *found = NULL;
    const GList *link = namesakes ? namesakes->head : NULL;
    for (int steps = 0; link && steps < LONGEST_SEARCH; link = link->next, steps++) {
        struct request *request = link->data;
        if (taken && g_hash_table_contains(taken, request)) {
            continue;
        }
        if (request->made.superseded_ns == call->end_ns) {
            found = request;
            break;
        }
        found = found ? found : request;
    }
    if (taken && found) {
        g_hash_table_add(taken, found);
    }
    return found;
}

GPtrArray *requests_given(const struct requests *requests, const struct call *call, bool *complete)
{
    const json_t *array = call_value(call, "array_of_requests");
    guint count = array ? (guint)json_array_size(array) : 1;
    g_autoptr(GHashTable) taken = count > 1 ? g_hash_table_new(NULL, NULL) : NULL;
    GPtrArray *given = g_ptr_array_sized_new(count);
    *complete = !json_is_null(array);
    for (guint i = 0; i < count; i++) {
        const json_t *value = array ? json_array_get(array, i) : call_value(call, "request");
        uint64_t handle = value_handle(value);
        struct request *request = handle ? find(requests, call, handle, taken) : NULL;
        *complete &= request || g_strcmp0(json_string_value(value), "MPI_REQUEST_NULL") == 0;
        g_ptr_array_add(given, request);
    }
    return given;
}

bool requests_may_confuse(const struct requests *requests, const GPtrArray *given,
                          const struct request *request)
{
    guint namesakes = ((const GQueue *)table_get(requests->by_handle, (int64_t)request->handle))->length;
    guint named = 0;
    for (guint i = 0; namesakes > 1 && i < given->len; i++) {
        named += given->pdata[i] && ((const struct request *)given->pdata[i])->handle == request->handle;
    }
    return namesakes > MAX(named, 1);
}

bool call_completes_request(const struct call *call, guint position)
{
    if (!call_has_class(call, CLASS_COMPLETE) || !call_succeeded(call) || call_int(call, "flag", 1) == 0) {
        return false;
    }
    if (call_value(call, "index")) {
        return call_int(call, "index", -1) == (int)position;
    }
    const json_t *indices = call_value(call, "array_of_indices");
    for (size_t i = 0; i < json_array_size(indices); i++) {
        const json_t *index = json_array_get(indices, i);
        if (json_is_integer(index) && json_integer_value(index) == position) {
            return true;
        }
    }
    return !indices;
}

static void start(struct requests *requests, struct request *request, const struct call *call, guint position)
{
    request->started = *call;
    request->number = json_integer_value(detail_element(call, "sequences", position));
    set_active(requests, request, true);
    request->cancelled = request->wait_failed = false;
    g_queue_unlink(&requests->live, &request->link);
    g_queue_push_tail_link(&requests->live, &request->link);
}

static void apply(struct requests *requests, const struct call *call)
{
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        struct request *request = given->pdata[i];
        if (!request) {
            continue;
        }
        if (!call_succeeded(call)) {
            request->wait_failed |= call_has_class(call, CLASS_COMPLETE);
        } else if (call_completes_request(call, i)) {
            complete(requests, request);
        } else if (call_has_class(call, CLASS_NONBLOCKING)) {
            start(requests, request, call, i);
        } else if (call_is(call, "MPI_Request_free")) {
            discard(requests, request);
        } else if (call_is(call, "MPI_Cancel")) {
            request->cancelled = true;
        }
    }
    bool cut = given->len > JOURNAL_MAX_ELEMENTS && call_has_class(call, CLASS_COMPLETE);
    if (cut) {
        requests->cut_wait_id = call->id;
    }
    if (cut || call_failed(call)) {
        requests_expire(requests, call->end_ns);
    }
}

void requests_feed(struct requests *requests, const struct call *call)
{
    if (call->site->api != API_MPI || !call->finished || call_is_fruitless_poll(call)) {
        return;
    }
    if (call_has_class(call, CLASS_COMPLETE) || call_starts_requests(call) ||
        call_is(call, "MPI_Request_free") || call_is(call, "MPI_Cancel")) {
        apply(requests, call);
    } else if (call_has_class(call, CLASS_NONBLOCKING | CLASS_PERSISTENT) && call_handle(call, "request")) {
        add(requests, call, call_handle(call, "request"));
    }
}

bool call_starts_requests(const struct call *call)
{
    return call->site->classes == CLASS_NONBLOCKING && g_str_has_prefix(call->site->name, "MPI_Start");
}
