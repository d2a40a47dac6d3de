#include "analyze/base/text.h"
#include "analyze/summary/grid.h"
#include "analyze/summary/print.h"

#include <inttypes.h>

enum {
    GPUS_LISTED = 8
};

struct census {
    int seen;
    int used;
    int64_t fewest; /* processes on a GPU that is used */
    int64_t most;
};

static struct census take_census(const struct summary *summary)
{
    struct census census = {.fewest = INT64_MAX};
    for (guint i = 0; i < summary->nodes.all->len; i++) {
        const GPtrArray *gpus = ((const struct host_node *)summary->nodes.all->pdata[i])->gpus.all;
        for (guint j = 0; j < gpus->len; j++) {
            int64_t users = ((const struct node_gpu *)gpus->pdata[j])->processes;
            census.seen++;
            census.used += users > 0;
            census.fewest = users > 0 ? MIN(census.fewest, users) : census.fewest;
            census.most = MAX(census.most, users);
        }
    }
    return census;
}

static void add_gpu(GPtrArray *grid, const struct host_node *node, guint index)
{
    const struct node_gpu *gpu = node->gpus.all->pdata[index];
    grid_add_row(grid);
    grid_take(grid, gpu->processes ? summary_ranks(&gpu->ranks) : g_strdup("idle"));
    grid_add(grid, "%s", node->host);
    grid_add(grid, "G%u", index);
    grid_take(grid, summary_ranks(&gpu->ordinals));
    grid_add(grid, "%s", gpu->gpu.pci);
    grid_add(grid, "%s", gpu->gpu.uuid);
}

char *summary_describe_gpu_use(const struct summary *summary)
{
    struct census census = take_census(summary);
    if (census.used == 0) {
        return g_strdup("No rank used a GPU");
    }
    g_autofree char *fewest =
        census.fewest < census.most ? g_strdup_printf("%" PRId64 " to ", census.fewest) : g_strdup("");
    return g_strdup_printf("%d of %d visible GPU%s in use, by %s%" PRId64 " process%s each", census.used,
                           census.seen, plural(census.seen), fewest, census.most,
                           census.most == 1 ? "" : "es");
}

void summary_print_gpus(const struct summary_printer *printer, const struct summary *summary)
{
    g_autofree char *use = summary_describe_gpu_use(summary);
    GPtrArray *grid = grid_new((const char *const[]){"RANKS", "NODE", "GPU", "DEVICE", "PCI", "UUID", NULL});
    for (guint i = 0; i < summary->nodes.all->len; i++) {
        const struct host_node *node = summary->nodes.all->pdata[i];
        for (guint index = 0; index < node->gpus.all->len; index++) {
            add_gpu(grid, node, index);
        }
        if (ranks_range_count(&node->without_gpu) > 0) {
            grid_add_row(grid);
            grid_take(grid, summary_ranks(&node->without_gpu));
            grid_add(grid, "%s", node->host);
            grid_add(grid, "none");
        }
    }
    if (take_census(summary).seen == 0) {
        for (guint row = 0; row < grid->len; row++) {
            g_ptr_array_set_size(grid->pdata[row], 2);
        }
    }
    fputc('\n', printer->out);
    print_line(printer->out, "%s", use);
    grid_print(printer->out, grid, "", summary_limit(printer, GPUS_LISTED));
}

const char *summary_name_access(const struct gpu_pair *pair)
{
    if (pair->enabled) {
        return "on";
    }
    if (pair->asked && !pair->can) {
        return "no";
    }
    return pair->attempted ? "failed" : pair->asked ? "can" : "?";
}

static char *describe_pair(const struct gpu_pair *pair, bool with_link)
{
    GString *cell = g_string_new(summary_name_access(pair));
    if (pair->bytes) {
        g_autofree char *bytes = summary_bytes(pair->bytes);
        g_string_append_printf(cell, ", %s", bytes);
    }
    if (pair->link && with_link) {
        g_string_append_printf(cell, " (%s)", pair->link);
    }
    return g_string_free(cell, FALSE);
}

/* The link that most pairs have, which the cells then leave out. Null if any pair's is unknown. */
static const char *usual_link(const GPtrArray *pairs)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const char *usual = NULL;
    for (guint i = 0; i < pairs->len; i++) {
        const char *link = ((const struct gpu_pair *)pairs->pdata[i])->link;
        if (!link) {
            return NULL;
        }
        intptr_t count = (intptr_t)g_hash_table_lookup(counts, link) + 1;
        usual = count > (intptr_t)g_hash_table_lookup(counts, usual) ? link : usual;
        g_hash_table_insert(counts, (void *)link, (void *)count);
    }
    return usual;
}

static void print_matrix(const struct summary_printer *printer, const struct host_node *node)
{
    const GPtrArray *gpus = node->gpus.all;
    const char *link = usual_link(node->pairs);
    guint columns = grid_rows_shown(gpus->len, summary_limit(printer, GPUS_LISTED));
    GPtrArray *grid = grid_new((const char *const[]){"FROM\\TO", NULL});
    for (guint to = 0; to < columns; to++) {
        grid_add(grid, "G%u", to);
    }
    for (guint from = 0; from < gpus->len; from++) {
        grid_add_row(grid);
        grid_add(grid, "G%u", from);
        for (guint to = 0; to < columns; to++) {
            const struct gpu_pair *pair =
                g_hash_table_lookup(((const struct node_gpu *)gpus->pdata[from])->pairs, gpus->pdata[to]);
            grid_take(grid, pair ? describe_pair(pair, pair->link != link) : g_strdup("-"));
        }
    }
    fputc('\n', printer->out);
    print_line(printer->out, "Peer access and bytes copied on %s%s%s%s", node->host,
               link ? "; links are " : "", link ? link : "", link ? " unless given" : "");
    grid_print(printer->out, grid, "", columns);
}

int64_t summary_peer_activity(const struct host_node *node)
{
    bool active = false;
    int64_t bytes = 0;
    for (guint i = 0; i < node->pairs->len; i++) {
        const struct gpu_pair *pair = node->pairs->pdata[i];
        active |= pair->asked || pair->attempted || pair->enabled || pair->bytes;
        total_add(&bytes, pair->bytes);
    }
    return active ? bytes : -1;
}

void summary_print_peers(const struct summary_printer *printer, const struct summary *summary)
{
    const struct host_node *busiest = NULL;
    bool has_pairs = false;
    int active = 0;
    for (guint i = 0; i < summary->nodes.all->len; i++) {
        const struct host_node *node = summary->nodes.all->pdata[i];
        has_pairs |= node->pairs->len > 0;
        active += summary_peer_activity(node) >= 0;
        busiest =
            summary_peer_activity(node) > (busiest ? summary_peer_activity(busiest) : -1) ? node : busiest;
        if (printer->everything && node->pairs->len > 0) {
            print_matrix(printer, node);
        }
    }
    if (!has_pairs) {
        return;
    }
    if (!printer->everything && !busiest) {
        print_line(printer->out,
                   "  no peer access was asked about or enabled, and nothing was copied between GPUs");
        return;
    }
    if (!printer->everything) {
        print_matrix(printer, busiest);
    }
    print_line(printer->out, "  " SUMMARY_ACCESS_LEGEND);
    if (!printer->everything && active > 1) {
        print_line(printer->out, "  and %d more node%s; 'p2ptrace summary --all' prints them", active - 1,
                   plural(active - 1));
    }
}
