/* What findings, hangs and diffs all show of the program: calls, stacks and source lines. */
#include "analyze/base/duration.h"
#include "analyze/base/text.h"
#include "analyze/report/scenes.h"
#include "analyze/report/sections.h"
#include "analyze/report/sources.h"
#include "analyze/symbols/frame_text.h"

#include <inttypes.h>

enum {
    FRAMES_SHOWN = 100,
    DEEPEST_INDENT = 8,
};

void print_quoted_call(struct html *html, const char *sentence, const char *call, const struct frame *frame)
{
    html_print(html, "<span class=\"sentence\">%s</span>", sentence);
    if (call) {
        g_autofree char *position = frame_position(frame);
        html_print(html, "<span class=\"faint\">, at <code>%s</code></span><code class=\"call\">%s</code>",
                   position, call);
    }
}

void print_advice(struct html *html, const char *advice)
{
    if (advice) {
        html_print(html, "<p class=\"advice\"><b>Try</b> <span>%s</span></p>\n", advice);
    }
}

static void print_excerpt(struct html *html, const struct source_excerpt *excerpt, int wanted)
{
    html_print(
        html, "<figure class=\"source\"><figcaption><code>%s</code>%s</figcaption><pre tabindex=\"0\">",
        excerpt->path,
        excerpt->moved ? " — matched by the end of its path, so it may not be the file that was built" : "");
    for (guint i = 0; i < excerpt->lines->len; i++) {
        int number = excerpt->first_line + (int)i;
        html_print(html, "<span class=\"line%s\" data-line=\"%d\">%s\n</span>",
                   number == wanted ? " own" : "", number, (const char *)excerpt->lines->pdata[i]);
    }
    html_print(html, "</pre></figure>\n");
}

void print_source(struct page *page, const struct frame *frame)
{
    if (!page->source_root || !frame->line) {
        return;
    }
    g_autoptr(GError) error = NULL;
    struct source_excerpt excerpt;
    if (source_excerpt_read(&excerpt, page->source_root, frame->file, frame->line, &error)) {
        print_excerpt(&page->html, &excerpt, frame->line);
    } else {
        html_print(&page->html, "<p class=\"faint no-source\">No source for <code>%s</code>: %s.</p>\n",
                   path_tail(frame->file), error->message);
    }
    source_excerpt_clear(&excerpt);
}

static void print_frame(struct html *html, const struct frame *frame, const struct frame *own)
{
    bool is_own = frame->module == own->module && frame->offset == own->offset && frame->line == own->line;
    g_autofree char *position = frame_position(frame);
    html_print(html, "<li class=\"%s\"><b>%s</b> <span>%s%s</span></li>\n", is_own ? "own" : "",
               frame->function ? frame->function : "?", position, frame->inlined ? " (inlined)" : "");
}

void print_stack(struct html *html, const char *title, const GArray *frames, const struct frame *own)
{
    if (!frames || frames->len == 0) {
        return;
    }
    html_print(html,
               "<details><summary>%s <span class=\"faint\">%u frame%s</span></summary><ol class=\"stack\" "
               "start=\"0\">\n",
               title, frames->len, plural(frames->len));
    guint shown = 0;
    for (; html_fits(html, shown, frames->len, FRAMES_SHOWN); shown++) {
        print_frame(html, &g_array_index(frames, struct frame, shown), own);
    }
    html_print(html, "</ol>");
    html_admit(html, shown, frames->len, "frame", "show --stack");
    html_print(html, "</details>\n");
}

void print_scene_stack(struct html *html, const struct scene *scene, const struct frame *own)
{
    print_stack(html, scene->stack_complete ? "Stack" : "Stack, whose rest is not on record", scene->frames,
                own);
}

static void print_call(struct html *html, const struct scene *scene, const struct scene_call *row,
                       int64_t origin_ns)
{
    const struct call *call = &row->call;
    g_autofree char *start = g_strdup_printf("%.6f", (double)(call->start_ns - origin_ns) / SECOND_NS);
    g_autofree char *position = frame_short_position(&row->frame);
    g_autofree char *time = call->finished ? duration_describe(call->end_ns - call->start_ns) : g_strdup("");
    if (row->follows_gap) {
        html_print(html, "<tr class=\"gap\"><td colspan=\"5\">calls may have been dropped here</td></tr>\n");
    }
    html_print(html, "<tr class=\"%s%s\"><td class=\"r\">%s</td><td class=\"call\">",
               call->id == scene->mark.id ? "own" : "", row->failed ? " failed" : "", start);
    for (int i = 0; i < MIN(call->depth, DEEPEST_INDENT); i++) {
        html_print(html, "↳ ");
    }
    html_print(html, "%s", row->text);
    if (call->repeats > 1) {
        html_print(html, " <i>%" PRId64 " times</i>", call->repeats);
    }
    if (call->thread != scene->mark.process->pid) {
        html_print(html, " <i>thread %" PRId64 "</i>", call->thread);
    }
    html_print(html, "</td><td class=\"r\">");
    if (row->device != NO_DEVICE) {
        html_print(html, "%d", row->device);
    }
    html_print(html, "</td><td class=\"r\">%s</td><td>%s</td></tr>\n", time, position);
}

static void print_what_is_hidden(struct html *html, const struct scene *scene)
{
    if (!scene->earlier && !scene->hides_nested) {
        return;
    }
    html_print(html, "<p class=\"left-out\">Left out: ");
    if (scene->earlier) {
        html_print(html, "%" PRId64 " earlier call%s%s", scene->earlier, plural(scene->earlier),
                   scene->hides_nested ? ", and " : "");
    }
    html_print(html, "%s. See <code>p2ptrace show --rank %d</code>.</p>",
               scene->hides_nested ? "the calls made inside these" : "", scene->mark.process->rank);
}

void print_scene_calls(struct html *html, const struct scene *scene, const struct trace *trace, bool open)
{
    int rank = scene->mark.process->rank;
    if (!scene->frames) {
        html_print(html,
                   "<p class=\"left-out\">The stack and the earlier calls are left out: rank %d's trace "
                   "changed while it was read.</p>\n",
                   rank);
        return;
    }
    html_print(html,
               "<details class=\"lead-up\"%s><summary>Calls leading up to it <span class=\"faint\">on rank "
               "%d</span></summary><div class=\"scroll\" tabindex=\"0\"><table class=\"calls\">\n"
               "<thead><tr><th class=\"r\">Start, s</th><th>Call</th><th class=\"r\">Device</th><th "
               "class=\"r\">Took</th><th>At</th></tr></thead>\n",
               open ? " open" : "", rank);
    for (guint i = 0; i < scene->calls->len; i++) {
        print_call(html, scene, &g_array_index(scene->calls, struct scene_call, i), trace->start_ns);
    }
    html_print(html, "</table></div>");
    print_what_is_hidden(html, scene);
    html_print(html, "</details>\n");
}
