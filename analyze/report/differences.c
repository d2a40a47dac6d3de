/* The diff: its own printer runs, with a table in place of the terminal's columns. */
#include "analyze/output/diff_text.h"
#include "analyze/report/sections.h"

enum table {
    TABLE_NONE,
    TABLE_PLAIN,
    TABLE_LABELLED,
};

struct sheet {
    struct html *html;
    enum table table;
    guint lines;
    guint shown;
};

static const char *const tones[] = {
    [TONE_PLAIN] = "plain", [TONE_HEADING] = "heading", [TONE_FAINT] = "faint", [TONE_CONTRAST] = "contrast"};

static void change_table(struct sheet *sheet, enum table table)
{
    if (sheet->table != table && sheet->table != TABLE_NONE) {
        html_print(sheet->html, "</table>\n");
    }
    if (sheet->table != table && table != TABLE_NONE) {
        html_print(sheet->html, table == TABLE_LABELLED
                                    ? "<table class=\"sides\"><thead><tr><td class=\"label\"></td>"
                                    : "<table class=\"sides\"><thead><tr>");
        html_print(sheet->html, "<th>A</th><td class=\"marker\"></td><th>B</th></tr></thead>\n");
    }
    sheet->table = table;
}

static bool takes_line(struct sheet *sheet)
{
    sheet->lines++;
    bool fits = html_fits(sheet->html, sheet->shown, sheet->lines, G_MAXUINT);
    sheet->shown += fits;
    return fits;
}

static void print_across(void *medium, enum tone tone, int indent __attribute__((unused)), const char *text)
{
    struct sheet *sheet = medium;
    if (!takes_line(sheet)) {
        return;
    }
    if (tone == TONE_FAINT) {
        change_table(sheet, TABLE_PLAIN);
        html_print(sheet->html, "<tr class=\"faint\"><td colspan=\"3\">%s</td></tr>\n", text);
    } else {
        change_table(sheet, TABLE_NONE);
        html_take(sheet->html, tone == TONE_HEADING ? "h3" : "p", tones[tone], g_strdup(text));
    }
}

static void print_cells(void *medium, const struct cells *cells)
{
    struct sheet *sheet = medium;
    if (!takes_line(sheet)) {
        return;
    }
    change_table(sheet, cells->label ? TABLE_LABELLED : TABLE_PLAIN);
    html_print(sheet->html, "<tr class=\"%s\">", tones[cells->tone]);
    if (cells->label) {
        html_print(sheet->html, "<th scope=\"row\">%s</th>", cells->label);
    }
    html_print(sheet->html,
               "<td class=\"a\">%s</td><td class=\"marker\">%s</td><td class=\"b\">%s</td></tr>\n",
               cells->left ? cells->left : "", (char[]){(char)cells->marker, '\0'},
               cells->right ? cells->right : "");
}

static void print_sheet(struct html *html, struct diff diff, bool everything)
{
    static const struct layout layout = {print_across, print_cells};
    struct sheet sheet = {.html = html};
    diff.options.everything = everything;
    diff_print_differences(&(struct columns){.out = html->out, .layout = &layout, .medium = &sheet}, &diff);
    change_table(&sheet, TABLE_NONE);
    html_admit(html, sheet.shown, sheet.lines, "line", "diff --all");
}

static void print_sources(struct page *page, const struct story *lead)
{
    const struct frame *shown = NULL;
    for (enum side side = SIDE_A; page->source_root && lead && side < SIDES; side++) {
        const struct frame *frame = lead->first.calls[side] ? &lead->first.calls[side]->place.frame : NULL;
        if (frame && frame->line && !(shown && shown->file == frame->file && shown->line == frame->line)) {
            html_print(&page->html, "<h3>Where they part, in %s</h3>\n", side_name(side));
            print_source(page, frame);
            shown = frame;
        }
    }
}

void print_diff(struct page *page, const struct diff *diff)
{
    html_print(&page->html, "<div class=\"brief\">\n");
    print_sheet(&page->html, *diff, false);
    html_print(&page->html, "</div>\n");
    html_print(
        &page->html,
        "<p class=\"legend\"><code>|</code> differs; <code>&lt;</code> <code>&gt;</code> on one side only; "
        "<code>+</code> <code>~</code> a library's own call, which does not count.</p>\n");
    print_sources(page, diff_lead(diff));
    html_print(&page->html,
               "<details class=\"card\"><summary>With every setting, library and group of ranks <span "
               "class=\"faint\"><code>p2ptrace diff --all</code> has more calls too</span></summary>\n");
    print_sheet(&page->html, *diff, true);
    html_print(&page->html, "</details>\n");
}
