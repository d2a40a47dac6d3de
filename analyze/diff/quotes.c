#include "analyze/diff/quotes.h"

#include "analyze/base/table.h"
#include "analyze/diff/state.h"

#include <inttypes.h>

enum {
    MOST_INNER_CALLS = 10000
};

struct reading {
    struct quotations *quotations;
    bool across_ranks;
    struct walk walk;
    GHashTable *open;           /* thread -> the quotation in depth that it is inside */
    GHashTable *context_makers; /* context -> struct call */
};

static void free_quotation(void *data)
{
    struct quotation *quotation = data;
    for (enum sort sort = 0; sort < SORTS; sort++) {
        g_free(quotation->object_origins[sort]);
    }
    g_clear_pointer(&quotation->inner, g_ptr_array_unref);
    g_clear_pointer(&quotation->state, g_array_unref);
    g_array_unref(quotation->fields);
    g_free(quotation);
}

void quotations_init(struct quotations *quotations)
{
    *quotations = (struct quotations){
        .by_call = table_new(free_quotation), .by_site = table_new(free_quotation), .last_call = INT64_MIN};
}

void quotations_clear(struct quotations *quotations)
{
    g_hash_table_unref(quotations->by_call);
    g_hash_table_unref(quotations->by_site);
}

static struct quotation *claim(GHashTable *table, int64_t key, const struct source *source)
{
    struct quotation *quotation = table_claim(table, key, sizeof *quotation);
    if (!quotation->fields) {
        *quotation =
            (struct quotation){.name = source->name, .library = source->library, .fields = fields_new()};
    }
    return quotation;
}

struct quotation *quotations_want(struct quotations *quotations, const struct step *step, bool in_depth)
{
    struct quotation *quotation = claim(quotations->by_call, step->call, step->source);
    quotation->call = step->call;
    quotation->has_failed = step->flags & STEP_FAILED;
    quotation->is_stuck = step->flags & STEP_STUCK;
    quotation->is_poll = step->source->classes & CLASS_POLL;
    if (in_depth && !quotation->inner) {
        quotation->inner = g_ptr_array_new_with_free_func(free_quotation);
        quotation->state = fields_new();
    }
    quotations->last_call = MAX(quotations->last_call, step->call);
    return quotation;
}

struct quotation *quotations_want_site(struct quotations *quotations, const struct source *source)
{
    return claim(quotations->by_site, source->site, source);
}

static void name_object(struct walk *walk, struct quotation *quotation, enum sort sort)
{
    const struct handles *handles = &walk_form(walk)->handles;
    const struct object *object = objects_used(&walk->objects, &walk->call, handles, sort);
    if (!object) {
        return;
    }
    g_autofree char *position = call_position(walk->reader, &object->maker);
    quotation->object_parameters[sort] = handles->parameters[sort];
    quotation->object_origins[sort] = g_strdup_printf("#%" PRId64 ", made at %s", object->number, position);
    struct field *field = fields_find(quotation->fields, handles->parameters[sort]);
    if (field && g_strcmp0(field->shown, SOME_ADDRESS) == 0) {
        field->key = field->key ? field->key : g_strdup(field->shown);
        g_free(field->shown);
        field->shown = g_strdup_printf("#%" PRId64, object->number);
    }
}

static void complete(struct walk *walk, struct quotation *quotation)
{
    g_clear_pointer(&quotation->fields, g_array_unref);
    quotation->fields = fields_of_call(&walk->call, &walk->devices, walk->across_ranks);
    quotation->hash = walk_form(walk)->hash;
    quotation->place = reader_stack(walk->reader, walk->call.site)->place;
    for (enum sort sort = 0; sort < SORTS; sort++) {
        name_object(walk, quotation, sort);
    }
}

static void add_inner(struct walk *walk, struct quotation *outer)
{
    const struct call *call = &walk->call;
    state_note_switch(outer->state, walk);
    /* Past the limit, what went wrong is still worth a place. */
    bool is_ordinary = call->finished && !call_failed(call);
    if (outer->inner->len >= (is_ordinary ? 1U : 2U) * MOST_INNER_CALLS ||
        (is_ordinary && walk_form(walk)->is_idle_poll)) {
        return;
    }
    struct quotation *inner = g_new(struct quotation, 1);
    *inner = (struct quotation){
        .call = call->id,
        .name = call->site->name,
        .library = call->site->module ? library_stem(call->site->module) : NULL,
        .has_failed = call_failed(call),
        .is_stuck = !call->finished,
    };
    complete(walk, inner);
    g_ptr_array_add(outer->inner, inner);
}

static void see_call(struct reading *reading)
{
    struct walk *walk = &reading->walk;
    const struct call *call = &walk->call;
    struct quotation *outer = table_get(reading->open, call->thread);
    if (outer && call->depth > outer->depth) {
        add_inner(walk, outer);
    } else if (outer) {
        g_hash_table_remove(reading->open, (void *)call->thread);
    }
    if (call_is(call, "cuCtxCreate") || call_is(call, "cuDevicePrimaryCtxRetain")) {
        table_set(reading->context_makers, (int64_t)call_handle(call, "pctx"), g_memdup2(call, sizeof *call));
    }
    struct quotation *quotation = table_get(reading->quotations->by_call, call->id);
    if (quotation && quotation->name == call->site->name) {
        complete(walk, quotation);
        quotation->depth = call->depth;
        if (quotation->state) {
            state_describe(quotation->state, walk,
                           table_get(reading->context_makers, (int64_t)call->payload->context));
            table_set(reading->open, call->thread, quotation);
        }
    }
}

static void place_site(void *id, void *quotation, void *reader)
{
    const struct site *site = table_get(((struct reader *)reader)->sites, (int64_t)id);
    if (site) {
        ((struct quotation *)quotation)->place = reader_stack(reader, site)->place;
    }
}

static void read_quotations(struct reader *reader, void *data)
{
    struct reading *reading = data;
    walk_init(&reading->walk, reader, reading->across_ranks);
    while (walk_next(&reading->walk) && (reading->walk.call.id <= reading->quotations->last_call ||
                                         g_hash_table_size(reading->open) > 0)) {
        see_call(reading);
    }
    walk_clear(&reading->walk);
    g_hash_table_foreach(reading->quotations->by_site, place_site, reader);
}

void quotations_read(struct quotations *quotations, struct trace *trace, struct process *process,
                     bool across_ranks)
{
    g_autoptr(GHashTable) open = table_new(NULL);
    g_autoptr(GHashTable) context_makers = table_new(g_free);
    struct reading reading = {.quotations = quotations,
                              .across_ranks = across_ranks,
                              .open = open,
                              .context_makers = context_makers};
    if (g_hash_table_size(quotations->by_call) + g_hash_table_size(quotations->by_site) > 0) {
        reader_visit(trace, process, read_quotations, &reading);
    }
}
