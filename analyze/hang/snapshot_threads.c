/* Which of a process's threads matter, and what each was doing. */
#include "analyze/base/duration.h"
#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/hang/snapshot.h"
#include "analyze/model/stream_calls.h"

/* A loop that sleeps between polls is still going after a few of its usual pauses. */
static bool is_polling(const struct thread *thread, int64_t now_ns)
{
    const struct poll_loop *loop = &thread->loop;
    if (loop->count < 2) {
        return false;
    }
    int64_t span = loop->end_ns - loop->start_ns;
    int64_t pause = span / MAX(loop->count / g_hash_table_size(loop->polls) - 1, 1);
    return (now_ns - loop->end_ns) / 4 <= pause || now_ns - loop->end_ns <= MIN(span, SECOND_NS);
}

/* From the present stall, not from one that the process got over. */
static const struct sample *stall_sample(const struct snapshot *snapshot, int64_t thread)
{
    const struct model *model = snapshot->model;
    const struct sample *sample = watch_sample(&model->reader->watch, SAMPLE_STALL, thread);
    return sample && sample->time_ns >= model->threads.progress_ns ? sample : NULL;
}

static struct activity *add_activity(const struct snapshot *snapshot, int64_t thread)
{
    struct activity *activity = g_new(struct activity, 1);
    *activity = (struct activity){
        .party = snapshot->party,
        .thread = thread,
        .state = ACTIVITY_OUTSIDE,
        .lasted_ns = snapshot->party->quiet_ns,
        .sighting = snapshot_sighting(snapshot, stall_sample(snapshot, thread)),
        .needs = g_array_new(FALSE, FALSE, sizeof(struct need)),
    };
    g_ptr_array_add(snapshot->party->activities, activity);
    return activity;
}

static void name_call(const struct snapshot *snapshot, struct activity *activity, const struct call *call)
{
    activity->api = call->site->api;
    activity->call = quote_call(snapshot->model, call);
    activity->frames = g_array_ref(reader_stack(snapshot->model->reader, call->site)->frames);
}

static void add_needs(const struct snapshot *snapshot, struct activity *activity, const struct call *call,
                      int *alternative)
{
    (call->site->api == API_MPI ? snapshot_mpi_needs : snapshot_gpu_needs)(snapshot, activity, call,
                                                                           alternative);
}

static int64_t time_since(const struct snapshot *snapshot, int64_t start_ns)
{
    int64_t since = MAX(start_ns, snapshot->model->reader->watch.resumed_ns);
    return MAX(snapshot->party->process.last_ns - since, 0);
}

static void describe_wait(const struct snapshot *snapshot, struct activity *activity,
                          const struct thread *thread)
{
    const struct call *call = &thread->outermost;
    int alternative = 0;
    activity->state = call_has_class(call, CLASS_POLL) ? ACTIVITY_POLLING : ACTIVITY_WAITING;
    activity->lasted_ns = time_since(snapshot, call->start_ns);
    activity->inner_call = thread->innermost.site ? thread->innermost.site->name : NULL;
    name_call(snapshot, activity, call);
    add_needs(snapshot, activity, call, &alternative);
    if (call->site->api == API_MPI && thread->open_cuda.site &&
        call_sync_scope(&thread->open_cuda) != SYNC_NOTHING) {
        activity->gpu_wait = snapshot_awaited_work(snapshot, &thread->open_cuda);
    }
    if (call_has_class(call, CLASS_COLLECTIVE)) {
        struct collective collective = collective_of(&snapshot->model->comms, call);
        g_autofree char *likeness =
            g_strdup_printf("%d %p %p %" G_GINT64_FORMAT, collective.root, (const void *)collective.operation,
                            (const void *)collective.signature, collective.bytes);
        activity->likeness = g_intern_string(likeness);
    }
    const struct call *earlier = history_last_like(&snapshot->model->history, call);
    if (earlier) {
        activity->last_like = quote_call(snapshot->model, earlier);
        activity->change = describe_change(earlier, call);
    }
}

static int compare_polls(const void *left, const void *right)
{
    const struct call *a = left;
    const struct call *b = right;
    return (a->repeats < b->repeats) - (a->repeats > b->repeats);
}

static void describe_loop(const struct snapshot *snapshot, struct activity *activity,
                          const struct thread *thread)
{
    g_autoptr(GList) polls = g_list_sort(g_hash_table_get_values(thread->loop.polls), compare_polls);
    int alternative = 0;
    activity->state = ACTIVITY_POLLING;
    activity->lasted_ns = time_since(snapshot, thread->loop.start_ns);
    name_call(snapshot, activity, polls->data);
    /* One that was asked only at first, such as a probe before the loop, is no part of it. */
    int64_t halfway_ns = thread->loop.start_ns + (thread->loop.end_ns - thread->loop.start_ns) / 2;
    for (const GList *link = polls; link; link = link->next) {
        const struct call *poll = link->data;
        if (MAX(poll->start_ns, poll->end_ns) >= halfway_ns) {
            add_needs(snapshot, activity, poll, &alternative);
        }
    }
}

