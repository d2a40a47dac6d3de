#include "analyze/diff/timing.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"

#include <string.h>

void timing_init(struct timing *timing)
{
    *timing = (struct timing){.questions = g_array_new(FALSE, FALSE, sizeof(guint))};
}

void timing_clear(struct timing *timing)
{
    g_array_unref(timing->questions);
}

static void forget_questions(struct timing *timing, struct script *script)
{
    for (guint i = 0; i < timing->questions->len; i++) {
        guint index = g_array_index(timing->questions, guint, i);
        g_array_index(script->steps, struct step, index).flags |= STEP_BETWEEN_POLLS;
    }
}

/* Notes which requests have been tested. Returns whether the call names no other. */
static bool track_requests(GHashTable *tested, const struct call *call)
{
    const json_t *array = json_object_get(call_args(call), "array_of_requests");
    bool all_tested = true;
    for (size_t i = 0; i < (array ? json_array_size(array) : 1); i++) {
        uint64_t handle = array ? value_handle(json_array_get(array, i)) : call_handle(call, "request");
        if (handle && call_has_class(call, CLASS_POLL)) {
            table_set(tested, (int64_t)handle, tested);
        } else if (handle && call_has_class(call, CLASS_NONBLOCKING)) {
            g_hash_table_remove(tested, (void *)handle);
        } else if (handle) {
            all_tested &= g_hash_table_contains(tested, (void *)handle);
        }
    }
    return all_tested;
}

/* Whether it waits for what a poll has asked about, and so might have found done. */
static bool waits_after_poll(struct script *script, const struct call *call, bool same_object)
{
    if (call->site->api != API_MPI) {
        return same_object && call_has_class(call, CLASS_SYNC);
    }
    bool completes = call_has_class(call, CLASS_COMPLETE);
    bool is_poll = call_has_class(call, CLASS_POLL);
    bool matters = (completes && is_poll) || (g_hash_table_size(script->tested_requests) > 0 &&
                                              call_has_class(call, CLASS_COMPLETE | CLASS_NONBLOCKING));
    return matters && track_requests(script->tested_requests, call) && completes;
}

static void give_up(struct timing *timing, struct script *script, const struct call *call)
{
    g_hash_table_add(script->given_up, (void *)timing->poll.source->name);
    timing->flags |= STEP_UNORDERED;
    if (call_is_cuda(call) && call->site->name == timing->poll.source->name) {
        timing->flags |= STEP_PICKED;
    }
}

static void track_order(struct timing *timing, const struct call *call, const struct form *form)
{
    timing->choices += form->is_choice || call_has_class(call, CLASS_POLL);
    timing->flags |= form->is_choice ? STEP_UNORDERED : 0U;
    timing->flags |= form->is_batch ? STEP_AFTER_BATCH : 0U;
    if (classes_end_disorder(call->site->classes)) {
        timing->flags = 0;
    }
}

bool timing_see(struct timing *timing, struct script *script, struct walk *walk, struct step *step)
{
    const struct call *call = &walk->call;
    const struct form *form = walk_form(walk);
    bool is_poll = call_has_class(call, CLASS_POLL) || form->is_idle_poll;
    bool is_question = source_only_asks(step->source) && !(step->flags & (STEP_FAILED | STEP_STUCK));
    bool same_object = timing->after_poll &&
                       memcmp(form->handles.used, timing->polled.used, sizeof timing->polled.used) == 0;
    bool polls_again = same_object && call->site->name == timing->poll.source->name;
    if (timing->after_poll && timing->was_idle && !is_question && !polls_again) {
        give_up(timing, script, call);
    }
    track_order(timing, call, form);
    step->choices = timing->choices;
    step->flags |=
        timing->flags | (waits_after_poll(script, call, same_object) && !is_poll ? STEP_AFTER_POLL : 0U);
    if (is_question) {
        step->flags |= timing->after_poll && timing->flags & STEP_UNORDERED ? STEP_AFTER_POLL : 0U;
        g_array_append_vals(timing->questions, &script->steps->len, timing->after_poll);
        return true;
    }
    /* A finished stream says so as often as it is asked; a request does so once. */
    bool repeats = polls_again && timing->poll.hash == step->hash &&
                   !call_has_class(call, CLASS_COMPLETE | CLASS_RECEIVE);
    if (is_poll) {
        forget_questions(timing, script);
        timing->poll = *step;
        timing->polled = form->handles;
        timing->was_idle = form->is_idle_poll;
        script->poll_found[call->site->api == API_MPI] |= !form->is_idle_poll;
    }
    timing->after_poll = is_poll;
    g_array_set_size(timing->questions, 0);
    return !form->is_idle_poll && !form->is_batch && !repeats;
}

const struct step *timing_last_poll(struct timing *timing, struct script *script)
{
    if (!timing->after_poll || !timing->was_idle) {
        return NULL;
    }
    forget_questions(timing, script);
    timing->poll.flags |= STEP_STUCK;
    return &timing->poll;
}
