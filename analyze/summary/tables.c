/* The tables and sentences that the terminal and the HTML report share. */
#include "analyze/base/duration.h"
#include "analyze/base/text.h"
#include "analyze/summary/grid.h"
#include "analyze/summary/print.h"
#include "analyze/symbols/frame_text.h"

#include <inttypes.h>
#include <string.h>

char *summary_ranks(const struct ranks *ranks)
{
    g_autofree char *text = ranks_describe(ranks);
    return g_strdup(strchr(text, ' ') + 1);
}

char *summary_bytes(int64_t bytes)
{
    static const char units[] = "KMGTPE";
    double amount = (double)bytes / 1024;
    const char *unit = units;
    for (; amount >= 1024; unit++) {
        amount /= 1024;
    }
    return bytes < 1024 ? g_strdup_printf("%" PRId64 " B", bytes)
                        : g_strdup_printf("%.1f %ciB", amount, *unit);
}

struct summary_table summary_traffic(const struct summary *summary)
{
    const GPtrArray *rows = summary->traffic.all;
    GPtrArray *grid =
        grid_new((const char *const[]){"OPERATION", "FROM", "TO", "CALLS", "BYTES", "TIME", NULL});
    for (guint i = 0; i < rows->len; i++) {
        const struct traffic *row = rows->pdata[i];
        grid_add_row(grid);
        grid_add(grid, "%s", row->operation);
        grid_add(grid, "%s", row->from ? row->from : "-");
        grid_add(grid, "%s", row->to ? row->to : "-");
        grid_add(grid, "%" PRId64, row->calls);
        grid_take(grid, summary_bytes(row->bytes));
        grid_take(grid, duration_describe(row->time_ns));
    }
    return (struct summary_table){"Traffic by kind of buffer, with the time inside the calls", grid,
                                  "lllrrr"};
}

/* A path would not fit beside the other columns. */
static char *describe_place(const struct summary_printer *printer, const struct place *place)
{
    return printer->everything ? frame_describe(&place->frame) : frame_short_position(&place->frame);
}

struct summary_table summary_sites(const struct summary_printer *printer, const struct summary *summary)
{
    const GPtrArray *rows = summary->sites.all;
    GPtrArray *grid = grid_new((const char *const[]){"TIME", "CALLS", "FUNCTION", "RANKS", "AT", NULL});
    for (guint i = 0; i < rows->len; i++) {
        const struct busy_site *row = rows->pdata[i];
        grid_add_row(grid);
        grid_take(grid, duration_describe(row->time_ns));
        grid_add(grid, "%" PRId64, row->calls);
        grid_add(grid, "%s", row->name);
        grid_take(grid, summary_ranks(&row->ranks));
        grid_take(grid, describe_place(printer, &row->place));
    }
    return (struct summary_table){"Busiest sites, over all their ranks", grid, "rr"};
}

/* The threads that have one position and device on several ranks, added up. */
struct thread_group {
    struct thread_use total;
    struct ranks ranks;
};

static void free_group(void *group)
{
    ranks_clear(&((struct thread_group *)group)->ranks);
    g_free(group);
}

static void join_group(struct rows *groups, const struct thread_use *use, bool apart)
{
    g_autofree char *where = place_key(&use->first_allocation);
    struct thread_group *group =
        rows_claim(groups, sizeof *group, "%p %d %d %s", apart ? (const void *)use : NULL, use->position,
                   use->device, where);
    ranks_add(&group->ranks, use->process->rank);
    if (!group->total.process) {
        group->total = *use;
        return;
    }
    total_add(&group->total.calls, use->calls);
    total_add(&group->total.foreign_calls, use->foreign_calls);
    total_add(&group->total.allocations, use->allocations);
    total_add(&group->total.bytes, use->bytes);
    total_add(&group->total.unfreed, use->unfreed);
}

static void add_thread(const struct summary_printer *printer, GPtrArray *grid,
                       const struct thread_group *group)
{
    const struct thread_use *use = &group->total;
    g_autofree char *name = use->position ? g_strdup_printf("#%d", use->position) : g_strdup("main");
    grid_add_row(grid);
    grid_take(grid, summary_ranks(&group->ranks));
    grid_take(grid,
              printer->everything ? g_strdup_printf("%s (%" PRId64 ")", name, use->thread) : g_strdup(name));
    grid_add(grid, "%d", use->device);
    grid_add(grid, "%" PRId64, use->calls);
    grid_add(grid, "%" PRId64, use->foreign_calls);
    grid_add(grid, "%" PRId64, use->allocations);
    grid_take(grid, summary_bytes(use->bytes));
    grid_add(grid, "%" PRId64, use->unfreed);
    grid_take(grid, use->allocations ? describe_place(printer, &use->first_allocation) : g_strdup("-"));
}

struct summary_table summary_threads(const struct summary_printer *printer, const struct summary *summary)
{
    const GPtrArray *uses = summary->threads;
    struct rows groups = rows_new(free_group);
    for (guint i = 0; i < uses->len; i++) {
        join_group(&groups, uses->pdata[i], printer->everything);
    }
    GPtrArray *grid = grid_new((const char *const[]){"RANKS", "THREAD", "DEVICE", "WORK", "FOREIGN",
                                                     "ALLOCATIONS", "BYTES", "UNFREED", "FIRST AT", NULL});
    for (guint i = 0; i < groups.all->len; i++) {
        add_thread(printer, grid, groups.all->pdata[i]);
    }
    rows_clear(&groups);
    return (struct summary_table){"Threads; foreign work touches only the memory of other GPUs", grid,
                                  "llrrrrrr"};
}

char *summary_describe_gap(const struct gap *gap)
{
    g_autofree char *who = ranks_describe(&gap->ranks);
    g_autofree char *amount = gap->count ? g_strdup_printf("%" PRId64 " ", gap->count) : g_strdup("");
    return g_strdup_printf("%s: %s%s", who, amount, gap->text);
}

char *summary_describe_job(const struct summary *summary)
{
    guint processes = summary->placements->len;
    guint nodes = summary->nodes.all->len;
    return g_strdup_printf("%s%s%s%" PRId64 " call%s of %u process%s on %u node%s",
                           summary->job ? "Job " : "", summary->job ? summary->job : "",
                           summary->job ? ": " : "", summary->call_count, plural(summary->call_count),
                           processes, processes == 1 ? "" : "es", nodes, plural(nodes));
}
