#include "analyze/report/page.h"

#include "analyze/base/duration.h"
#include "analyze/base/text.h"
#include "analyze/hang/hang.h"
#include "analyze/report/answer.h"
#include "analyze/report/sections.h"
#include "include/version.h"

#include <string.h>

__asm__(".pushsection .rodata\n"
        "page_style: .incbin \"analyze/report/page.css\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_style[] __attribute__((visibility("hidden")));

enum {
    KILOBYTE = 1000,
    DIFF_KILOBYTES = 1000,
    SHA256_BYTES = 32,
};

struct section {
    const char *id;
    const char *title;
    void (*print)(struct page *page, const struct dossier *dossier);
    bool (*is_wanted)(const struct dossier *dossier);
    size_t kilobytes; /* two runs share them. With the diff's, these keep the page under 10 MB */
};

static bool has_findings(const struct dossier *dossier)
{
    return dossier_lead(dossier) != NULL;
}

static bool has_hang(const struct dossier *dossier)
{
    return dossier->hang->groups->len > 0 &&
           (dossier->hang->verdict != HANG_NONE || dossier->report->stops->len > 0);
}

static bool hang_follows(const struct dossier *dossier)
{
    return has_hang(dossier) && !dossier_leads_with_hang(dossier);
}

static bool has_limits(const struct dossier *dossier)
{
    return count_limits(dossier) > 0;
}

static bool has_calls(const struct dossier *dossier)
{
    return dossier->report->call_count > 0;
}

static const struct section sections[] = {
    {"hang", "Hang", print_hang, dossier_leads_with_hang, 1200},
    {"findings", "Findings", print_findings, has_findings, 2000},
    {"hang", "Hang", print_hang, hang_follows, 1200},
    {"limits", "Limits", print_limits, has_limits, 300},
    {"ranks", "Ranks and GPUs", print_placement, has_calls, 1000},
    {"peers", "Peers and PCI", print_peers, has_peers, 600},
    {"traffic", "Traffic", print_traffic, has_calls, 200},
};

static const struct process *first_process(const struct dossier *dossier)
{
    return &g_array_index(dossier->trace->processes, struct process, 0);
}

/* The policy allows this one style sheet, by its hash, and nothing else but an empty icon. */
static void print_head(struct html *html, const struct contents *contents)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[SHA256_BYTES];
    gsize length = sizeof digest;
    g_checksum_update(checksum, (const guchar *)page_style, -1);
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *hash = g_base64_encode(digest, length);
    g_autofree char *headline = answer_headline(contents);
    html_print(html,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
               "'sha256-%s'; img-src data:; base-uri 'none'; form-action 'none'\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<link rel=\"icon\" href=\"data:,\"><title>%s: %s</title>\n<style>",
               hash, path_tail(first_process(contents->runs[answer_leading_run(contents)])->executable),
               headline);
    fputs(page_style, html->out);
    html_print(html, "</style></head>\n");
}

typedef void section_visitor(struct page *page, const struct contents *contents, int run,
                             const struct section *section);

static void visit_sections(struct page *page, const struct contents *contents, section_visitor *visit)
{
    for (int turn = 0; turn < 2 && contents->runs[turn]; turn++) {
        int run = turn ^ answer_leading_run(contents);
        page->prefix = run_prefix(contents, run);
        for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
            if (sections[i].is_wanted(contents->runs[run])) {
                visit(page, contents, run, &sections[i]);
            }
        }
    }
}

static void print_link(struct page *page, const struct contents *contents, int run,
                       const struct section *section)
{
    html_print(&page->html, "<a href=\"#%s%s\">%s%s</a>\n", page->prefix, section->id, section->title,
               run_suffix(contents, run));
}

static void print_section(struct page *page, const struct contents *contents, int run,
                          const struct section *section)
{
    html_print(&page->html, "<section id=\"%s%s\"><h2>%s%s</h2>\n", page->prefix, section->id, section->title,
               run_suffix(contents, run));
    html_allow(&page->html, section->kilobytes * KILOBYTE / (contents->runs[1] ? 2 : 1));
    section->print(page, contents->runs[run]);
    html_print(&page->html, "</section>\n");
}

static char *describe_command(const struct process *process)
{
    json_t *words = json_loads(process->command, 0, NULL);
    GString *text = g_string_new(process->executable);
    for (size_t i = 1; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        g_string_append_printf(text, " %s", word ? word : "?");
    }
    json_decref(words);
    return g_string_free(text, FALSE);
}

static void print_origin(struct html *html, const struct dossier *dossier, const char *suffix)
{
    const struct trace *trace = dossier->trace;
    const struct process *first = first_process(dossier);
    int64_t last_ns = trace->start_ns;
    for (guint i = 0; i < trace->processes->len; i++) {
        last_ns = MAX(last_ns, first[i].last_ns);
    }
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(trace->start_ns / SECOND_NS);
    g_autofree char *date = g_date_time_format(start, "%F %T UTC");
    g_autofree char *command = describe_command(first);
    g_autofree char *length = duration_describe(last_ns - trace->start_ns);
    html_print(
        html,
        "<p>The trace%s is <code>%s</code>: <code>%s</code> began on %s, and is on record for %s.</p>\n",
        suffix, trace->path, command, date, length);
}

static void print_footer(struct html *html, const struct contents *contents)
{
    html_print(html, "<footer>\n");
    for (int run = 0; run < 2 && contents->runs[run]; run++) {
        print_origin(html, contents->runs[run], run_suffix(contents, run));
    }
    html_print(html, "<p>Made by p2ptrace %s.", P2PTRACE_VERSION);
    if (!contents->source_root) {
        html_print(html, " It holds no source code; <code>--source-root</code> adds excerpts.");
    }
    html_print(html, "</p></footer>\n");
}

void page_print(FILE *out, const struct contents *contents)
{
    struct page page = {.html.out = out, .source_root = contents->source_root};
    struct html *html = &page.html;
    print_head(html, contents);
    html_print(html, "<body><header><b>p2ptrace</b> <code>%s</code><nav aria-label=\"Sections\">\n",
               path_tail(first_process(contents->runs[answer_leading_run(contents)])->executable));
    if (contents->diff) {
        html_print(html, "<a href=\"#diff\">Diff</a>\n");
    }
    visit_sections(&page, contents, print_link);
    html_print(html, "</nav></header>\n<main>\n");
    answer_print(html, contents);
    if (contents->diff) {
        html_print(html, "<section id=\"diff\"><h2>Diff</h2>\n");
        html_allow(html, (size_t)DIFF_KILOBYTES * KILOBYTE);
        print_diff(&page, contents->diff);
        html_print(html, "</section>\n");
    }
    visit_sections(&page, contents, print_section);
    html_print(html, "</main>\n");
    print_footer(html, contents);
    html_print(html, "</body></html>\n");
}
