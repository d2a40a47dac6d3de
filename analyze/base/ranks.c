#include "analyze/base/ranks.h"

#include <limits.h>
#include <stdint.h>

enum {
    RANGES_DESCRIBED = 12
};

guint ranks_range_count(const struct ranks *ranks)
{
    return ranks->ranges ? ranks->ranges->len : 0;
}

struct rank_range ranks_range(const struct ranks *ranks, guint index)
{
    return g_array_index(ranks->ranges, struct rank_range, index);
}

static void ranks_add_range(struct ranks *ranks, int first, int last)
{
    if (!ranks->ranges) {
        ranks->ranges = g_array_new(FALSE, FALSE, sizeof(struct rank_range));
    }
    /* From the end, because ranks nearly always arrive in order. */
    guint index = ranks->ranges->len;
    for (; index > 0 && (int64_t)ranks_range(ranks, index - 1).last + 1 >= first; index--) {
        struct rank_range old = ranks_range(ranks, index - 1);
        if (old.first <= (int64_t)last + 1) {
            first = MIN(first, old.first);
            last = MAX(last, old.last);
            g_array_remove_index(ranks->ranges, index - 1);
        }
    }
    struct rank_range range = {first, last};
    g_array_insert_val(ranks->ranges, index, range);
}

void ranks_add(struct ranks *ranks, int rank)
{
    ranks_add_range(ranks, rank, rank);
}

void ranks_add_all(struct ranks *ranks, const struct ranks *others)
{
    for (guint i = 0; i < ranks_range_count(others); i++) {
        ranks_add_range(ranks, ranks_range(others, i).first, ranks_range(others, i).last);
    }
}

void ranks_clear(struct ranks *ranks)
{
    if (ranks->ranges) {
        g_array_unref(ranks->ranges);
        ranks->ranges = NULL;
    }
}

bool ranks_contain(const struct ranks *ranks, int rank)
{
    for (guint i = 0; i < ranks_range_count(ranks); i++) {
        if (rank <= ranks_range(ranks, i).last) {
            return rank >= ranks_range(ranks, i).first;
        }
    }
    return false;
}

struct ranks ranks_missing(const struct ranks *ranks, int size)
{
    struct ranks missing = {0};
    int64_t next = 0;
    for (guint i = 0; i < ranks_range_count(ranks) && next < size; i++) {
        struct rank_range range = ranks_range(ranks, i);
        if (range.first > next) {
            ranks_add_range(&missing, (int)next, MIN(range.first, size) - 1);
        }
        next = MAX(next, (int64_t)range.last + 1);
    }
    if (next < size) {
        ranks_add_range(&missing, (int)next, size - 1);
    }
    return missing;
}

static bool parse_range(struct ranks *ranks, const char *text)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    guint64 first = 0;
    guint64 last = 0;
    if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, INT_MAX, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, first, INT_MAX, &last, NULL)) {
        return false;
    }
    ranks_add_range(ranks, (int)first, (int)last);
    return true;
}

bool ranks_parse(struct ranks *ranks, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        if (!parse_range(ranks, *item)) {
            return false;
        }
    }
    return items[0] != NULL;
}

char *ranks_describe(const struct ranks *ranks)
{
    guint count = ranks_range_count(ranks);
    bool single = count == 1 && ranks_range(ranks, 0).first == ranks_range(ranks, 0).last;
    GString *text = g_string_new(single ? "rank " : "ranks ");
    int64_t left_out = 0;
    for (guint i = 0; i < count; i++) {
        struct rank_range range = ranks_range(ranks, i);
        if (i >= RANGES_DESCRIBED) {
            left_out += (int64_t)range.last - range.first + 1;
            continue;
        }
        g_string_append_printf(text, "%s%d", i ? "," : "", range.first);
        if (range.last != range.first) {
            g_string_append_printf(text, "-%d", range.last);
        }
    }
    if (left_out) {
        g_string_append_printf(text, " and %" G_GINT64_FORMAT " more", left_out);
    }
    return g_string_free(text, FALSE);
}

int64_t ranks_count(const struct ranks *ranks)
{
    int64_t count = 0;
    for (guint i = 0; i < ranks_range_count(ranks); i++) {
        count += (int64_t)ranks_range(ranks, i).last - ranks_range(ranks, i).first + 1;
    }
    return count;
}
