#include "analyze/diff/script.h"

#include "analyze/base/table.h"
#include "analyze/diff/walk.h"

#include <string.h>

/* Where a thread is, as far as that decides which of its calls become steps. */
struct progress {
    uint32_t number;
    struct step idle_poll; /* its latest, if nothing but questions came since; else has no source */
    struct handles polled;
    uint64_t last_poll; /* the hash of its latest step, if that is a poll */
    bool is_unordered;
    int64_t runtime_call; /* the step that it is inside, if that is the runtime's */
    const struct source *runtime_source;
};

struct writer {
    struct script *script;
    bool across_ranks;
    struct walk walk;
    GHashTable *threads;   /* id -> struct progress */
    GHashTable *looked_up; /* the sites whose function was found by name */
};

bool source_only_asks(const struct source *source)
{
    return source->classes & (CLASS_QUERY | CLASS_LAST_ERROR) &&
           !(source->classes & (CLASS_PEER | CLASS_POLL));
}

static void find_owner(const struct writer *writer, const struct site *site, struct source *source)
{
    struct reader *reader = writer->walk.reader;
    source->origin = model_origin(&(struct model){.reader = reader}, &(struct call){.site = site});
    /* In a stripped program, only the route tells a static runtime's calls from the program's. */
    if (source->origin == ORIGIN_PROGRAM && site->api == API_DRIVER &&
        table_get(writer->looked_up, site->id) && reader_property(reader, "cuda.static_runtime") &&
        !reader_stack(reader, site)->place.caller.function) {
        source->origin = ORIGIN_UNSEEN_RUNTIME;
    }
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

static struct progress *progress_of(struct writer *writer, int64_t thread)
{
    struct progress *progress = table_get(writer->threads, thread);
    if (!progress) {
        progress = table_claim(writer->threads, thread, sizeof *progress);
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
                 (progress->is_unordered ? STEP_UNORDERED : 0U),
    };
    for (enum sort sort = 0; sort < SORTS && !call_has_class(call, CLASS_POLL); sort++) {
        const struct object *object = objects_used(&writer->walk.objects, call, &form->handles, sort);
        /* Which thread gets which of another's objects is a matter of numbering. */
        if (object && object->maker.thread == call->thread) {
            step.makers[sort] = (uint32_t)MIN((uint64_t)call->id - (uint64_t)object->maker.id, UINT32_MAX);
        }
    }
    return step;
}

/* From a choice until the next collective, the order of a thread's calls may be the order of completion. */
static void track_order(struct progress *progress, const struct call *call, const struct form *form)
{
    bool polls_again = call_has_class(call, CLASS_POLL) &&
                       memcmp(form->handles.used, progress->polled.used, sizeof form->handles.used) == 0;
    if (form->is_choice || (progress->idle_poll.source && !polls_again)) {
        progress->is_unordered = true;
    }
    if (call_has_class(call, CLASS_COLLECTIVE | CLASS_LIFECYCLE)) {
        progress->is_unordered = false;
    }
}

static void add_outermost(struct writer *writer, struct progress *progress)
{
    const struct call *call = &writer->walk.call;
    const struct form *form = walk_form(&writer->walk);
    const struct source *source = source_of(writer, call->site, NULL);
    if (progress->idle_poll.source && source_only_asks(source) && call->finished) {
        return;
    }
    track_order(progress, call, form);
    struct step step = step_of(writer, progress, source);
    if (form->is_idle_poll) {
        progress->idle_poll = step;
        progress->polled = form->handles;
        return;
    }
    progress->idle_poll.source = NULL;
    /* A finished stream says so as often as it is asked; a request does so once. */
    bool may_repeat =
        call_has_class(call, CLASS_POLL) && !call_has_class(call, CLASS_COMPLETE | CLASS_RECEIVE);
    if (form->is_batch || (may_repeat && progress->last_poll == step.hash)) {
        return;
    }
    progress->last_poll = may_repeat ? step.hash : 0;
    g_array_append_val(writer->script->steps, step);
    if (call->site->api == API_RUNTIME) {
        progress->runtime_call = call->id;
        progress->runtime_source = source;
    }
}

static void add_inner(struct writer *writer, const struct progress *progress)
{
    const struct source *source = source_of(writer, writer->walk.call.site, progress->runtime_source);
    if (source->is_inner && !source_only_asks(source)) {
        struct step step = step_of(writer, progress, source);
        g_array_append_val(writer->script->steps, step);
    }
}

/* A loop of polls hangs with no call open. */
static void add_last_poll(void *thread __attribute__((unused)), void *value, void *data)
{
    struct script *script = data;
    struct step step = ((struct progress *)value)->idle_poll;
    if (step.source) {
        step.flags |= STEP_STUCK;
        g_array_insert_val(script->steps, script_find(script, step.call), step);
    }
}

/* Where calls were dropped, a site's total is all that may be left of it. */
static void add_unseen_source(void *id __attribute__((unused)), void *site, void *writer)
{
    source_of(writer, site, NULL);
}

static void read_looked_up(sqlite3_stmt *row, void *sites)
{
    table_set(sites, sqlite3_column_int64(row, 0), sites);
}

static void write_script(struct reader *reader, void *data)
{
    struct writer *writer = data;
    struct script *script = writer->script;
    script->process = *reader->process;
    script->lacks_runtime = reader_is_blind_to(reader, "cuda-runtime");
    g_array_append_vals(script->blind_spots, reader->blind_spots->data, reader->blind_spots->len);
    facts_read(&script->facts, reader);
    database_each_row(reader->db, "SELECT id FROM site WHERE process = ?1 AND route = 'lookup'",
                      script->process.id, read_looked_up, writer->looked_up, &reader->error);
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
        g_hash_table_foreach(writer->threads, add_last_poll, script);
    }
    if (script->process.dropped_calls) {
        g_hash_table_foreach(reader->sites, add_unseen_source, writer);
    }
    facts_finish(&script->facts, reader);
    script->call_count = writer->walk.threads.call_count;
    walk_clear(&writer->walk);
}

bool script_read(struct script *script, struct trace *trace, struct process *process, bool across_ranks)
{
    *script = (struct script){
        .steps = g_array_new(FALSE, FALSE, sizeof(struct step)),
        .sources = table_new(g_free),
        .threads = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .blind_spots = g_array_new(FALSE, FALSE, sizeof(struct blind_spot)),
    };
    facts_init(&script->facts);
    g_autoptr(GHashTable) threads = table_new(g_free);
    g_autoptr(GHashTable) looked_up = table_new(NULL);
    struct writer writer = {
        .script = script, .across_ranks = across_ranks, .threads = threads, .looked_up = looked_up};
    return !reader_visit(trace, process, write_script, &writer);
}

void script_clear(struct script *script)
{
    facts_clear(&script->facts);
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
