/* The summary's tables. */
#include "analyze/report/jobs.h"

#include <string.h>

enum {
    ROWS_SHOWN = 25,
    GAPS_SHOWN = 50,
    BAR_WIDTH = 80,
};

/* The figure that a table's rows are sorted by, which gets a bar. */
typedef int64_t row_weight(const struct summary *summary, guint row);

static int64_t bytes_moved(const struct summary *summary, guint row)
{
    return ((const struct traffic *)summary->traffic.all->pdata[row])->bytes;
}

static int64_t time_spent(const struct summary *summary, guint row)
{
    return ((const struct busy_site *)summary->sites.all->pdata[row])->time_ns;
}

static void print_cells(struct html *html, const char *tag, const GPtrArray *cells, const char *alignment)
{
    for (guint i = 0; i < cells->len; i++) {
        html_take(html, tag, i < strlen(alignment) && alignment[i] == 'r' ? "r" : "",
                  g_strdup(cells->pdata[i]));
    }
}

static void print_row(struct html *html, const struct summary *summary, const struct summary_table *table,
                      guint row, row_weight *weigh)
{
    html_print(html, "<tr>");
    print_cells(html, "td", table->grid->pdata[row + 1], table->alignment);
    if (weigh) {
        double share = (double)weigh(summary, row) / (double)MAX(weigh(summary, 0), 1);
        html_print(html,
                   "<td><svg class=\"bar\" width=\"%d\" height=\"8\" aria-hidden=\"true\"><rect width=\"%d\" "
                   "height=\"8\" rx=\"2\"/></svg></td>",
                   BAR_WIDTH, (int)(CLAMP(share, 0, 1) * BAR_WIDTH));
    }
    html_print(html, "</tr>\n");
}

static void print_table(struct html *html, const struct summary *summary, struct summary_table table,
                        row_weight *weigh, const char *bar_title)
{
    g_autoptr(GPtrArray) grid = table.grid;
    if (grid->len == 1) {
        return;
    }
    html_print(html, "<h3>%s</h3><div class=\"scroll\" tabindex=\"0\"><table class=\"figures\"><thead><tr>",
               table.title);
    print_cells(html, "th", grid->pdata[0], table.alignment);
    html_take(html, "th", "", g_strdup(bar_title));
    html_print(html, "</tr></thead>\n");
    guint shown = 0;
    for (; html_fits(html, shown, grid->len - 1, ROWS_SHOWN); shown++) {
        print_row(html, summary, &table, shown, weigh);
    }
    html_print(html, "</table></div>\n");
    html_admit(html, shown, grid->len - 1, "row", "summary --all");
}

static void print_gaps(struct html *html, const GPtrArray *gaps)
{
    if (gaps->len == 0) {
        return;
    }
    html_print(html, "<h3>Not in these figures</h3><ul class=\"evidence\">\n");
    guint shown = 0;
    for (; html_fits(html, shown, gaps->len, GAPS_SHOWN); shown++) {
        html_take(html, "li", "gap", summary_describe_gap(gaps->pdata[shown]));
    }
    html_print(html, "</ul>\n");
    html_admit(html, shown, gaps->len, "line", "summary --all");
}

static void print_job(struct html *html, const struct dossier *dossier __attribute__((unused)),
                      const struct summary *summary)
{
    const struct summary_printer brief = {.everything = false};
    print_table(html, summary, summary_traffic(summary), bytes_moved, "by bytes");
    print_table(html, summary, summary_sites(&brief, summary), time_spent, "by time");
    print_table(html, summary, summary_threads(&brief, summary), NULL, NULL);
    print_gaps(html, summary->gaps.all);
}

void print_traffic(struct page *page, const struct dossier *dossier)
{
    print_jobs(&page->html, dossier, print_job);
}
