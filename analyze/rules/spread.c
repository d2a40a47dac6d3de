#include "analyze/rules/spread.h"

struct line {
    struct place place;
    struct ranks ranks;
};

static guint line_count(const struct spread *spread)
{
    return spread->lines ? spread->lines->len : 0;
}

static struct line *line_at(const struct spread *spread, guint index)
{
    return &g_array_index(spread->lines, struct line, index);
}

static struct ranks *claim_ranks(struct spread *spread, const struct place *place)
{
    if (!spread->lines) {
        spread->lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    }
    for (guint i = 0; i < line_count(spread); i++) {
        if (places_share_line(&line_at(spread, i)->place, place)) {
            return &line_at(spread, i)->ranks;
        }
    }
    g_array_append_vals(spread->lines, &(struct line){.place = *place}, 1);
    return &line_at(spread, line_count(spread) - 1)->ranks;
}

void spread_add(struct spread *spread, const struct place *place, int rank)
{
    ranks_add(claim_ranks(spread, place), rank);
}

void spread_add_all(struct spread *spread, const struct spread *other)
{
    for (guint i = 0; i < line_count(other); i++) {
        ranks_add_all(claim_ranks(spread, &line_at(other, i)->place), &line_at(other, i)->ranks);
    }
}

void spread_clear(struct spread *spread)
{
    for (guint i = 0; i < line_count(spread); i++) {
        ranks_clear(&line_at(spread, i)->ranks);
    }
    g_clear_pointer(&spread->lines, g_array_unref);
}

bool spread_meets_at(const struct spread *spread, const struct place *place)
{
    struct ranks all = {0};
    int64_t there = 0;
    for (guint i = 0; i < line_count(spread); i++) {
        const struct line *line = line_at(spread, i);
        ranks_add_all(&all, &line->ranks);
        there += places_share_line(&line->place, place) ? ranks_count(&line->ranks) : 0;
    }
    bool meets = there == ranks_count(&all);
    ranks_clear(&all);
    return meets;
}
