#include "analyze/diff/passes.h"

/* The driver calls that a runtime makes whatever its version, because the program asked for them. */
static bool is_runtimes_job(const struct step *step)
{
    return call_class_is_progress(step->source->classes & ~(uint32_t)CLASS_LIFECYCLE) ||
           step->source->classes & (CLASS_PEER | CLASS_IPC | CLASS_POLL) || step->flags & STEP_STUCK;
}

static bool is_compared(const struct pairing *pairing, const struct step *step)
{
    const struct source *source = step->source;
    bool has_failed = step->flags & STEP_FAILED && !source_only_asks(source);
    if ((source->is_helper && !has_failed) || step->flags & STEP_BETWEEN_POLLS) {
        return false;
    }
    if (pairing->at_driver_level) {
        return source->api != API_RUNTIME && !(source->api == API_DRIVER && source_only_asks(source));
    }
    /* A static runtime starts up before CUPTI can name the call; a shared one does so inside it. */
    return !source->is_inner &&
           (source->origin != ORIGIN_UNSEEN_RUNTIME || has_failed || is_runtimes_job(step));
}

static bool is_timed(const struct pairing *pairing, const struct step *step)
{
    const struct source *source = step->source;
    for (enum side side = SIDE_A; side < SIDES && !(step->flags & (STEP_FAILED | STEP_STUCK)); side++) {
        const struct script *script = pairing->scripts[side];
        if (source->classes & CLASS_POLL
                ? g_hash_table_contains(script->given_up, source->name)
                : step->flags & STEP_AFTER_POLL &&
                      (source_only_asks(source) || script->poll_found[source->api == API_MPI])) {
            return true;
        }
    }
    return false;
}

enum role pairing_role(const struct pairing *pairing, enum side side, const struct step *step)
{
    const struct source *source = step->source;
    if (!is_compared(pairing, step)) {
        return ROLE_NONE;
    }
    bool is_gpu_call = source->api == API_DRIVER || source->api == API_RUNTIME;
    bool is_runtimes_own = pairing->at_driver_level
                               ? is_gpu_call && !is_runtimes_job(step) && !(step->flags & STEP_FAILED)
                               : source->origin == ORIGIN_UNSEEN_RUNTIME;
    const char *other_build =
        facts_library_build(&pairing->scripts[other_side(side)]->facts, source->library);
    /* The kernels that one build of a library launches follow from what the program asks of it. */
    bool is_ordered = source->classes & CLASS_LAUNCH && other_build && other_build == source->build_id;
    if ((source->origin == ORIGIN_LIBRARY && !is_ordered) || is_runtimes_own) {
        return ROLE_LIBRARY;
    }
    if (is_timed(pairing, step)) {
        return ROLE_TIMED;
    }
    /* Whoever makes it, a message or a collective is one that other ranks see. */
    bool is_foreign = source->library && (is_gpu_call || source_only_asks(source)) && !other_build;
    return is_foreign ? ROLE_FOREIGN : ROLE_OWN;
}

static bool has_gap(const struct pairing *pairing, enum side side)
{
    return pairing->scripts[side]->process.gap_end_ns != 0;
}

static bool has_exited(const struct pairing *pairing, enum side side)
{
    return pairing->scripts[side]->process.exit_ns != 0;
}

bool pairing_stops_short(const struct pairing *pairing, enum side side)
{
    int code = pairing->scripts[side]->process.exit_code;
    return !has_exited(pairing, side) || (code && !pairing->scripts[other_side(side)]->process.exit_code);
}

/* A thread's steps up to the first that was dropped. */
static struct stretch head_of(const struct pairing *pairing, const struct lane *lane, enum side side)
{
    struct stretch head = {(const void *)lane->steps[side]->data, lane->steps[side]->len,
                           has_gap(pairing, side) || pairing_stops_short(pairing, side)};
    while (has_gap(pairing, side) && head.length > 0 &&
           pairing_step(pairing, side, head.steps[head.length - 1])->start_ns >=
               pairing->scripts[side]->process.gap_start_ns) {
        head.length--;
    }
    return head;
}

static void run_later_passes(struct pairing *pairing, const struct stretch stretches[SIDES])
{
    for (enum pass pass = PASS_OWN_BY_NAME; pass <= PASS_ANY_BY_NAME; pass++) {
        pass_run(pairing, stretches, pass);
    }
    pass_mark_beyond(pairing, stretches);
}

