#include "analyze/output/diff_json.h"

#include "analyze/output/diff_calls.h"
#include "analyze/output/json.h"

static const char *side_key(enum side side)
{
    return side == SIDE_A ? "a" : "b";
}

static json_t *convert_call(const struct quotation *call)
{
    if (!call) {
        return json_null();
    }
    g_autofree char *text = quotation_text(call);
    return with_place(json_pack("{so so so sb sb}", "name", text_or_null(call->name), "call",
                                text_or_null(text), "library", text_or_null(call->library), "failed",
                                call->has_failed, "returned", !call->is_stuck),
                      &call->place);
}

static json_t *with_calls(json_t *object, const struct quotation *const calls[SIDES])
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        json_object_set_new(object, side_key(side), convert_call(calls[side]));
    }
    return object;
}

static json_t *convert_lines(const GArray *lines, bool with_threads)
{
    static const char *const relations[] = {
        [RELATION_EQUAL] = "equal",        [RELATION_BEYOND] = "not-compared", [RELATION_ADDED] = "added",
        [RELATION_VARIED] = "varied",      [RELATION_CHANGED] = "changed",     [RELATION_ONLY] = "one-sided",
        [RELATION_REPLACED] = "other-call"};
    json_t *list = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        json_t *object =
            json_pack("{ss sI}", "relation", relations[line->relation], "count", (json_int_t)line->count);
        if (with_threads) {
            json_object_set_new(
                object, "threads",
                json_pack("[II]", (json_int_t)line->threads[SIDE_A], (json_int_t)line->threads[SIDE_B]));
        }
        json_array_append_new(list, with_calls(object, line->calls));
    }
    return list;
}

static json_t *convert_values(const char *name, const char *const values[SIDES])
{
    return json_pack("{so so so}", "name", text_or_null(name), "a", text_or_null(values[SIDE_A]), "b",
                     text_or_null(values[SIDE_B]));
}

static json_t *convert_contrasts(const GArray *contrasts)
{
    json_t *list = json_array();
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = &g_array_index(contrasts, struct contrast, i);
        json_t *object = convert_values(contrast->name, contrast->values);
        json_object_set_new(object, "differs", json_boolean(contrast->differs));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *convert_divergence(const struct story *story, const struct divergence *divergence)
{
    static const char *const kinds[] = {
        [DIVERGENCE_ARGUMENT] = "argument",
        [DIVERGENCE_BUFFER] = "buffer",
        [DIVERGENCE_DEVICE] = "device",
        [DIVERGENCE_RESULT] = "result",
        [DIVERGENCE_NEVER_RETURNED] = "never-returned",
        [DIVERGENCE_OTHER_CALL] = "other-call",
        [DIVERGENCE_ONE_SIDED] = "one-sided",
        [DIVERGENCE_ENDED] = "ended",
        [DIVERGENCE_TOTAL] = "total",
    };
    if (!divergence->kind) {
        return json_null();
    }
    json_t *object =
        json_pack("{si so ss so}", "rank", story->shown_ranks[SIDE_A], "ranks", list_of_ranks(&story->ranks),
                  "kind", kinds[divergence->kind], "message", text_or_null(divergence->message));
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct quotation *call = divergence->calls[side];
        json_object_set_new(object, side_key(side),
                            call ? convert_call(call) : json_pack("{sn sn sn}", "name", "file", "line"));
    }
    json_object_update_new(object, json_pack("{so so so}", "fields", convert_contrasts(divergence->contrasts),
                                             "inside", convert_lines(divergence->inside, false), "state",
                                             convert_contrasts(divergence->state)));
    return object;
}

static json_t *convert_story(const void *item)
{
    const struct story *story = item;
    return json_pack("{so sI so so so}", "ranks", list_of_ranks(&story->ranks), "differences",
                     (json_int_t)story->differences, "first_divergence",
                     convert_divergence(story, &story->first), "first_failure",
                     convert_divergence(story, &story->failure), "calls", convert_lines(story->lines, true));
}

static json_t *convert_setup_change(const void *item)
{
    static const char *const topics[] = {[TOPIC_PROGRAM] = "program",
                                         [TOPIC_VERSION] = "version",
                                         [TOPIC_LIBRARY] = "library",
                                         [TOPIC_SETTING] = "setting",
                                         [TOPIC_GPU] = "gpu"};
    const struct setup_change *change = item;
    json_t *object = convert_values(change->name, change->values);
    json_object_update_new(
        object, json_pack("{ss so}", "kind", topics[change->topic], "ranks", list_of_ranks(&change->ranks)));
    return object;
}

static json_t *convert_addition(const void *item)
{
    const struct addition *addition = item;
    return json_pack("{ss so sI so so}", "side", side_key(addition->side), "library",
                     text_or_null(addition->library), "count", (json_int_t)addition->count, "names",
                     list_of_texts(addition->names), "ranks", list_of_ranks(&addition->ranks));
}

static json_t *convert_caveat(const void *item)
{
    const struct caveat *caveat = item;
    return json_pack("{so so}", "message", text_or_null(caveat->message), "ranks",
                     list_of_ranks(&caveat->ranks));
}

static json_t *convert_run(const struct diff *diff, enum side side)
{
    return json_pack("{so so sI sI}", "trace", text_or_null(diff->traces[side]->path), "rank",
                     diff->options.across_ranks ? json_integer(diff->options.ranks[side]) : json_null(),
                     "recorded", (json_int_t)diff->recorded_calls[side], "not_compared",
                     (json_int_t)diff->uncompared_calls[side]);
}

void diff_print_json(FILE *out, const struct diff *diff)
{
    const struct story *lead = diff_lead(diff);
    json_t *object = json_pack("{sb sb so so so so}", "same", !lead, "complete", diff->caveats->len == 0, "a",
                               convert_run(diff, SIDE_A), "b", convert_run(diff, SIDE_B), "setup",
                               list_of(diff->setup, convert_setup_change), "first_divergence",
                               lead ? convert_divergence(lead, &lead->first) : json_null());
    json_object_update_new(
        object,
        json_pack("{so sI sI sI so so so}", "ranks", list_of_ranks(&diff->compared), "compared",
                  (json_int_t)diff->compared_calls, "differences", (json_int_t)diff->differences, "reordered",
                  (json_int_t)diff->reordered_calls, "groups", list_of(diff->stories, convert_story), "added",
                  list_of(diff->additions, convert_addition), "limits",
                  list_of(diff->caveats, convert_caveat)));
    print_json(out, object);
}
