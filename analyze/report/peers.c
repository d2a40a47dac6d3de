/* Each node's peer matrix and PCI tree. */
#include "analyze/base/text.h"
#include "analyze/report/jobs.h"

#include <string.h>

enum {
    NODES_SHOWN = 64,
    GPUS_SHOWN = 32,
    DEEPEST_PATH = 16,
};

static const struct node_gpu *gpu_at(const struct host_node *node, guint index)
{
    return node->gpus.all->pdata[index];
}

static void print_pair(struct html *html, const struct gpu_pair *pair)
{
    if (!pair) {
        html_print(html, "<td class=\"faint\">-</td>");
        return;
    }
    const char *access = summary_name_access(pair);
    html_print(html, "<td data-access=\"%s\"><b>%s</b>", access, access);
    html_take(html, "span", "bytes", pair->bytes ? summary_bytes(pair->bytes) : NULL);
    html_take(html, "small", "link", g_strdup(pair->link));
    html_print(html, "</td>");
}

static void print_matrix(struct html *html, const struct host_node *node)
{
    guint columns = MIN(node->gpus.all->len, GPUS_SHOWN);
    html_print(html, "<figure><div class=\"scroll\" tabindex=\"0\"><table "
                     "class=\"matrix\"><thead><tr><th>from \\ to</th>");
    for (guint to = 0; to < columns; to++) {
        html_print(html, "<th>G%u</th>", to);
    }
    html_print(html, "</tr></thead>\n");
    guint from = 0;
    for (; html_fits(html, from, columns, GPUS_SHOWN); from++) {
        html_print(html, "<tr><th scope=\"row\">G%u</th>", from);
        for (guint to = 0; to < columns; to++) {
            print_pair(html, g_hash_table_lookup(gpu_at(node, from)->pairs, gpu_at(node, to)));
        }
        html_print(html, "</tr>\n");
    }
    html_print(
        html, "</table></div><figcaption>Peer access, bytes copied and the link. %s.</figcaption></figure>\n",
        SUMMARY_ACCESS_LEGEND);
    html_admit(html, from, node->gpus.all->len, "GPU", "summary --all");
}

struct leaf {
    guint index;
    const struct slot *slot;
};

static int compare_leaves(const void *left, const void *right)
{
    return g_strcmp0(((const struct leaf *)left)->slot->path, ((const struct leaf *)right)->slot->path);
}

/* The bridges above a GPU, from the host bridge down. Without a slot, none. */
static GStrv bridges_of(const struct slot *slot)
{
    if (!slot) {
        return g_strsplit("", "/", 0);
    }
    g_autofree char *above =
        slot->path && strchr(slot->path, '/') ? g_path_get_dirname(slot->path) : g_strdup("PCI path unknown");
    return g_strsplit(above, "/", DEEPEST_PATH);
}

/* Closes the lists of the bridges that the last GPU does not share with the next, and opens the next one's.
 */
static void change_branch(struct html *html, const struct slot *last, const struct slot *next)
{
    g_auto(GStrv) old_bridges = bridges_of(last);
    g_auto(GStrv) new_bridges = bridges_of(next);
    char **from = old_bridges;
    char **to = new_bridges;
    while (*from && g_strcmp0(*from, *to) == 0) {
        from++;
        to++;
    }
    for (; *from; from++) {
        html_print(html, "</ul></li>\n");
    }
    for (; *to; to++) {
        html_print(html, "<li><code>%s</code><ul>\n", *to);
    }
}

static void print_tree(struct html *html, const struct dossier *dossier, const struct host_node *node)
{
    g_autoptr(GArray) leaves = g_array_new(FALSE, FALSE, sizeof(struct leaf));
    for (guint i = 0; i < node->gpus.all->len; i++) {
        g_array_append_vals(leaves,
                            &(struct leaf){i, dossier_slot(dossier, node->host, &gpu_at(node, i)->gpu)}, 1);
    }
    g_array_sort(leaves, compare_leaves);
    const struct slot *last = NULL;
    guint shown = 0;
    html_print(html, "<figure><ul class=\"tree\">\n");
    for (; html_fits(html, shown, leaves->len, GPUS_SHOWN); shown++) {
        const struct leaf *leaf = &g_array_index(leaves, struct leaf, shown);
        const struct gpu *gpu = &gpu_at(node, leaf->index)->gpu;
        change_branch(html, last, leaf->slot);
        last = leaf->slot;
        html_print(html, "<li class=\"gpu\"><b>G%u</b> <code>%s</code> %s <small>%s</small></li>\n",
                   leaf->index, gpu->pci, gpu->name ? gpu->name : "", leaf->slot->facts);
    }
    change_branch(html, last, NULL);
    html_print(html, "</ul><figcaption>The PCI tree: each host bridge, the bridges below it, and the "
                     "GPUs.</figcaption></figure>\n");
    html_admit(html, shown, leaves->len, "GPU", "summary --all");
}

static int compare_activity(const void *left, const void *right)
{
    int64_t a = summary_peer_activity(*(struct host_node *const *)left);
    int64_t b = summary_peer_activity(*(struct host_node *const *)right);
    return (a < b) - (a > b);
}

static GPtrArray *nodes_with_gpus(const struct summary *summary)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (guint i = 0; i < summary->nodes.all->len; i++) {
        if (((const struct host_node *)summary->nodes.all->pdata[i])->gpus.all->len > 0) {
            g_ptr_array_add(nodes, summary->nodes.all->pdata[i]);
        }
    }
    return nodes;
}

static void print_job(struct html *html, const struct dossier *dossier, const struct summary *summary)
{
    g_autoptr(GPtrArray) nodes = nodes_with_gpus(summary);
    g_ptr_array_sort(nodes, compare_activity);
    guint shown = 0;
    for (; html_fits(html, shown, nodes->len, NODES_SHOWN); shown++) {
        const struct host_node *node = nodes->pdata[shown];
        guint count = node->gpus.all->len;
        if (shown == 1) {
            html_print(html, "<details><summary>%u more node%s</summary>\n", nodes->len - 1,
                       plural(nodes->len - 1));
        }
        html_print(html,
                   "<details class=\"card\"%s><summary><b>%s</b> <span class=\"faint\">%u "
                   "GPU%s</span></summary><div class=\"beside\">\n",
                   shown ? "" : " open", node->host, count, plural(count));
        if (node->pairs->len > 0) {
            print_matrix(html, node);
        }
        print_tree(html, dossier, node);
        html_print(html, "</div></details>\n");
    }
    if (shown > 1) {
        html_print(html, "</details>\n");
    }
    html_admit(html, shown, nodes->len, "node", "summary --all");
}

bool has_peers(const struct dossier *dossier)
{
    return g_hash_table_size(dossier->slots) > 0;
}

void print_peers(struct page *page, const struct dossier *dossier)
{
    print_jobs(&page->html, dossier, print_job);
}
