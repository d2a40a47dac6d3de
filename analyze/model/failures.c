#include "analyze/model/failures.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"

/* The failures of one thread that later calls can still add to. */
struct open_failures {
    int last_error;        /* what cudaGetLastError should return */
    struct failure *first; /* whose first call is the thread's outermost */
    GHashTable *uncleared; /* this and the following are sets of struct failure */
    GHashTable *unretried;
    GHashTable *before_work;
};

static void free_failure(void *data)
{
    struct failure *failure = data;
    if (failure->kernels) {
        g_array_unref(failure->kernels);
    }
    g_free(failure->enable);
    g_free(failure);
}

static void free_open_failures(void *data)
{
    struct open_failures *open = data;
    g_hash_table_unref(open->uncleared);
    g_hash_table_unref(open->unretried);
    g_hash_table_unref(open->before_work);
    g_free(open);
}

void failures_init(struct failures *failures)
{
    *failures = (struct failures){
        .all = g_ptr_array_new_with_free_func(free_failure),
        .by_key = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .threads = table_new(free_open_failures),
        .results = table_new(NULL),
    };
}

void failures_clear(struct failures *failures)
{
    g_hash_table_unref(failures->results);
    g_hash_table_unref(failures->threads);
    g_hash_table_unref(failures->by_key);
    g_ptr_array_unref(failures->all);
}

static struct open_failures *claim_thread(struct failures *failures, int64_t thread)
{
    struct open_failures *open = table_get(failures->threads, thread);
    if (!open) {
        open = g_new0(struct open_failures, 1);
        open->uncleared = g_hash_table_new(NULL, NULL);
        open->unretried = g_hash_table_new(NULL, NULL);
        open->before_work = g_hash_table_new(NULL, NULL);
        table_set(failures->threads, thread, open);
    }
    return open;
}

static struct failure *new_failure(struct failures *failures, const struct circumstances *now,
                                   const struct call *call)
{
    struct failure *failure = g_new0(struct failure, 1);
    failure->call = *call;
    if (call_returned_sticky_error(call)) {
        failure->kernels = kernels_pending(now->streams);
        failures->sticky = failure;
    } else if (call_enables_peer(call)) {
        struct peer_enable enable = peers_describe_enable(now->peers, now->devices, call);
        failure->enable = g_memdup2(&enable, sizeof enable);
    }
    g_ptr_array_add(failures->all, failure);
    return failure;
}

static GBytes *key_of(const struct call *call)
{
    /* Enables from one line can fail for different reasons, as the pair of devices varies. */
    int64_t fields[] = {call->site->id, call_result_kind(call),
                        call_enables_peer(call) ? call->payload->id : 0};
    return g_bytes_new(fields, sizeof fields);
}

struct failure *failures_of_call(const struct failures *failures, const struct call *call)
{
    g_autoptr(GBytes) key = key_of(call);
    return g_hash_table_lookup(failures->by_key, key);
}

static void add_failure(struct failures *failures, struct open_failures *open,
                        const struct circumstances *now, const struct call *call)
{
    struct failure *failure = failures_of_call(failures, call);
    if (!failure) {
        failure = open->first = new_failure(failures, now, call);
        g_hash_table_insert(failures->by_key, key_of(call), failure);
    }
    failure->count++;
    failure->latest = *call;
    failure->cleared = failure->retried = (struct call){0};
    failure->next_work_ns = 0;
    g_hash_table_add(open->before_work, failure);
    if (call->site->api == API_RUNTIME) {
        g_hash_table_add(open->uncleared, failure);
    }
    if (call_has_class(call, CLASS_ALLOCATE) && call_returned_cuda_error(call, CUDA_OUT_OF_MEMORY)) {
        g_hash_table_add(open->unretried, failure);
    }
}

