/* The section on a hang. */
#include "analyze/hang/wording.h"
#include "analyze/output/hang_report.h"
#include "analyze/report/sections.h"
#include "analyze/symbols/frame_text.h"

enum {
    GROUPS_OPEN = 3,
    GROUPS_SHOWN = 500,
    NOTES_SHOWN = 50,
};

static void print_group(struct page *page, const struct dossier *dossier, guint index)
{
    const struct hang *hang = dossier->hang;
    struct html *html = &page->html;
    const struct group *group = hang->groups->pdata[index];
    const struct activity *activity = group->first;
    const struct place *place = activity_place(activity);
    bool culprit = activity->party->culprit;
    g_autofree char *who = group_describe_who(group);
    g_autofree char *what = group_describe(group);
    g_autofree char *where = group_describe_where(group);
    html_print(html, "<details class=\"card group%s\" id=\"%sgroup-%u\"%s><summary>", culprit ? " error" : "",
               page->prefix, index, index < GROUPS_OPEN && hang->verdict != HANG_NONE ? " open" : "");
    if (culprit) {
        html_print(html, "<span class=\"badge\">culprit</span> ");
    }
    html_print(
        html,
        "<b class=\"who\">%s</b>: <span class=\"what\">%s</span> <code class=\"place\">%s</code></summary>\n",
        who, what, where);
    html_take(html, "p", "faint", place_note(place));
    html_take(html, "code", "call", group_describe_call(group));
    html_take(html, "p", "seen", group_describe_sighting(group));
    if (index < GROUPS_WITH_SCENES) {
        print_source(page, &place->frame);
    }
    print_stack(html, "Stack of the call", activity->frames, &activity->call.place.frame);
    print_stack(html, "Stack of the thread, as last seen", activity_sighting(activity)->frames,
                &activity_sighting(activity)->place.frame);
    const struct scene *scene = g_hash_table_lookup(dossier->scenes, &activity->call.mark);
    if (scene) {
        print_scene_calls(html, scene, dossier->trace, false);
    }
    html_print(html, "</details>\n");
}

static void print_notes(struct html *html, const GArray *notes)
{
    guint shown = 0;
    html_print(html, "<ul class=\"evidence\">\n");
    for (; html_fits(html, shown, notes->len, NOTES_SHOWN); shown++) {
        const struct note *note = &g_array_index(notes, struct note, shown);
        html_print(html, "<li>");
        print_quoted_call(html, note->text, note->quote.text, &note->quote.place.frame);
        html_print(html, "</li>\n");
    }
    html_print(html, "</ul>\n");
    html_admit(html, shown, notes->len, "note", "hang --all");
}

void print_hang(struct page *page, const struct dossier *dossier)
{
    struct html *html = &page->html;
    struct hang *hang = dossier->hang;
    if (hang->verdict != HANG_NONE) {
        print_wait_graph(page, hang);
    }
    print_notes(html, hang->notes);
    print_advice(html, hang->advice);
    guint shown = 0;
    for (; html_fits(html, shown, hang->groups->len, GROUPS_SHOWN); shown++) {
        if (shown == GROUPS_WITH_SCENES) {
            html_print(html, "<p class=\"left-out\">Left out from here on: source and earlier calls.</p>\n");
        }
        print_group(page, dossier, shown);
    }
    html_admit(html, shown, hang->groups->len, "group", "hang --all");
}
