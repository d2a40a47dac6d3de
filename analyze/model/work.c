#include "analyze/model/work.h"

static void release(void *work)
{
    g_rc_box_release(work);
}

struct work *work_queue(GQueue *pending, const struct call *call, enum work_kind kind, int device)
{
    struct work *work = g_rc_box_new(struct work);
    *work = (struct work){
        .call = *call, .kind = kind, .device = device, .after = g_ptr_array_new(), .link.data = work};
    g_queue_push_tail_link(pending, &work->link);
    return work;
}

void work_follow(struct work *work, struct work *earlier)
{
    if (work_is_pending(earlier) && earlier != work) {
        g_ptr_array_add(work->after, g_rc_box_acquire(earlier));
    }
}

void work_follow_all(struct work *work, const GPtrArray *earlier)
{
    for (guint i = 0; i < earlier->len; i++) {
        work_follow(work, earlier->pdata[i]);
    }
}

/* No recursion: a stream can be a million launches deep. */
static void finish(GQueue *pending, void *const *works, guint count)
{
    g_autoptr(GPtrArray) reached = g_ptr_array_new_with_free_func(release);
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(reached, g_rc_box_acquire(works[i]));
    }
    for (guint i = 0; i < reached->len; i++) {
        struct work *next = reached->pdata[i];
        if (next->finished) {
            continue;
        }
        next->finished = true;
        g_ptr_array_extend_and_steal(reached, g_steal_pointer(&next->after));
        g_clear_pointer(&next->operations, g_array_unref);
        g_queue_unlink(pending, &next->link);
        release(next);
    }
}

void work_finish(GQueue *pending, struct work *work)
{
    if (work_is_pending(work)) {
        finish(pending, (void *[]){work}, 1);
    }
}

void work_finish_all(GQueue *pending, const GPtrArray *works)
{
    finish(pending, works->pdata, works->len);
}

void work_signal(struct work *work)
{
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_ptr_array_add(reached, work);
    for (guint i = 0; i < reached->len; i++) {
        struct work *next = reached->pdata[i];
        if (!next->finished && !next->signalled) {
            next->signalled = true;
            g_ptr_array_extend(reached, next->after, NULL, NULL);
        }
    }
}

void work_hold(struct work **holder, struct work *work)
{
    struct work *old = *holder;
    *holder = work ? g_rc_box_acquire(work) : NULL;
    if (old) {
        release(old);
    }
}

const char *work_name(const struct work *work)
{
    static const char *const parameters[] = {"func", "kernel", "f", "graphExec", "hGraphExec"};
    for (size_t i = 0; call_has_class(&work->call, CLASS_LAUNCH) && i < G_N_ELEMENTS(parameters); i++) {
        const char *name = call_string(&work->call, parameters[i]);
        if (name) {
            return g_intern_string(name);
        }
    }
    return work->call.site->name;
}
