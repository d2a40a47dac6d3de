#include "analyze/model/threads.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"

static void free_thread(void *data)
{
    struct thread *thread = data;
    g_clear_pointer(&thread->loop.polls, g_hash_table_unref);
    g_free(thread);
}

void threads_init(struct threads *threads)
{
    *threads = (struct threads){.by_id = table_new(NULL), .all = g_ptr_array_new_with_free_func(free_thread)};
}

void threads_clear(struct threads *threads)
{
    g_hash_table_unref(threads->by_id);
    g_ptr_array_unref(threads->all);
}

bool call_is_fruitless_poll(const struct call *call)
{
    if (!call_has_class(call, CLASS_POLL)) {
        return false;
    }
    if (!call->finished || call_returned_cuda_error(call, CUDA_NOT_READY)) {
        return true;
    }
    if (call->site->api == API_NCCL) {
        return g_strcmp0(call_string(call, "asyncError"), "ncclInProgress") == 0;
    }
    return call->site->api == API_MPI &&
           (call_int(call, "flag", 1) == 0 || call_int(call, "outcount", 1) == 0);
}

/* A test of requests that are all null succeeds too, for ever. */
static bool found_something(const struct call *poll)
{
    return poll->site->api == API_MPI && call_succeeded(poll) && !call_is_fruitless_poll(poll) &&
           !call_string(poll, "index") && !call_string(poll, "outcount") &&
           g_strcmp0(call_string(poll, "request"), "MPI_REQUEST_NULL") != 0;
}

static void add_poll(struct poll_loop *loop, const struct call *poll)
{
    if (!loop->polls) {
        loop->polls = table_new(g_free);
    }
    if (loop->count == 0) {
        loop->start_ns = poll->start_ns;
    }
    loop->count += poll->repeats;
    loop->end_ns = MAX(loop->end_ns, MAX(poll->start_ns, poll->end_ns));
    table_set(loop->polls, poll->payload->id, g_memdup2(poll, sizeof *poll));
}

/* A handler of SIGTERM may call it, which does not undo the stall before. */
static bool is_abort(const struct call *call)
{
    return call_has_class(call, CLASS_LIFECYCLE) && call_is(call, "MPI_Abort");
}

static void track_progress(struct threads *threads, struct thread *thread, const struct call *call)
{
    bool progress = call_has_class(call, CLASS_POLL) ? found_something(call)
                                                     : call_class_is_progress(call->site->classes);
    if (!progress || is_abort(call)) {
        if (call->depth == 0 && call_is_fruitless_poll(call)) {
            add_poll(&thread->loop, call);
        }
        return;
    }
    threads->progress_ns = MAX(threads->progress_ns, MAX(call->start_ns, call->end_ns));
    if (call->depth > 0) {
        return;
    }
    if (thread->loop.count) {
        g_hash_table_remove_all(thread->loop.polls);
        thread->loop.count = 0;
    }
    if (!call_has_class(call, CLASS_ALLOCATE | CLASS_FREE)) {
        thread->last_work = *call;
    }
}

static void track_nesting(struct thread *thread, const struct call *call)
{
    bool orphan =
        call->parent == 0 && thread->outermost.finished && call->start_ns >= thread->outermost.end_ns;
    if (call->depth == 0 || orphan) {
        thread->outermost = call->depth == 0 ? *call : (struct call){0};
        thread->innermost.site = thread->open_cuda.site = NULL;
    } else if (!call->finished) {
        thread->innermost = *call;
    }
    if (!call->finished && !thread->open_cuda.site && call_is_cuda(call)) {
        thread->open_cuda = *call;
    }
    if (call->depth < JOURNAL_MAX_DEPTH) {
        thread->nesting[call->depth] = call->site;
    }
}

const struct thread *threads_feed(struct threads *threads, const struct call *call)
{
    struct thread *first = threads->all->len > 0 ? threads->all->pdata[0] : NULL;
    struct thread *thread =
        first && first->id == call->thread ? first : table_get(threads->by_id, call->thread);
    if (!thread) {
        thread = g_new0(struct thread, 1);
        thread->id = call->thread;
        table_set(threads->by_id, call->thread, thread);
        g_ptr_array_add(threads->all, thread);
    }
    threads->call_count++;
    if (call->depth == 0) {
        threads->latest = *call;
    }
    track_nesting(thread, call);
    track_progress(threads, thread, call);
    return thread;
}

const struct site *thread_parent(const struct thread *thread, const struct call *latest)
{
    bool known = latest->parent != 0 && latest->depth > 0 && latest->depth <= JOURNAL_MAX_DEPTH;
    return known ? thread->nesting[latest->depth - 1] : NULL;
}
