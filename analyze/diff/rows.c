#include "analyze/diff/rows.h"

#include "analyze/base/duration.h"

const struct step *row_step(const struct pairing *pairing, const struct row *row, enum side side)
{
    return row->steps[side] == NO_STEP ? NULL : pairing_step(pairing, side, row->steps[side]);
}

bool row_differs_in_object(const struct pairing *pairing, const struct row *row, enum sort sort)
{
    return pairing->marks[SIDE_A][row->steps[SIDE_A]].other_objects >> sort & 1;
}

static bool is_alike(const struct pairing *pairing, const struct row *row)
{
    const struct step *a = row_step(pairing, row, SIDE_A);
    const struct step *b = row_step(pairing, row, SIDE_B);
    return a->hash == b->hash && !pairing->marks[SIDE_A][row->steps[SIDE_A]].other_objects &&
           (a->kernel_pointers == b->kernel_pointers || !a->kernel_pointers || !b->kernel_pointers);
}

/* A process may well exit while one of its threads waits for something. */
static bool was_cut_off(const struct pairing *pairing, enum side side, const struct step *step)
{
    return step->flags & STEP_STUCK && !step->source->is_helper && !pairing->scripts[side]->process.exit_ns;
}

/* Two healthy runs that are killed at a time limit stop in different calls. */
static bool was_just_begun(const struct pairing *pairing, const struct row *row, enum side side)
{
    const struct script *script = pairing->scripts[side];
    const struct step *step = row_step(pairing, row, side);
    return was_cut_off(pairing, side, step) && !script->crash &&
           !(row_step(pairing, row, other_side(side))->flags & (STEP_STUCK | STEP_FAILED)) &&
           !pairing->scripts[other_side(side)]->process.exit_ns &&
           script->process.last_ns - step->start_ns < MAX(SECOND_NS, script->longest_ns);
}

/* A full journal keeps each site's first failure, so one that a finished run lacks never happened. */
static bool fails_only_there(const struct pairing *pairing, enum side side, uint32_t index)
{
    const struct step *step = pairing_step(pairing, side, index);
    return step->flags & STEP_FAILED && pairing->marks[side][index].role == ROLE_OWN &&
           !g_hash_table_contains(pairing->scripts[other_side(side)]->failing, step->source->name);
}

/* What one build of a library does for the program follows from what the program asks. */
static bool library_change_counts(const struct pairing *pairing, const struct step *a, const struct step *b)
{
    if (was_cut_off(pairing, SIDE_A, a) || was_cut_off(pairing, SIDE_B, b)) {
        return true;
    }
    if (source_only_asks(a->source)) {
        return false;
    }
    return (a->flags ^ b->flags) & STEP_FAILED ||
           (a->source->build_id && a->source->build_id == b->source->build_id && !a->source->is_helper &&
            call_class_is_progress(a->source->classes));
}

static enum relation relate_pair(const struct pairing *pairing, const struct row *row)
{
    if (is_alike(pairing, row)) {
        return RELATION_EQUAL;
    }
    enum role a = pairing->marks[SIDE_A][row->steps[SIDE_A]].role;
    enum role b = pairing->marks[SIDE_B][row->steps[SIDE_B]].role;
    if (was_just_begun(pairing, row, SIDE_A) || was_just_begun(pairing, row, SIDE_B)) {
        return RELATION_BEYOND;
    }
    if (a == ROLE_TIMED && b == ROLE_TIMED) {
        return RELATION_MOVED;
    }
    bool counts =
        a == ROLE_OWN || b == ROLE_OWN || (a == ROLE_FOREIGN && b == ROLE_FOREIGN) ||
        library_change_counts(pairing, row_step(pairing, row, SIDE_A), row_step(pairing, row, SIDE_B));
    return counts ? RELATION_CHANGED : RELATION_VARIED;
}

static enum relation relate_one(const struct pairing *pairing, enum side side, uint32_t step)
{
    struct mark mark = pairing->marks[side][step];
    if (mark.fate == FATE_PAIRED) {
        return RELATION_EQUAL;
    }
    if ((was_cut_off(pairing, side, pairing_step(pairing, side, step)) ||
         fails_only_there(pairing, side, step)) &&
        pairing->scripts[other_side(side)]->process.exit_ns) {
        return RELATION_ONLY;
    }
    if (mark.fate != FATE_ALONE) {
        return mark.fate == FATE_MOVED ? RELATION_MOVED : RELATION_BEYOND;
    }
    return mark.role == ROLE_OWN ? RELATION_ONLY : mark.role == ROLE_TIMED ? RELATION_MOVED : RELATION_ADDED;
}

/* Takes the next step of one side or of both. */
static struct row next_row(const struct pairing *pairing, const struct lane *lane, const guint taken[SIDES])
{
    struct row row = {.steps = {NO_STEP, NO_STEP}};
    enum relation relations[SIDES] = {RELATION_EQUAL, RELATION_EQUAL};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (taken[side] < lane->steps[side]->len) {
            row.steps[side] = g_array_index(lane->steps[side], uint32_t, taken[side]);
            relations[side] = relate_one(pairing, side, row.steps[side]);
        }
    }
    if (relations[SIDE_A] == relations[SIDE_B] && relations[SIDE_A] != RELATION_ADDED) {
        row.relation = relations[SIDE_A] == RELATION_EQUAL  ? relate_pair(pairing, &row)
                       : relations[SIDE_A] == RELATION_ONLY ? RELATION_REPLACED
                                                            : relations[SIDE_A];
        return row;
    }
    bool a_waits = relations[SIDE_A] == RELATION_EQUAL ||
                   (relations[SIDE_A] == RELATION_ONLY && relations[SIDE_B] != RELATION_EQUAL);
    row.relation = relations[a_waits ? SIDE_B : SIDE_A];
    row.steps[a_waits ? SIDE_A : SIDE_B] = NO_STEP;
    return row;
}

GArray *rows_build(const struct pairing *pairing)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (guint i = 0; i < pairing->lanes->len; i++) {
        const struct lane *lane = &g_array_index(pairing->lanes, struct lane, i);
        guint taken[SIDES] = {0};
        while (taken[SIDE_A] < lane->steps[SIDE_A]->len || taken[SIDE_B] < lane->steps[SIDE_B]->len) {
            struct row row = next_row(pairing, lane, taken);
            row.lane = i;
            taken[SIDE_A] += row.steps[SIDE_A] != NO_STEP;
            taken[SIDE_B] += row.steps[SIDE_B] != NO_STEP;
            g_array_append_val(rows, row);
        }
    }
    return rows;
}
