/* Finds the divergence that matters among the rows of one rank. */
#include "analyze/diff/story.h"

#include "include/hash.h"

#include <string.h>

enum {
    SWAP_REACH = 32
};

/* How likely a difference is to be a cause rather than an effect. */
enum weight {
    WEIGHT_NONE,
    WEIGHT_QUESTION, /* only one side asks it */
    WEIGHT_WAIT,     /* which may be for another thread */
    WEIGHT_FULL,
};

struct outline {
    struct story *story;
    const struct pairing *pairing;
    const GArray *rows;
};

static const struct row *row_at(const struct outline *outline, guint index)
{
    return &g_array_index(outline->rows, struct row, index);
}

static uint32_t trouble_on(const struct outline *outline, const struct row *row, enum side side)
{
    const struct step *step = row_step(outline->pairing, row, side);
    return step ? step->flags & (STEP_FAILED | STEP_STUCK) : 0;
}

static enum weight weigh_failure(const struct outline *outline, const struct row *row)
{
    uint32_t trouble = trouble_on(outline, row, SIDE_A) ^ trouble_on(outline, row, SIDE_B);
    if (!relation_counts(row->relation) || !trouble) {
        return WEIGHT_NONE;
    }
    return trouble & STEP_FAILED ? WEIGHT_FULL : WEIGHT_WAIT;
}

static enum weight weigh(const struct outline *outline, const struct row *row)
{
    if (!relation_counts(row->relation) || weigh_failure(outline, row)) {
        return weigh_failure(outline, row);
    }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct step *step = row_step(outline->pairing, row, side);
        if (row->relation == RELATION_CHANGED || (step && !source_only_asks(step->source))) {
            return WEIGHT_FULL;
        }
    }
    return WEIGHT_QUESTION;
}

/* Where B has no call, that of its latest. The two runs need not keep the same pace. */
static int64_t time_of(const struct outline *outline, guint index)
{
    const struct row *row = row_at(outline, index);
    for (guint i = index + 1; i > 0 && row_at(outline, i - 1)->lane == row->lane; i--) {
        const struct step *step = row_step(outline->pairing, row_at(outline, i - 1), SIDE_B);
        if (step) {
            return step->start_ns;
        }
    }
    const struct script *const *scripts = outline->pairing->scripts;
    return row_step(outline->pairing, row, SIDE_A)->start_ns - scripts[SIDE_A]->process.start_ns +
           scripts[SIDE_B]->process.start_ns;
}

/* The first of the weightiest rows in each lane, and of those the earliest. Past the end if there is none. */
static guint find_lead(const struct outline *outline,
                       enum weight (*weigh_row)(const struct outline *outline, const struct row *row))
{
    guint lead = outline->rows->len;
    enum weight highest = WEIGHT_NONE;
    int64_t earliest = 0;
    uint32_t lane = 0;
    for (guint i = 0; i < outline->rows->len; i++) {
        const struct row *row = row_at(outline, i);
        enum weight weight = weigh_row(outline, row);
        if (weight > highest || (weight && weight == highest && row->lane != lane)) {
            int64_t time = time_of(outline, i);
            if (weight > highest || time < earliest) {
                lead = i;
                earliest = time;
            }
            highest = weight;
            lane = row->lane;
        }
    }
    return lead;
}

/* If a side makes the other's call of this row soon after: the call that it makes first. Otherwise null. */
static const struct step *made_first(const struct outline *outline, guint index, enum side side)
{
    const struct row *row = row_at(outline, index);
    const struct step *missed = row_step(outline->pairing, row, other_side(side));
    const struct step *first = NULL;
    guint end = MIN(outline->rows->len, index + SWAP_REACH);
    for (guint i = index; missed && i < end && row_at(outline, i)->lane == row->lane; i++) {
        const struct step *step = row_step(outline->pairing, row_at(outline, i), side);
        if (step && step->hash == missed->hash && relation_counts(row_at(outline, i)->relation)) {
            return first;
        }
        first = first || row_at(outline, i)->relation == RELATION_ADDED ? first : step;
    }
    return NULL;
}

