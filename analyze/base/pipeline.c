#include "analyze/base/pipeline.h"

#include <sched.h>
#include <stdbool.h>

struct piece {
    void *result; /* null until it is made */
    size_t bytes;
};

struct pipeline {
    struct pipeline_work work;
    GThread *threads[PIPELINE_MOST_THREADS];
    guint thread_count;
    guint most_ahead;

    GMutex lock; /* for all below */
    GCond has_room;
    GCond has_result;
    guint taken;
    guint begun;
    guint end;
    size_t bytes;
    struct piece pieces[PIPELINE_MOST_AHEAD]; /* a ring */
};

/* GLib's count ignores the binding that a launcher gives each task. */
static guint usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (guint)CPU_COUNT(&cores)
                                                           : g_get_num_processors();
}

/* Makes one piece if there is room for it, and lets go of the lock meanwhile. */
static bool make_next(struct pipeline *pipeline)
{
    guint index = pipeline->begun;
    if (index == pipeline->end || index - pipeline->taken == pipeline->most_ahead) {
        return false;
    }
    size_t bytes = pipeline->work.weigh(index, pipeline->work.data);
    if (index > pipeline->taken && pipeline->bytes + bytes > PIPELINE_MOST_BYTES) {
        return false;
    }
    pipeline->begun++;
    pipeline->bytes += bytes;
    g_mutex_unlock(&pipeline->lock);
    void *result = pipeline->work.make(index, pipeline->work.data);
    g_mutex_lock(&pipeline->lock);
    pipeline->pieces[index % PIPELINE_MOST_AHEAD] = (struct piece){result, bytes};
    g_cond_signal(&pipeline->has_result);
    return true;
}

static void *keep_making(void *data)
{
    struct pipeline *pipeline = data;
    g_mutex_lock(&pipeline->lock);
    while (pipeline->begun < pipeline->end) {
        if (make_next(pipeline)) {
            g_cond_signal(&pipeline->has_room); /* a large piece can leave room for several */
        } else {
            g_cond_wait(&pipeline->has_room, &pipeline->lock);
        }
    }
    g_mutex_unlock(&pipeline->lock);
    return NULL;
}

struct pipeline *pipeline_start(const struct pipeline_work *work, guint first, guint end)
{
    guint cores = MIN(usable_cores(), PIPELINE_MOST_THREADS);
    struct pipeline *pipeline = g_new(struct pipeline, 1);
    *pipeline = (struct pipeline){.work = *work,
                                  .most_ahead = cores * (PIPELINE_MOST_AHEAD / PIPELINE_MOST_THREADS),
                                  .taken = first,
                                  .begun = first,
                                  .end = end};
    g_mutex_init(&pipeline->lock);
    g_cond_init(&pipeline->has_room);
    g_cond_init(&pipeline->has_result);
    /* The taker works too, so a limit on threads costs only time. */
    for (guint i = 1; i < MIN(cores, end - first); i++) {
        GThread *thread = g_thread_try_new("pipeline", keep_making, pipeline, NULL);
        if (thread) {
            pipeline->threads[pipeline->thread_count++] = thread;
        }
    }
    return pipeline;
}

void *pipeline_take(struct pipeline *pipeline)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    if (pipeline->taken == pipeline->end) {
        return NULL;
    }
    struct piece *piece = &pipeline->pieces[pipeline->taken % PIPELINE_MOST_AHEAD];
    while (!piece->result) {
        if (!make_next(pipeline)) {
            g_cond_wait(&pipeline->has_result, &pipeline->lock);
        }
    }
    pipeline->taken++;
    pipeline->bytes -= piece->bytes;
    g_cond_signal(&pipeline->has_room);
    return g_steal_pointer(&piece->result);
}

void pipeline_stop(struct pipeline *pipeline)
{
    g_mutex_lock(&pipeline->lock);
    pipeline->end = pipeline->begun;
    g_cond_broadcast(&pipeline->has_room);
    g_mutex_unlock(&pipeline->lock);
    for (guint i = 0; i < pipeline->thread_count; i++) {
        g_thread_join(pipeline->threads[i]);
    }
    for (guint i = pipeline->taken; i < pipeline->begun; i++) {
        pipeline->work.discard(pipeline->pieces[i % PIPELINE_MOST_AHEAD].result);
    }
    g_cond_clear(&pipeline->has_result);
    g_cond_clear(&pipeline->has_room);
    g_mutex_clear(&pipeline->lock);
    g_free(pipeline);
}