static void describe_thread(const struct snapshot *snapshot, const struct thread *thread)
{
    const struct call *call = &thread->outermost;
    struct activity *activity = add_activity(snapshot, thread->id);
    /* An MPI_Abort that is no death came from a handler, and the thread is where the signal found it. */
    bool inside = call->site && !call->finished &&
                  !(call_is(call, "MPI_Abort") && snapshot->party->ending.death == DEATH_NONE);
    if ((!inside || call_has_class(call, CLASS_POLL | CLASS_QUERY)) &&
        is_polling(thread, snapshot->party->process.last_ns)) {
        describe_loop(snapshot, activity, thread);
    } else if (inside) {
        describe_wait(snapshot, activity, thread);
    } else if (call->site) {
        name_call(snapshot, activity, call);
    }
}

/* A library's own threads, and those that only poll or allocate, are helpers: no rank waits for their calls.
 */
static bool acts(const struct snapshot *snapshot, const struct thread *thread)
{
    return thread->id == snapshot->party->process.pid || thread->id == snapshot->party->ending.thread ||
           (thread->last_work.site && model_place(snapshot->model, &thread->last_work).caller.module);
}

static bool has_ended(const struct snapshot *snapshot, const struct thread *thread)
{
    bool inside_call = thread->outermost.site && !thread->outermost.finished;
    return !inside_call && stall_sample(snapshot, 0) && !stall_sample(snapshot, thread->id);
}

static bool computes(const struct sample *sample)
{
    return g_strcmp0(sample->state, "spinning") == 0 && !sample->system_call;
}

/* Without lines, one that naps is more likely an interpreter's or a library's housekeeper. */
static bool is_in_program(const struct model *model, const struct sample *sample)
{
    const struct place *place = &reader_sample_stack(model->reader, sample)->place;
    const struct thread *thread = table_get(model->threads.by_id, sample->thread);
    /* A running thread's stack can be missing, and then its last call says whose thread it is. */
    if (computes(sample) && !place->frame.module && thread && thread->outermost.site) {
        return model_place(model, &thread->outermost).caller.module != NULL;
    }
    return place->frame.line ||
           (computes(sample) && place->caller.module && place->caller.module == model->process->executable);
}

static bool is_silent(const struct snapshot *snapshot, int64_t id)
{
    const struct thread *thread = table_get(snapshot->model->threads.by_id, id);
    return thread ? !acts(snapshot, thread) && thread->loop.count == 0 : id != snapshot->party->process.pid;
}

static bool any_waits(const struct party *party)
{
    for (guint i = 0; i < party->activities->len; i++) {
        if (activity_waits(party->activities->pdata[i])) {
            return true;
        }
    }
    return false;
}

/*
 * Where any thread may communicate, one that is at work or asleep in the program's own code may yet do so.
 * Elsewhere, one at work may be what a rank outside any call is held up by, as at the end of an OpenMP
 * region.
 */
static void add_silent_threads(const struct snapshot *snapshot)
{
    const struct model *model = snapshot->model;
    const struct party *party = snapshot->party;
    bool may_call = (party->uses_mpi && party->threads_allowed) || party->holds_nccl_peers;
    bool outside = !any_waits(party);
    const GArray *samples = model->reader->watch.samples;
    for (guint i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        bool spins = g_strcmp0(sample->state, "spinning") == 0;
        bool naps = text_matches_any(sample->system_call, (const char *const[]){"*nanosleep", NULL});
        bool matters = may_call ? spins || naps : outside && computes(sample);
        if (matters && sample->time_ns >= model->threads.progress_ns && is_silent(snapshot, sample->thread) &&
            is_in_program(model, sample)) {
            add_activity(snapshot, sample->thread);
        }
    }
}

void snapshot_activities(const struct snapshot *snapshot)
{
    const struct threads *threads = &snapshot->model->threads;
    struct party *party = snapshot->party;
    for (guint i = 0; i < threads->all->len; i++) {
        const struct thread *thread = threads->all->pdata[i];
        if (acts(snapshot, thread) && !has_ended(snapshot, thread)) {
            describe_thread(snapshot, thread);
        }
    }
    add_silent_threads(snapshot);
    if (party->activities->len == 0 ||
        (!table_get(threads->by_id, party->process.pid) && stall_sample(snapshot, party->process.pid))) {
        add_activity(snapshot, party->process.pid);
    }
}
