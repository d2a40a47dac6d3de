#include "analyze/export/clocks.h"

#include "analyze/base/table.h"

#include <string.h>

/* Both keep a damaged trace from taking for ever or overflowing a sum. */
#define MOST_STEPS (INT64_C(1) << 28)
#define LONGEST_DELAY_NS (INT64_C(1) << 58)

static int64_t flight_ns(const struct arrow *arrow)
{
    return arrow->to.time_ns - arrow->from.time_ns;
}

int64_t clocks_shortfall(const struct arrow *arrow, const int64_t *delays)
{
    return delays[arrow->from.process] - delays[arrow->to.process] - flight_ns(arrow) + 1;
}

/* Of the arrows from one process to another, only the quickest matters. */
static GPtrArray *quickest_arrows(const GArray *arrows)
{
    g_autoptr(GHashTable) places = table_new(NULL); /* a pair of processes -> 1 + its index */
    GPtrArray *quickest = g_ptr_array_new();
    for (guint i = 0; i < arrows->len; i++) {
        struct arrow *arrow = &g_array_index(arrows, struct arrow, i);
        int64_t pair = table_pair(arrow->from.process, arrow->to.process);
        guint place = GPOINTER_TO_UINT(table_get(places, pair));
        if (!place) {
            g_ptr_array_add(quickest, arrow);
            table_set(places, pair, GUINT_TO_POINTER(quickest->len));
        } else if (flight_ns(arrow) < flight_ns(quickest->pdata[place - 1])) {
            quickest->pdata[place - 1] = arrow;
        }
    }
    return quickest;
}

/* Returns whether every arrow went forwards already. */
static bool delay_receivers(const GPtrArray *arrows, int64_t *delays)
{
    bool settled = true;
    for (guint i = 0; i < arrows->len; i++) {
        const struct arrow *arrow = arrows->pdata[i];
        int64_t shortfall = clocks_shortfall(arrow, delays);
        if (shortfall > 0) {
            delays[arrow->to.process] = MIN(delays[arrow->to.process] + shortfall, LONGEST_DELAY_NS);
            settled = false;
        }
    }
    return settled;
}

/* Longest paths, by Bellman and Ford: what has not settled after a round for each process never will. */
int64_t *clocks_align(const GArray *arrows, guint processes)
{
    g_autoptr(GPtrArray) quickest = quickest_arrows(arrows);
    int64_t *delays = g_new0(int64_t, processes);
    for (int64_t round = 0; round < processes && round * quickest->len < MOST_STEPS; round++) {
        if (delay_receivers(quickest, delays)) {
            return delays;
        }
    }
    return memset(delays, 0, processes * sizeof *delays);
}