static void start_divergence(const struct outline *outline, struct divergence *divergence, guint index)
{
    const struct row *row = row_at(outline, index);
    divergence->time_ns = time_of(outline, index);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct step *first =
            row->relation == RELATION_CHANGED ? NULL : made_first(outline, index, side);
        const struct step *step = row->steps[side] == NO_STEP ? first : row_step(outline->pairing, row, side);
        divergence->is_swap |= first != NULL;
        divergence->calls[side] =
            step ? quotations_want(&outline->story->quotations[side], step, true) : NULL;
    }
    divergence->kind = row->relation == RELATION_CHANGED                        ? DIVERGENCE_RESULT
                       : divergence->calls[SIDE_A] && divergence->calls[SIDE_B] ? DIVERGENCE_OTHER_CALL
                                                                                : DIVERGENCE_ONE_SIDED;
    for (enum sort sort = 0; row->relation == RELATION_CHANGED && sort < SORTS; sort++) {
        divergence->differs_in_object[sort] = row_differs_in_object(outline->pairing, row, sort);
    }
}

static void count_differences(const struct outline *outline)
{
    struct story *story = outline->story;
    for (guint i = 0; i < outline->rows->len; i++) {
        const struct row *row = row_at(outline, i);
        story->differences += relation_counts(row->relation);
        for (enum side side = SIDE_A; side < SIDES && relation_counts(row->relation); side++) {
            const struct step *step = row_step(outline->pairing, row, side);
            story->plot = hash_word(story->plot, step ? (uintptr_t)step->source->name : 0);
            story->plot = hash_word(story->plot, trouble_on(outline, row, side));
        }
    }
}

struct story *story_outline(const struct pairing *pairing, const GArray *rows, bool everything)
{
    struct story *story = g_new0(struct story, 1);
    story->lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    story->has_threads = pairing->lanes->len > 1;
    for (enum side side = SIDE_A; side < SIDES; side++) {
        story->shown_ranks[side] = pairing->scripts[side]->process.rank;
        quotations_init(&story->quotations[side]);
        if (pairing->scripts[side]->crash && !pairing->scripts[other_side(side)]->crash) {
            story->crash = pairing->scripts[side]->crash;
            story->crashed = side;
        }
    }
    struct outline outline = {story, pairing, rows};
    count_differences(&outline);
    guint lead = find_lead(&outline, weigh);
    guint failure = find_lead(&outline, weigh_failure);
    enum weight weight = lead < rows->len ? weigh(&outline, row_at(&outline, lead)) : WEIGHT_NONE;
    if (weight <= WEIGHT_QUESTION) {
        story_find_unlisted_divergence(story, pairing, rows);
    }
    if (weight && !story->first.kind) {
        start_divergence(&outline, &story->first, lead);
        story->only_asks = weight == WEIGHT_QUESTION;
    }
    if (failure != lead && failure < rows->len) {
        start_divergence(&outline, &story->failure, failure);
    }
    if (lead < rows->len || everything) {
        excerpt_build(story, pairing, rows, lead, everything);
    }
    return story;
}

static uint64_t add_to_plot(uint64_t plot, const struct divergence *divergence)
{
    plot = hash_word(plot, divergence->kind ? g_str_hash(divergence->message) : 0);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct quotation *call = divergence->calls[side];
        plot = hash_word(plot,
                         call ? hash_word((uintptr_t)call->place.frame.module, call->place.frame.offset) : 0);
    }
    return plot;
}

void story_finish(struct story *story)
{
    divergence_explain(&story->first);
    divergence_explain(&story->failure);
    if (story->crash && story->first.kind && !strstr(story->first.message, story->crash)) {
        g_autofree char *before = story->first.message;
        story->first.message =
            g_strdup_printf("%s; %s then %s", before, side_name(story->crashed), story->crash);
    }
    story->plot = add_to_plot(add_to_plot(story->plot, &story->first), &story->failure);
}

void story_free(void *data)
{
    struct story *story = data;
    divergence_clear(&story->first);
    divergence_clear(&story->failure);
    quotations_clear(&story->quotations[SIDE_A]);
    quotations_clear(&story->quotations[SIDE_B]);
    g_array_unref(story->lines);
    ranks_clear(&story->ranks);
    g_free(story);
}
