#include "analyze/base/text.h"
#include "analyze/summary/grid.h"
#include "analyze/summary/print.h"

enum {
    ROWS_LISTED = 5,
    THREADS_LISTED = 4,
    GAPS_LISTED = 3,
};

guint summary_limit(const struct summary_printer *printer, guint screenful)
{
    return printer->everything ? G_MAXUINT : screenful;
}

static void print_table(const struct summary_printer *printer, struct summary_table table, guint screenful)
{
    if (table.grid->len > 1) {
        fputc('\n', printer->out);
        print_line(printer->out, "%s", table.title);
    }
    grid_print(printer->out, table.grid, table.alignment, summary_limit(printer, screenful));
}

static void print_gaps(const struct summary_printer *printer, const GPtrArray *gaps, const GPtrArray *missing)
{
    guint count = missing->len + gaps->len;
    guint shown = MIN(count, summary_limit(printer, GAPS_LISTED));
    if (count > 0) {
        fputs("\nNot in these figures\n", printer->out);
    }
    for (guint i = 0; i < MIN(shown, missing->len); i++) {
        print_wrapped(printer->out, 4, "  %s", (const char *)missing->pdata[i]);
    }
    for (guint i = 0; i + missing->len < shown; i++) {
        g_autofree char *text = summary_describe_gap(gaps->pdata[i]);
        print_wrapped(printer->out, 4, "  %s", text);
    }
    if (shown < count) {
        print_line(printer->out, "  and %u more; 'p2ptrace summary --all' prints them", count - shown);
    }
}

static void print_job(const struct summary_printer *printer, const struct summary *summary,
                      const struct trace *trace)
{
    g_autofree char *job = summary_describe_job(summary);
    print_line(printer->out, "%s", job);
    summary_print_gpus(printer, summary);
    summary_print_peers(printer, summary);
    print_table(printer, summary_traffic(summary), ROWS_LISTED);
    print_table(printer, summary_sites(printer, summary), ROWS_LISTED);
    print_table(printer, summary_threads(printer, summary), THREADS_LISTED);
    print_gaps(printer, summary->gaps.all, trace->missing);
}

void summaries_print_text(const struct summary_printer *printer, const GPtrArray *summaries,
                          const struct trace *trace)
{
    guint shown = MIN(summaries->len, summary_limit(printer, 1));
    print_line(printer->out, "Trace: %s", trace->path);
    for (guint i = 0; i < shown; i++) {
        fputs(i ? "\n" : "", printer->out);
        print_job(printer, summaries->pdata[i], trace);
    }
    if (shown < summaries->len) {
        fputc('\n', printer->out);
        print_line(printer->out, "The trace holds %u jobs; 'p2ptrace summary --all' prints each.",
                   summaries->len);
    }
}
