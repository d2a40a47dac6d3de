#include "analyze/diff/script.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/diff/timing.h"
#include "analyze/symbols/frame_text.h"

#include <string.h>

/* Where a thread is, as far as that decides which of its calls become steps. */
struct progress {
    uint32_t number;
    struct timing timing;
    int64_t runtime_call; /* the step that it is inside, if that is the runtime's */
    uint32_t runtime_flags;
    const struct source *runtime_source;
};

struct writer {
    struct script *script;
    bool across_ranks;
    struct walk walk;
    GHashTable *threads; /* id -> struct progress */
    struct origins origins;
};

bool source_only_asks(const struct source *source)
{
    return source->classes & (CLASS_QUERY | CLASS_LAST_ERROR) &&
           !(source->classes & (CLASS_PEER | CLASS_POLL));
}

static void find_owner(const struct writer *writer, const struct site *site, struct source *source)
{
    struct reader *reader = writer->walk.reader;
    source->origin = origins_of_site(&writer->origins, site);
    if (site->module && site->module != reader->process->executable) {
        source->library = library_stem(site->module);
    }
    source->is_helper = source->origin == ORIGIN_LIBRARY && !reader_stack(reader, site)->place.caller.module;
}

/* A driver call inside the runtime's is on the account of whoever called that. */
static const struct source *source_of(struct writer *writer, const struct site *site,
                                      const struct source *outer)
{
    struct source *source = table_claim(writer->script->sources, site->id, sizeof *source);
    if (source->name) {
        return source;
    }
    if (outer) {
        *source = *outer;
        source->is_inner = true;
    } else {
        find_owner(writer, site, source);
        source->build_id = facts_library_build(&writer->script->facts, source->library);
    }
    source->site = site->id;
    source->name = site->name;
    source->api = site->api;
    source->classes = site->classes;
    source->calls = site->calls;
    return source;
}

static void free_progress(void *progress)
{
    timing_clear(&((struct progress *)progress)->timing);
    g_free(progress);
}

static struct progress *progress_of(struct writer *writer, int64_t thread)
{
    struct progress *progress = table_get(writer->threads, thread);
    if (!progress) {
        progress = table_claim(writer->threads, thread, sizeof *progress);
        timing_init(&progress->timing);
        progress->number = writer->script->threads->len;
        g_array_append_val(writer->script->threads, thread);
    }
    return progress;
}

static struct step step_of(struct writer *writer, const struct progress *progress,
                           const struct source *source)
{
    const struct call *call = &writer->walk.call;
    const struct form *form = walk_form(&writer->walk);
    struct step step = {
        .call = call->id,
        .start_ns = call->start_ns,
        .hash = form->hash,
        .source = source,
        .kernel_pointers = form->kernel_pointers,
        .thread = progress->number,
        .flags = (call_failed(call) ? STEP_FAILED : 0U) | (call->finished ? 0U : STEP_STUCK) |
                 progress->timing.flags,
        .choices = progress->timing.choices,
    };
    for (enum sort sort = 0; sort < SORTS && !call_has_class(call, CLASS_POLL); sort++) {
        const struct object *object = objects_used(&writer->walk.objects, call, &form->handles, sort);
        if (object) {
            step.flags |= object->maker.thread == call->thread ? 0U : (uint32_t)STEP_BORROWS << sort;
            step.makers[sort] = (uint32_t)MIN((uint64_t)call->id - (uint64_t)object->maker.id, UINT32_MAX);
        }
    }
    return step;
}

static void append(struct script *script, const struct step *step)
{
    g_array_append_val(script->steps, *step);
    script->has_disorder |= (step->flags & STEP_UNORDERED) != 0;
    if (step->flags & STEP_FAILED) {
        g_hash_table_add(script->failing, (void *)step->source->name);
    }
}

static void add_outermost(struct writer *writer, struct progress *progress)
{
    struct script *script = writer->script;
    const struct call *call = &writer->walk.call;
    const struct source *source = source_of(writer, call->site, NULL);
    struct step step = step_of(writer, progress, source);
    if (call->finished && !call_has_class(call, CLASS_POLL)) {
        script->longest_ns = MAX(script->longest_ns, call->end_ns - call->start_ns);
    }
    if (!timing_see(&progress->timing, script, &writer->walk, &step)) {
        return;
    }
    append(script, &step);
    if (call->site->api == API_RUNTIME) {
        progress->runtime_call = call->id;
        progress->runtime_flags = step.flags;
        progress->runtime_source = source;
    }
}

