/* The section on what the trace lacks. */
#include "analyze/output/check_text.h"
#include "analyze/report/sections.h"
#include "analyze/rules/suppressions.h"

enum {
    ENTRIES_OPEN = 8,
    ENTRIES_SHOWN = 300,
};

typedef void entry_printer(struct html *html, const struct report *report, const void *entry);

static void print_omission(struct html *html, const struct report *report, const void *omission)
{
    html_take(html, "span", "omission", omission_describe(omission, report->policy, true));
}

static void print_stop(struct html *html, const struct report *report __attribute__((unused)),
                       const void *entry)
{
    const struct stop *stop = entry;
    g_autofree char *who = entry_describe_who(&stop->entry);
    html_print(html, "%s: ", who);
    print_quoted_call(html, stop->entry.message, stop->call, &stop->entry.place.frame);
}

static void print_suppression(struct html *html, const struct report *report __attribute__((unused)),
                              const void *entry)
{
    const struct suppression *suppression = entry;
    html_print(html, "<code>%s:%d: %s</code>", suppression->file, suppression->line, suppression->text);
}

static void print_list(struct html *html, const struct report *report, const char *title,
                       const GPtrArray *entries, entry_printer *print)
{
    if (entries->len == 0) {
        return;
    }
    html_print(html,
               "<details%s><summary>%s <span class=\"faint\">%u</span></summary><ul class=\"evidence\">\n",
               entries->len <= ENTRIES_OPEN ? " open" : "", title, entries->len);
    guint shown = 0;
    for (; html_fits(html, shown, entries->len, ENTRIES_SHOWN); shown++) {
        html_print(html, "<li>");
        print(html, report, entries->pdata[shown]);
        html_print(html, "</li>\n");
    }
    html_print(html, "</ul>");
    html_admit(html, shown, entries->len, "line", "check --all");
    html_print(html, "</details>\n");
}

guint count_limits(const struct dossier *dossier)
{
    const struct report *report = dossier->report;
    return report->omissions->len + report->stops->len + report->unused_suppressions->len;
}

void print_limits(struct page *page, const struct dossier *dossier)
{
    const struct report *report = dossier->report;
    print_list(&page->html, report, "Not checked in full", report->omissions, print_omission);
    print_list(&page->html, report, "Did not finish", report->stops, print_stop);
    print_list(&page->html, report, "Suppressions that matched nothing", report->unused_suppressions,
               print_suppression);
}