/* Backwards from the end, the steps that the heads have left and that no dropped call comes after. */
static struct stretch tail_of(struct pairing *pairing, const struct lane *lane, enum side side, GArray *steps)
{
    for (guint i = lane->steps[side]->len; i > 0; i--) {
        uint32_t step = g_array_index(lane->steps[side], uint32_t, i - 1);
        if (pairing->marks[side][step].fate != FATE_BEYOND ||
            pairing_step(pairing, side, step)->start_ns <= pairing->scripts[side]->process.gap_end_ns) {
            break;
        }
        pairing->marks[side][step].fate = FATE_ALONE;
        g_array_append_val(steps, step);
    }
    return (struct stretch){(const void *)steps->data, steps->len, true};
}

/* Across dropped calls, the exit is the only point that two runs are known to share. */
static void pair_tails(struct pairing *pairing, const struct lane *lane)
{
    g_autoptr(GArray) a = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) b = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct stretch tails[SIDES] = {tail_of(pairing, lane, SIDE_A, a), tail_of(pairing, lane, SIDE_B, b)};
    pass_run(pairing, tails, PASS_OWN_EQUAL);
    moves_find_unordered(pairing, lane);
    run_later_passes(pairing, tails);
}

static void finish_lane(struct pairing *pairing, const struct lane *lane)
{
    struct stretch heads[SIDES] = {head_of(pairing, lane, SIDE_A), head_of(pairing, lane, SIDE_B)};
    run_later_passes(pairing, heads);
    if ((has_gap(pairing, SIDE_A) || has_gap(pairing, SIDE_B)) && has_exited(pairing, SIDE_A) &&
        has_exited(pairing, SIDE_B)) {
        pair_tails(pairing, lane);
    }
}

static void start_lane(struct pairing *pairing, const struct lane *lane)
{
    struct stretch heads[SIDES] = {head_of(pairing, lane, SIDE_A), head_of(pairing, lane, SIDE_B)};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        for (size_t i = heads[side].length; i < lane->steps[side]->len; i++) {
            pairing->marks[side][g_array_index(lane->steps[side], uint32_t, i)].fate = FATE_BEYOND;
        }
    }
    /* Where each round of a loop has its own order, the fewest edits may come from pairing different rounds.
     */
    if (pairing_has_disorder(pairing) && !heads[SIDE_A].is_open && !heads[SIDE_B].is_open) {
        pass_run(pairing, heads, PASS_OWN_NUMBERED);
    }
    pass_run(pairing, heads, PASS_OWN_EQUAL);
    moves_find_unordered(pairing, lane);
}

void pairing_build(struct pairing *pairing, const struct script *a, const struct script *b)
{
    *pairing = (struct pairing){
        .scripts = {a, b},
        .lanes = g_array_new(FALSE, FALSE, sizeof(struct lane)),
        .at_driver_level = a->lacks_runtime || b->lacks_runtime,
    };
    for (enum side side = SIDE_A; side < SIDES; side++) {
        guint count = pairing->scripts[side]->steps->len;
        pairing->marks[side] = g_new0(struct mark, count);
        for (guint i = 0; i < count; i++) {
            pairing->marks[side][i].role =
                (uint8_t)pairing_role(pairing, side, pairing_step(pairing, side, i));
        }
    }
    lanes_build(pairing);
    for (guint i = 0; i < pairing->lanes->len; i++) {
        start_lane(pairing, &g_array_index(pairing->lanes, struct lane, i));
    }
    if (pairing->lanes->len > 1) {
        moves_find_across_threads(pairing);
    }
    for (guint i = 0; i < pairing->lanes->len; i++) {
        finish_lane(pairing, &g_array_index(pairing->lanes, struct lane, i));
    }
    moves_find_in_libraries(pairing);
    uses_compare(pairing);
}

void pairing_clear(struct pairing *pairing)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        for (guint i = 0; i < pairing->lanes->len; i++) {
            g_array_unref(g_array_index(pairing->lanes, struct lane, i).steps[side]);
        }
        g_free(pairing->marks[side]);
    }
    g_array_unref(pairing->lanes);
}