static void add_inner(struct failure *failure, const struct circumstances *now, const struct call *inner)
{
    if (failure->enable && call_enables_peer(inner)) {
        peers_refine_enable(now->peers, now->devices, inner, failure->enable);
    }
    /* The runtime may also probe, and fail, on its way out. */
    bool has_cause = failure->inner.site && failure->inner.payload->result == failure->call.payload->result;
    if (!has_cause || inner->payload->result == failure->call.payload->result) {
        failure->inner = *inner;
    }
}

static gboolean mark_cleared(void *failure, void *value __attribute__((unused)), void *call)
{
    ((struct failure *)failure)->cleared = *(const struct call *)call;
    return TRUE;
}

static const json_t *requested_size(const struct call *call)
{
    const json_t *size = call_value(call, "size");
    return size ? size : call_value(call, "bytesize");
}

/* Any other allocation may come from a program that never noticed the failure. */
static gboolean mark_retried(void *key, void *value __attribute__((unused)), void *data)
{
    struct failure *failure = key;
    const struct call *call = data;
    if (!failure->cleared.site && call->site != failure->call.site &&
        !json_equal(requested_size(call), requested_size(&failure->latest))) {
        return FALSE;
    }
    failure->retried = *call;
    return TRUE;
}

static gboolean mark_work(void *failure, void *value __attribute__((unused)), void *call)
{
    ((struct failure *)failure)->next_work_ns = ((const struct call *)call)->start_ns;
    return TRUE;
}

static void follow_up(struct open_failures *open, const struct call *call)
{
    if (call_is(call, "cudaGetLastError")) {
        open->last_error = 0;
        g_hash_table_foreach_remove(open->uncleared, mark_cleared, (void *)call);
    }
    if (call->depth > 0 || !call_succeeded(call)) {
        return;
    }
    if (call_has_class(call, CLASS_ALLOCATE)) {
        g_hash_table_foreach_remove(open->unretried, mark_retried, (void *)call);
    }
    /* A program that gives up also frees, resets and finalizes. */
    if (call_has_class(call, CLASS_ALLOCATE | CLASS_COPY | CLASS_SET | CLASS_LAUNCH | CLASS_PEER)) {
        g_hash_table_foreach_remove(open->before_work, mark_work, (void *)call);
    }
}

static bool repeats_known_error(const struct failures *failures, const struct open_failures *open,
                                const struct circumstances *now, const struct call *call)
{
    int result = call->payload->result;
    if (failures->sticky &&
        call_returned_cuda_error(call, (enum cuda_error)failures->sticky->call.payload->result)) {
        return true;
    }
    /* A repeat of an earlier failure may have been dropped, and an error from start-up is never cleared. */
    bool may_recur = now->after_gap || now->devices->count == 0;
    return call_has_class(call, CLASS_LAST_ERROR) &&
           (result == open->last_error || (may_recur && table_get(failures->results, result)));
}

void failures_feed(struct failures *failures, const struct circumstances *now, const struct call *call)
{
    /* In MPICH 4.2 an abort can return success before the launcher's kill arrives. */
    bool aborts = call_is(call, "MPI_Abort");
    bool failed = aborts || (call->finished && call_failed(call));
    failures->aborted |= aborts;
    if (call->depth == 0 && call_succeeded(call) &&
        call_has_class(call, CLASS_COPY | CLASS_SET | CLASS_LAUNCH)) {
        failures->last_use_ns = call->start_ns;
    }
    struct open_failures *open =
        failed ? claim_thread(failures, call->thread) : table_get(failures->threads, call->thread);
    if (!open) {
        return;
    }
    if (call->depth == 0 || !now->thread->outermost.site) {
        open->first = NULL;
    }
    if (failed && call->depth > 0 && open->first) {
        add_inner(open->first, now, call);
    } else if (failed && call->depth == 0 && !repeats_known_error(failures, open, now, call)) {
        add_failure(failures, open, now, call);
    }
    if (failed && call->site->api == API_RUNTIME) {
        open->last_error = call->payload->result;
        table_set(failures->results, call->payload->result, failures);
    }
    follow_up(open, call);
}
