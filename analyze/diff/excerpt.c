/* Chooses the rows to show, and folds the rest. */
#include "analyze/diff/story.h"

enum {
    CONTEXT_ROWS = 2,
    USUAL_LINES = 40,
    MOST_LINES = 100000,
    LINES_BEFORE_LEAD = 5,
};

/* Rows that make one line. */
struct run {
    guint first;
    guint count;
    enum relation relation;
    bool is_folded;
};

static const struct row *row_at(const GArray *rows, guint index)
{
    return &g_array_index(rows, struct row, index);
}

static bool stands_out(enum relation relation, bool everything)
{
    return relation_counts(relation) ||
           (everything && (relation == RELATION_ADDED || relation == RELATION_VARIED));
}

static bool is_shown(const GArray *rows, guint index, bool everything)
{
    const struct row *row = row_at(rows, index);
    if (row->relation != RELATION_EQUAL) {
        return stands_out(row->relation, everything);
    }
    guint end = MIN(rows->len, index + (everything ? CONTEXT_ROWS : 1) + 1);
    for (guint near = index - MIN(index, CONTEXT_ROWS); near < end; near++) {
        if (row_at(rows, near)->lane == row->lane && stands_out(row_at(rows, near)->relation, everything) &&
            (everything || near + 1 >= index)) {
            return true;
        }
    }
    return false;
}

static enum relation folded_as(enum relation relation)
{
    return relation == RELATION_MOVED || relation == RELATION_VARIED ? RELATION_EQUAL : relation;
}

static bool is_from_one_library(const struct pairing *pairing, const struct row *left,
                                const struct row *right)
{
    enum side side = left->steps[SIDE_A] == NO_STEP ? SIDE_B : SIDE_A;
    const struct step *step = row_step(pairing, right, side);
    return step && step->source->library == row_step(pairing, left, side)->source->library;
}

static struct run run_from(const struct pairing *pairing, const GArray *rows, guint first, bool everything)
{
    const struct row *head = row_at(rows, first);
    struct run run = {first, 1, head->relation, !is_shown(rows, first, everything)};
    if (!run.is_folded) {
        return run;
    }
    run.relation = folded_as(run.relation);
    for (guint next = first + 1; next < rows->len; next++, run.count++) {
        const struct row *row = row_at(rows, next);
        if (row->lane != head->lane || folded_as(row->relation) != run.relation ||
            is_shown(rows, next, everything) ||
            (run.relation == RELATION_ADDED && !is_from_one_library(pairing, head, row))) {
            break;
        }
    }
    run.is_folded = run.count > 1 || head->relation != RELATION_EQUAL;
    return run;
}

static void add_line(struct story *story, const struct pairing *pairing, const struct row *row,
                     struct run run)
{
    const struct lane *lane = &g_array_index(pairing->lanes, struct lane, row->lane);
    struct line line = {.relation = run.relation, .count = run.count, .lane = row->lane};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct step *step = row_step(pairing, row, side);
        line.threads[side] = lane->threads[side];
        if (step && (!run.is_folded || run.relation == RELATION_ADDED)) {
            line.calls[side] = quotations_want(&story->quotations[side], step, false);
        }
    }
    g_array_append_val(story->lines, line);
}

/* A few lines before the lead, in its lane. */
static guint first_row_shown(const struct pairing *pairing, const GArray *rows, guint lead_row)
{
    guint lane_start = lead_row;
    while (lane_start > 0 && row_at(rows, lane_start - 1)->lane == row_at(rows, lead_row)->lane) {
        lane_start--;
    }
    guint starts[LINES_BEFORE_LEAD] = {0};
    guint count = 0;
    for (guint row = lane_start; row < lead_row; row += run_from(pairing, rows, row, false).count) {
        starts[count++ % LINES_BEFORE_LEAD] = row;
    }
    return count > LINES_BEFORE_LEAD ? starts[count % LINES_BEFORE_LEAD] : lane_start;
}

void excerpt_build(struct story *story, const struct pairing *pairing, const GArray *rows, guint lead_row,
                   bool everything)
{
    guint row = everything || lead_row >= rows->len ? 0 : first_row_shown(pairing, rows, lead_row);
    for (guint i = 0; i < row; i++) {
        story->calls_before += row_at(rows, i)->lane == row_at(rows, row)->lane;
    }
    while (row < rows->len && story->lines->len < (everything ? MOST_LINES : USUAL_LINES)) {
        struct run run = run_from(pairing, rows, row, everything);
        add_line(story, pairing, row_at(rows, row), run);
        row += run.count;
    }
}
