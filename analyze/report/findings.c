#include "analyze/output/check_text.h"
#include "analyze/report/scenes.h"
#include "analyze/report/sections.h"
#include "analyze/rules/rule.h"
#include "analyze/symbols/frame_text.h"

enum {
    FINDINGS_OPEN = 3,
    FINDINGS_SHOWN = 1000,
    OTHERS_SHOWN = 50,
};

static bool is_elsewhere(const struct frame *frame, const struct frame *own)
{
    return frame->file != own->file || frame->line != own->line;
}

static void print_evidence(struct page *page, const struct dossier *dossier, const struct finding *finding,
                           const struct evidence *evidence)
{
    struct html *html = &page->html;
    const struct frame *frame = &evidence->place.frame;
    const struct scene *scene = g_hash_table_lookup(dossier->scenes, &evidence->mark);
    html_print(html, "<li>");
    print_quoted_call(html, evidence->text, evidence->call, frame);
    if (scene && page->source_root && frame->line && is_elsewhere(frame, &finding->entry.place.frame)) {
        html_print(html, "<details><summary>Source</summary>");
        print_source(page, frame);
        html_print(html, "</details>");
    }
    if (scene) {
        print_scene_stack(html, scene, frame);
    }
    html_print(html, "</li>\n");
}

static void print_all_evidence(struct page *page, const struct dossier *dossier,
                               const struct finding *finding)
{
    struct html *html = &page->html;
    guint shown = 0;
    guint others = 0;
    html_print(html, "<ul class=\"evidence\">\n");
    for (; html_fits(html, shown, finding->evidence->len, EVIDENCE_SHOWN); shown++) {
        print_evidence(page, dossier, finding, finding->evidence->pdata[shown]);
    }
    for (; html_fits(html, others, finding->others->len, OTHERS_SHOWN); others++) {
        html_print(html, others ? ", %s" : "<li>likewise: %s", (const char *)finding->others->pdata[others]);
    }
    html_print(html, others ? "</li></ul>\n" : "</ul>\n");
    html_admit(html, shown, finding->evidence->len, "point", "check --all");
    html_admit(html, others, finding->others->len, "like case", "check --all");
}

static void print_rule(struct html *html, const char *name)
{
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        if (g_str_equal((*rule)->name, name)) {
            html_print(html,
                       "<p class=\"faint about\">The rule: %s. See <code>p2ptrace explain %s</code>.</p>\n",
                       (*rule)->summary, name);
        }
    }
}

static void print_heading(struct html *html, const struct finding *finding)
{
    g_autofree char *who = finding_describe_who(finding);
    g_autofree char *where = frame_describe(&finding->entry.place.frame);
    g_autofree char *extent = finding_describe_extent(finding);
    html_print(
        html,
        "<summary><span class=\"badge\">%s</span> <code class=\"rule\">%s</code> <b class=\"message\">%s</b> "
        "<span class=\"place\"><span class=\"who\">%s</span> at <code>%s</code>%s</span></summary>\n",
        severity_name(finding->severity), finding->rule, finding->entry.message, who, where, extent);
}

static void print_finding(struct page *page, const struct dossier *dossier, guint index)
{
    struct html *html = &page->html;
    const struct finding *finding = dossier->report->findings->pdata[index];
    const struct scene *scene = g_hash_table_lookup(dossier->scenes, &finding->mark);
    bool open = index < FINDINGS_OPEN && !(index == 0 && dossier_leads_with_hang(dossier));
    html_print(html, "<details class=\"card finding %s\" id=\"%sfinding-%u\"%s>",
               severity_name(finding->severity), page->prefix, index + 1, open ? " open" : "");
    print_heading(html, finding);
    html_take(html, "p", "faint", place_note(&finding->entry.place));
    print_all_evidence(page, dossier, finding);
    print_advice(html, finding->advice);
    if (index < FINDINGS_WITH_SCENES) {
        print_source(page, &finding->entry.place.frame);
    }
    if (scene) {
        print_scene_stack(html, scene, &finding->entry.place.frame);
        print_scene_calls(html, scene, dossier->trace, index == 0);
    }
    print_rule(html, finding->rule);
    html_print(html, "</details>\n");
}

void print_findings(struct page *page, const struct dossier *dossier)
{
    guint count = dossier->report->findings->len;
    guint shown = 0;
    for (; html_fits(&page->html, shown, count, FINDINGS_SHOWN); shown++) {
        if (shown == FINDINGS_WITH_SCENES) {
            html_print(
                &page->html,
                "<p class=\"left-out\">Left out from here on: stacks, source and earlier calls. "
                "<code>--rule</code> and <code>--ignore</code> bring other findings to the top.</p>\n");
        }
        print_finding(page, dossier, shown);
    }
    html_admit(&page->html, shown, count, "finding", "check --all");
}
