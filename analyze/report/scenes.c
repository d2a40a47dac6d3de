#include "analyze/report/scenes.h"

#include "analyze/base/progress.h"
#include "analyze/trace/call_text.h"

enum {
    RECENT_CALLS = 12
};

struct recent_calls {
    struct call ring[RECENT_CALLS];
    int64_t count;
};

static void clear_call(void *call)
{
    g_free(((struct scene_call *)call)->text);
}

static void free_scene(void *data)
{
    struct scene *scene = data;
    g_clear_pointer(&scene->frames, g_array_unref);
    g_array_unref(scene->calls);
    g_free(scene);
}

GHashTable *scenes_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_scene);
}

void scenes_want(GHashTable *scenes, const struct call_mark *mark)
{
    if (mark->process) {
        struct scene scene = {.mark = *mark, .calls = g_array_new(FALSE, FALSE, sizeof(struct scene_call))};
        g_array_set_clear_func(scene.calls, clear_call);
        g_hash_table_insert(scenes, (void *)mark, g_memdup2(&scene, sizeof scene));
    }
}

static void add_call(struct scene *scene, struct reader *reader, const struct call *call)
{
    struct scene_call added = {.call = *call,
                               .text = call_describe(call),
                               .frame = reader_stack(reader, call->site)->place.frame,
                               .device = call->payload->device,
                               .failed = call_failed(call)};
    added.call.site = NULL;
    added.call.payload = NULL;
    g_array_append_val(scene->calls, added);
}

static int compare_calls(const void *left, const void *right)
{
    int64_t a = ((const struct scene_call *)left)->call.id;
    int64_t b = ((const struct scene_call *)right)->call.id;
    return (a > b) - (a < b);
}

static void mark_gap(const struct scene *scene, const struct process *process)
{
    for (guint i = 0; process->dropped_calls && i < scene->calls->len; i++) {
        struct scene_call *call = &g_array_index(scene->calls, struct scene_call, i);
        call->follows_gap =
            i > 0 && process_may_lack_calls(process, call[-1].call.start_ns, call->call.start_ns);
    }
}

/* Of the nested calls, only those within the outermost call that the chosen one is in. */
static void set_scene(struct scene *scene, struct reader *reader, const struct recent_calls *outer,
                      const struct recent_calls *nested, const struct call *chosen)
{
    int64_t enclosing = 0;
    for (int i = 0; i < MIN(outer->count, RECENT_CALLS); i++) {
        add_call(scene, reader, &outer->ring[i]);
        enclosing = outer->ring[i].thread == chosen->thread ? MAX(enclosing, outer->ring[i].id) : enclosing;
    }
    for (int i = 0; chosen->depth > 0 && i < MIN(nested->count, RECENT_CALLS); i++) {
        if (nested->ring[i].thread == chosen->thread && nested->ring[i].id > enclosing) {
            add_call(scene, reader, &nested->ring[i]);
        }
    }
    add_call(scene, reader, chosen);
    g_array_sort(scene->calls, compare_calls);
    mark_gap(scene, reader->process);
    scene->earlier = MAX(outer->count - RECENT_CALLS, 0);
    const struct scene_call *first = &g_array_index(scene->calls, struct scene_call, 0);
    scene->hides_nested = chosen->id - first->call.id >= scene->calls->len;
    scene->frames = g_array_copy(reader_stack(reader, chosen->site)->frames);
    scene->stack_complete = chosen->site->stack_complete;
}

static struct scene *scene_in(const GList *link, const struct process *process)
{
    struct scene *scene = link ? link->data : NULL;
    return scene && scene->mark.process == process ? scene : NULL;
}

static void read_process(struct reader *reader, void *first)
{
    const GList *next = first;
    struct recent_calls outer = {0};
    struct recent_calls nested = {0};
    for (struct call call; scene_in(next, reader->process) && reader_next_call(reader, &call);) {
        for (struct scene *scene; (scene = scene_in(next, reader->process)) && scene->mark.id <= call.id;
             next = next->next) {
            if (scene->mark.id == call.id && scene->mark.name == call.site->name) {
                set_scene(scene, reader, &outer, &nested, &call);
            }
        }
        struct recent_calls *recent = call.depth == 0 ? &outer : &nested;
        recent->ring[recent->count++ % RECENT_CALLS] = call;
    }
}

static int compare_scenes(const void *left, const void *right)
{
    const struct call_mark *a = &((const struct scene *)left)->mark;
    const struct call_mark *b = &((const struct scene *)right)->mark;
    if (a->process != b->process) {
        return a->process < b->process ? -1 : 1;
    }
    return (a->id > b->id) - (a->id < b->id);
}

void scenes_read(GHashTable *scenes, struct trace *trace)
{
    g_autoptr(GList) in_order = g_list_sort(g_hash_table_get_values(scenes), compare_scenes);
    for (GList *link = in_order; link; link = link->next) {
        const struct process *process = ((const struct scene *)link->data)->mark.process;
        if (!scene_in(link->prev, process)) {
            reader_visit(trace, (struct process *)process, read_process, link);
        }
    }
    progress_hide();
}