static void add_inner(struct writer *writer, const struct progress *progress)
{
    const struct source *source = source_of(writer, writer->walk.call.site, progress->runtime_source);
    if (source->is_inner && !source_only_asks(source)) {
        struct step step = step_of(writer, progress, source);
        step.flags |= progress->runtime_flags & STEP_AFTER_POLL;
        append(writer->script, &step);
    }
}

static int compare_steps(const void *left, const void *right)
{
    int64_t a = ((const struct step *)left)->call;
    int64_t b = ((const struct step *)right)->call;
    return (a > b) - (a < b);
}

static void add_last_polls(struct writer *writer)
{
    struct script *script = writer->script;
    for (guint i = 0; i < script->threads->len; i++) {
        struct progress *progress = progress_of(writer, g_array_index(script->threads, int64_t, i));
        const struct step *poll = timing_last_poll(&progress->timing, script);
        if (poll) {
            append(script, poll);
        }
    }
    g_array_sort(script->steps, compare_steps);
}

/* Where calls were dropped, a site's total is all that may be left of it. */
static void add_unseen_source(void *id __attribute__((unused)), void *site, void *writer)
{
    source_of(writer, site, NULL);
}

static void read_ending(struct script *script, struct reader *reader)
{
    const struct sample *leaving = watch_sample(&reader->watch, SAMPLE_EXIT, 0);
    const struct sample *crash = watch_sample(&reader->watch, SAMPLE_SIGNAL, 0);
    /* An exit from a signal handler is how some processes answer being killed. */
    if (crash || (leaving && leaving->has_signal)) {
        script->process.exit_ns = 0;
    }
    if (crash) {
        const char *name = sigabbrev_np(crash->signal);
        g_autofree char *position = frame_short_position(&reader_sample_stack(reader, crash)->place.frame);
        g_autofree char *text = g_strdup_printf("crashed with SIG%s at %s", name ? name : "?", position);
        script->crash = g_intern_string(text);
    }
}

static void write_script(struct reader *reader, void *data)
{
    struct writer *writer = data;
    struct script *script = writer->script;
    script->process = *reader->process;
    script->lacks_runtime = reader_is_blind_to(reader, "cuda-runtime");
    g_array_append_vals(script->blind_spots, reader->blind_spots->data, reader->blind_spots->len);
    facts_read(&script->facts, reader);
    read_ending(script, reader);
    origins_init(&writer->origins, reader);
    progress_of(writer, script->process.pid);

    const struct call *call = &writer->walk.call;
    for (walk_init(&writer->walk, reader, writer->across_ranks); walk_next(&writer->walk);) {
        struct progress *progress = progress_of(writer, call->thread);
        facts_note_call(&script->facts, call);
        if (call->depth == 0) {
            add_outermost(writer, progress);
        } else if (progress->runtime_source && call->parent == progress->runtime_call) {
            add_inner(writer, progress);
        }
    }
    if (!script->process.exit_ns) {
        add_last_polls(writer);
    }
    if (script->process.dropped_calls) {
        g_hash_table_foreach(reader->sites, add_unseen_source, writer);
    }
    facts_finish(&script->facts, reader);
    script->call_count = writer->walk.threads.call_count;
    walk_clear(&writer->walk);
    origins_clear(&writer->origins);
}

bool script_read(struct script *script, struct trace *trace, struct process *process, bool across_ranks)
{
    *script = (struct script){
        .steps = g_array_new(FALSE, FALSE, sizeof(struct step)),
        .sources = table_new(g_free),
        .threads = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .blind_spots = g_array_new(FALSE, FALSE, sizeof(struct blind_spot)),
        .tested_requests = table_new(NULL),
        .given_up = table_new(NULL),
        .failing = table_new(NULL),
    };
    facts_init(&script->facts);
    g_autoptr(GHashTable) threads = table_new(free_progress);
    struct writer writer = {.script = script, .across_ranks = across_ranks, .threads = threads};
    return !reader_visit(trace, process, write_script, &writer);
}

void script_clear(struct script *script)
{
    facts_clear(&script->facts);
    g_hash_table_unref(script->failing);
    g_hash_table_unref(script->given_up);
    g_hash_table_unref(script->tested_requests);
    g_array_unref(script->blind_spots);
    g_array_unref(script->threads);
    g_hash_table_unref(script->sources);
    g_array_unref(script->steps);
}

guint script_find(const struct script *script, int64_t call)
{
    guint low = 0;
    for (guint high = script->steps->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (script_step(script, middle)->call < call) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
