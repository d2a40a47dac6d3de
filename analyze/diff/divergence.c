/* Says what a divergence consists of and, where a result differs, goes down to what lay under the call. */
#include "analyze/diff/state.h"
#include "analyze/diff/story.h"

#include <string.h>

static const struct field *field_at(const GArray *fields, guint index)
{
    return &g_array_index(fields, struct field, index);
}

static struct contrast contrast_of(struct field either, const struct field *a, const struct field *b)
{
    return (struct contrast){
        .kind = either.kind,
        .name = either.name,
        .values = {a ? a->shown : NULL, b ? b->shown : NULL},
        .differs = strcmp(a ? field_key(a) : "", b ? field_key(b) : "") != 0,
    };
}

/* Every field of either side. */
static GArray *contrast_fields(const GArray *a, const GArray *b)
{
    GArray *contrasts = g_array_new(FALSE, FALSE, sizeof(struct contrast));
    for (guint i = 0; a && i < a->len; i++) {
        struct contrast contrast = contrast_of(g_array_index(a, struct field, i), field_at(a, i),
                                               b ? fields_find(b, field_at(a, i)->name) : NULL);
        g_array_append_val(contrasts, contrast);
    }
    for (guint i = 0; b && i < b->len; i++) {
        if (!a || !fields_find(a, field_at(b, i)->name)) {
            struct contrast contrast = contrast_of(g_array_index(b, struct field, i), NULL, field_at(b, i));
            g_array_append_val(contrasts, contrast);
        }
    }
    return contrasts;
}

/* It differs only because something else does: a count with its datatype, an output with the result. */
static bool is_consequence(const struct contrast *contrast)
{
    const char *a = contrast->values[SIDE_A];
    const char *b = contrast->values[SIDE_B];
    return !a || !b || strcmp(a, b) == 0 || strcmp(a, NO_VALUE) == 0 || strcmp(b, NO_VALUE) == 0;
}

GArray *contrast_calls(const struct quotation *a, const struct quotation *b)
{
    g_autoptr(GArray) all = contrast_fields(a->fields, b->fields);
    GArray *differing = g_array_new(FALSE, FALSE, sizeof(struct contrast));
    for (int round = 0; round < 2 && differing->len == 0; round++) {
        for (guint i = 0; i < all->len; i++) {
            const struct contrast *contrast = &g_array_index(all, struct contrast, i);
            if (contrast->differs && (round > 0 || !is_consequence(contrast))) {
                g_array_append_val(differing, *contrast);
            }
        }
    }
    return differing;
}

static void contrast_objects(struct divergence *divergence)
{
    const struct quotation *a = divergence->calls[SIDE_A];
    for (enum sort sort = 0; sort < SORTS; sort++) {
        if (divergence->differs_in_object[sort] && a->object_parameters[sort]) {
            struct contrast contrast = {
                FIELD_ARGUMENT,
                a->object_parameters[sort],
                {a->object_origins[sort], divergence->calls[SIDE_B]->object_origins[sort]},
                true};
            g_array_prepend_val(divergence->contrasts, contrast);
        }
    }
}

struct descent {
    GArray *lines;
    const GPtrArray *calls[SIDES];
    size_t taken[SIDES];
};

static void take(struct descent *descent, enum relation relation, bool from_a, bool from_b)
{
    struct line line = {.relation = relation, .count = 1};
    line.calls[SIDE_A] = from_a ? descent->calls[SIDE_A]->pdata[descent->taken[SIDE_A]++] : NULL;
    line.calls[SIDE_B] = from_b ? descent->calls[SIDE_B]->pdata[descent->taken[SIDE_B]++] : NULL;
    g_array_append_val(descent->lines, line);
}

static const struct quotation *next_inner(const struct descent *descent, enum side side)
{
    return descent->calls[side]->pdata[descent->taken[side]];
}

static void take_unmatched(struct descent *descent, size_t a, size_t b)
{
    while (descent->taken[SIDE_A] < a || descent->taken[SIDE_B] < b) {
        take(descent, RELATION_ONLY, descent->taken[SIDE_A] < a, descent->taken[SIDE_A] == a);
    }
}

static void take_match(size_t a, size_t b, void *data)
{
    struct descent *descent = data;
    take_unmatched(descent, a, b);
    bool is_equal = next_inner(descent, SIDE_A)->hash == next_inner(descent, SIDE_B)->hash;
    take(descent, is_equal ? RELATION_EQUAL : RELATION_CHANGED, true, true);
}

static void go_down(struct divergence *divergence)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    struct descent descent = {.lines = divergence->inside};
    uint64_t *keys[SIDES];
    struct sequence sequences[SIDES];
    const GArray *states[SIDES];
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct quotation *call = divergence->calls[side];
        const GPtrArray *inner = descent.calls[side] = call ? call->inner : none;
        keys[side] = g_new(uint64_t, inner->len);
        for (guint i = 0; i < inner->len; i++) {
            keys[side][i] = (uintptr_t)((const struct quotation *)inner->pdata[i])->name;
        }
        sequences[side] = (struct sequence){keys[side], inner->len, call && call->is_stuck};
        states[side] = call ? call->state : NULL;
    }
    align(sequences[SIDE_A], sequences[SIDE_B], take_match, &descent);
    take_unmatched(&descent, sequences[SIDE_A].length, sequences[SIDE_B].length);
    g_free(keys[SIDE_A]);
    g_free(keys[SIDE_B]);

    g_autoptr(GArray) state = contrast_fields(states[SIDE_A], states[SIDE_B]);
    for (guint i = 0; i < state->len; i++) {
        const struct contrast *contrast = &g_array_index(state, struct contrast, i);
        if (contrast->kind == FIELD_STATE || contrast->differs) {
            g_array_append_val(divergence->state, *contrast);
        }
    }
}

