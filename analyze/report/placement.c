/* The rank-to-GPU map. */
#include "analyze/base/text.h"
#include "analyze/report/jobs.h"

enum {
    NODES_OPEN = 6,
    NODES_SHOWN = 2000,
    GPUS_SHOWN = 64,
};

static void print_gpu(struct html *html, const struct node_gpu *gpu, guint index)
{
    g_autofree char *who = gpu->processes ? ranks_describe(&gpu->ranks) : g_strdup("idle");
    g_autofree char *ordinals = summary_ranks(&gpu->ordinals);
    html_print(html, "<li class=\"%s\"><b>%s</b> <span>G%u · device %s · %s</span> <small>%s</small></li>\n",
               gpu->processes ? "used" : "idle", who, index, ordinals, gpu->gpu.pci, gpu->gpu.uuid);
}

static void print_node(struct html *html, const struct host_node *node)
{
    const GPtrArray *gpus = node->gpus.all;
    guint shown = 0;
    html_print(html, "<div class=\"node\"><h4>%s</h4><ul class=\"gpus\">\n", node->host);
    for (; html_fits(html, shown, gpus->len, GPUS_SHOWN); shown++) {
        print_gpu(html, gpus->pdata[shown], shown);
    }
    if (ranks_range_count(&node->without_gpu) > 0) {
        g_autofree char *who = ranks_describe(&node->without_gpu);
        html_print(html, "<li class=\"none\"><b>%s</b> <span>no GPU</span></li>\n", who);
    }
    html_print(html, "</ul></div>\n");
    html_admit(html, shown, gpus->len, "GPU", "summary --all");
}

static void print_job(struct html *html, const struct dossier *dossier __attribute__((unused)),
                      const struct summary *summary)
{
    const GPtrArray *nodes = summary->nodes.all;
    html_take(html, "p", "census", summary_describe_gpu_use(summary));
    guint shown = 0;
    for (; html_fits(html, shown, nodes->len, NODES_SHOWN); shown++) {
        if (shown == NODES_OPEN) {
            html_print(html, "<details><summary>%u more node%s</summary>\n", nodes->len - shown,
                       plural(nodes->len - shown));
        }
        print_node(html, nodes->pdata[shown]);
    }
    if (shown > NODES_OPEN) {
        html_print(html, "</details>\n");
    }
    html_admit(html, shown, nodes->len, "node", "summary --all");
}

void print_placement(struct page *page, const struct dossier *dossier)
{
    print_jobs(&page->html, dossier, print_job);
}