/* Such as "fails only in B". Null if both sides fare alike. */
static char *describe_trouble(const struct divergence *divergence, const char **name)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct quotation *call = divergence->calls[side];
        const struct quotation *other = divergence->calls[other_side(side)];
        if (call && call->is_stuck && !(other && other->is_stuck)) {
            *name = call->name;
            return g_strdup_printf("%s in %s", call->is_poll ? "never found anything" : "never returned",
                                   side_name(side));
        }
    }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct quotation *call = divergence->calls[side];
        const struct quotation *other = divergence->calls[other_side(side)];
        if (call && call->has_failed && !(other && other->has_failed)) {
            *name = call->name;
            return g_strdup_printf("fails only in %s", side_name(side));
        }
    }
    return NULL;
}

static enum divergence_kind kind_of_field(enum field_kind kind)
{
    switch (kind) {
    case FIELD_BUFFER:
    case FIELD_KERNEL_POINTER:
        return DIVERGENCE_BUFFER;
    case FIELD_DEVICE:
        return DIVERGENCE_DEVICE;
    default:
        return DIVERGENCE_ARGUMENT;
    }
}

static void explain_change(struct divergence *divergence, const char *trouble)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < divergence->contrasts->len; i++) {
        const struct contrast *contrast = &g_array_index(divergence->contrasts, struct contrast, i);
        if (contrast->kind != FIELD_RESULT && !(trouble && strcmp(contrast->name, "flag") == 0)) {
            divergence->kind = names->len ? divergence->kind : kind_of_field(contrast->kind);
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", contrast->name);
        }
    }
    const char *name = divergence->calls[SIDE_A]->name;
    if (names->len) {
        divergence->message =
            g_strconcat(name, " differs in ", names->str, trouble ? ", and " : NULL, trouble, NULL);
    } else {
        divergence->message = g_strdup_printf("%s %s, with the same arguments", name,
                                              trouble ? trouble : "gives another result");
    }
}

static void explain_unpaired(struct divergence *divergence, const char *troubled, const char *trouble)
{
    const struct quotation *a = divergence->calls[SIDE_A];
    const struct quotation *b = divergence->calls[SIDE_B];
    if (a && b) {
        divergence->message = g_strconcat("A calls ", a->name, " where B calls ", b->name,
                                          divergence->is_swap ? "; the same calls come in another order" : "",
                                          trouble ? "; " : NULL, troubled, " ", trouble, NULL);
    } else if (trouble) {
        divergence->message = g_strdup_printf("%s %s, and %s has no call on record to match it", troubled,
                                              trouble, side_name(a ? SIDE_B : SIDE_A));
    } else {
        divergence->message =
            g_strdup_printf("only %s calls %s here", side_name(a ? SIDE_A : SIDE_B), (a ? a : b)->name);
    }
}

static void mention_switch(struct divergence *divergence)
{
    for (guint i = 0; i < divergence->state->len; i++) {
        const struct contrast *contrast = &g_array_index(divergence->state, struct contrast, i);
        if (contrast->differs && strcmp(contrast->name, SWITCH_FIELD) == 0) {
            g_autofree char *before = divergence->message;
            divergence->message = g_strdup_printf("%s; in %s, a library had switched the device", before,
                                                  side_name(contrast->values[SIDE_B] ? SIDE_B : SIDE_A));
        }
    }
}

void divergence_explain(struct divergence *divergence)
{
    if (!divergence->kind) {
        return;
    }
    const struct quotation *a = divergence->calls[SIDE_A];
    const struct quotation *b = divergence->calls[SIDE_B];
    bool is_change = divergence->kind == DIVERGENCE_RESULT;
    divergence->contrasts =
        is_change ? contrast_calls(a, b) : g_array_new(FALSE, FALSE, sizeof(struct contrast));
    divergence->inside = g_array_new(FALSE, FALSE, sizeof(struct line));
    divergence->state = g_array_new(FALSE, FALSE, sizeof(struct contrast));
    if (divergence->message) {
        return;
    }
    const char *troubled = NULL;
    g_autofree char *trouble = describe_trouble(divergence, &troubled);
    if (is_change) {
        contrast_objects(divergence);
        explain_change(divergence, trouble);
    } else {
        explain_unpaired(divergence, troubled, trouble);
    }
    if (trouble || divergence->kind == DIVERGENCE_RESULT || divergence->kind == DIVERGENCE_DEVICE) {
        go_down(divergence);
        mention_switch(divergence);
    }
    bool one_is_stuck = (a && a->is_stuck) != (b && b->is_stuck);
    if (one_is_stuck && (divergence->kind == DIVERGENCE_RESULT || divergence->kind == DIVERGENCE_ONE_SIDED)) {
        divergence->kind = DIVERGENCE_NEVER_RETURNED;
    }
}

void divergence_clear(struct divergence *divergence)
{
    g_free(divergence->message);
    g_clear_pointer(&divergence->contrasts, g_array_unref);
    g_clear_pointer(&divergence->inside, g_array_unref);
    g_clear_pointer(&divergence->state, g_array_unref);
}
