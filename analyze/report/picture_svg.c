#include "analyze/base/text.h"
#include "analyze/hang/wording.h"
#include "analyze/report/geometry.h"
#include "analyze/report/sections.h"
#include "analyze/symbols/frame_text.h"

#include <inttypes.h>

enum {
    LONGEST_LABEL = 25, /* in characters */
    TAG_BASELINE = 17,
    FIRST_BASELINE = 29,
    LINE_PITCH = 19,
    ROOM_FOR_TAG = 7,
};

static bool waits_for_any(const struct picture *picture, const struct box *box)
{
    return box->kind == BOX_THREADS &&
           ((const struct group *)picture->hang->groups->pdata[box->group])->waits_for_any;
}

static void print_arrows(struct page *page, const struct picture *picture, int from)
{
    struct html *html = &page->html;
    const struct box *box = &picture->boxes[from];
    for (int to = 0; to < picture->count; to++) {
        const char *kind = box->deadlock & box_bit(to) ? "cycle" : "wait";
        if (box->targets & box_bit(to)) {
            html_print(html,
                       "<path class=\"arrow %s%s\" data-from=\"%d\" data-to=\"%d\" "
                       "marker-end=\"url(#%shead-%s)\" d=\"",
                       kind, waits_for_any(picture, box) ? " any" : "", from, to, page->prefix, kind);
            struct curve curve = arrow_between(picture, from, to);
            html_print(html, "M%d %d Q%d %d %d %d\"/>\n", (int)curve.from.x, (int)curve.from.y,
                       (int)curve.control.x, (int)curve.control.y, (int)curve.to.x, (int)curve.to.y);
        }
    }
}

/* Three lines, to free. */
static GStrv label(const struct hang *hang, const struct box *box)
{
    g_autofree char *who = ranks_describe(&box->ranks);
    const char *lines[4] = {who};
    g_autofree char *what = NULL;
    g_autofree char *where = NULL;
    if (box->kind == BOX_THREADS) {
        const struct activity *activity = ((const struct group *)hang->groups->pdata[box->group])->first;
        const char *state = activity_state_name(activity);
        what = g_strconcat(activity->state == ACTIVITY_WAITING ? "in" : state,
                           activity_waits(activity) ? " " : NULL, activity->call.name, NULL);
        where = frame_short_position(&activity_place(activity)->frame);
        lines[1] = g_str_equal(what, "outside") ? "outside any call" : what;
        lines[2] = where;
    } else if (box->kind == BOX_MORE_GROUPS) {
        what = g_strdup_printf("%u more groups", hang->groups->len - box->group);
        lines[1] = what;
        lines[2] = box->culprit ? "with culprits among them" : "drawn as one";
    } else {
        enum node_kind kind = box->end->kind;
        lines[0] = kind == END_GPU ? "GPU work" : kind == END_ARRIVED ? "the operation itself" : "unknown";
        lines[1] = kind == END_GPU       ? "that needs no other rank"
                   : kind == END_ARRIVED ? "all have entered it"
                                         : "the evidence is missing";
        lines[2] = kind == END_UNKNOWN ? "" : who;
    }
    return g_strdupv((char **)lines);
}

static void print_label(struct html *html, const char *class, int y, const char *text)
{
    g_autofree char *visible = text_escape(text);
    bool is_cut = g_utf8_strlen(visible, -1) > LONGEST_LABEL;
    /* A place ends with its line, which matters most. */
    bool keeps_end = g_str_equal(class, "where");
    glong start = is_cut && keeps_end ? g_utf8_strlen(visible, -1) - LONGEST_LABEL + 1 : 0;
    g_autofree char *part =
        is_cut ? g_utf8_substring(visible, start, start + LONGEST_LABEL - 1) : g_strdup(visible);
    html_print(html, "<text class=\"%s\" x=\"%d\" y=\"%d\">%s%s%s</text>", class, BOX_WIDTH / 2, y,
               is_cut && keeps_end ? "…" : "", part, is_cut && !keeps_end ? "…" : "");
}

/* Null for none. */
static char *describe_tag(const struct box *box)
{
    int64_t count = box->kind == BOX_END ? 0 : ranks_count(&box->ranks);
    if (count > 1) {
        return g_strdup_printf("%" PRId64 " %s", count,
                               box->culprit && box->kind == BOX_THREADS ? "culprits" : "ranks");
    }
    return box->culprit ? g_strdup("culprit") : NULL;
}

static void print_box(struct page *page, const struct hang *hang, const struct box *box)
{
    struct html *html = &page->html;
    struct point middle = middle_of(box);
    g_auto(GStrv) lines = label(hang, box);
    html_print(html, "<g class=\"box%s%s\" transform=\"translate(%d %d)\"><title>%s: %s; %s</title>",
               box->culprit ? " culprit" : "", box->kind == BOX_END ? " end" : "",
               (int)middle.x - BOX_WIDTH / 2, (int)middle.y - BOX_HEIGHT / 2, lines[0], lines[1], lines[2]);
    if (box->kind != BOX_END) {
        html_print(html, "<a href=\"#%sgroup-%u\">", page->prefix, box->group);
    }
    if (box->kind != BOX_END && ranks_count(&box->ranks) > 1) {
        html_print(html, "<rect x=\"4\" y=\"4\" width=\"%d\" height=\"%d\" rx=\"8\"/>", BOX_WIDTH,
                   BOX_HEIGHT);
    }
    html_print(html, "<rect width=\"%d\" height=\"%d\" rx=\"8\"/>", BOX_WIDTH, BOX_HEIGHT);
    g_autofree char *tag = describe_tag(box);
    int baseline = FIRST_BASELINE + (tag ? ROOM_FOR_TAG : 0);
    print_label(html, "who", baseline, lines[0]);
    print_label(html, "what", baseline + LINE_PITCH, lines[1]);
    print_label(html, "where", baseline + 2 * LINE_PITCH, lines[2]);
    if (tag) {
        print_label(html, "tag", TAG_BASELINE, tag);
    }
    html_print(html, box->kind == BOX_END ? "</g>\n" : "</a></g>\n");
}

static void print_frame(struct html *html, const struct box *frame)
{
    struct point middle = middle_of(frame);
    struct point size = size_of(frame);
    g_autofree char *who = ranks_describe(&frame->ranks);
    html_print(html,
               "<rect class=\"frame\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"16\"><title>all of "
               "%s</title></rect>\n",
               (int)(middle.x - size.x / 2), (int)(middle.y - size.y / 2), (int)size.x, (int)size.y, who);
}

static void print_caption(struct html *html, const struct picture *picture)
{
    bool has_dashes = false;
    for (int i = 0; i < picture->count; i++) {
        has_dashes |= waits_for_any(picture, &picture->boxes[i]);
    }
    html_print(html,
               "<figcaption>An arrow means “waits for”, and holds for at least one rank of each "
               "box.%s%s%s</figcaption>",
               has_dashes ? " Where a box's arrows are dashed, any one rank would end the wait." : "",
               picture->boxes[picture->count - 1].kind == BOX_FRAME ? " A frame is all its boxes." : "",
               picture->hang->verdict == HANG_DEADLOCK ? " Bold arrows are the deadlock." : "");
}

static void print_picture(struct page *page, const struct picture *picture)
{
    static const char *const heads[] = {"wait", "cycle"};
    struct html *html = &page->html;
    struct point far = extent_of(picture);
    html_print(html,
               "<figure class=\"waits\"><div class=\"scroll\" tabindex=\"0\"><svg width=\"%d\" height=\"%d\" "
               "viewBox=\"0 0 %d %d\" role=\"group\" aria-label=\"Who waits for whom\">\n",
               (int)far.x, (int)far.y, (int)far.x, (int)far.y);
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
        html_print(html,
                   "<marker id=\"%shead-%s\" class=\"%s\" markerUnits=\"userSpaceOnUse\" markerWidth=\"12\" "
                   "markerHeight=\"10\" refX=\"9\" refY=\"5\" orient=\"auto\"><path d=\"M0 0L12 5L0 "
                   "10z\"/></marker>\n",
                   page->prefix, heads[i], heads[i]);
    }
    for (int i = 0; i < picture->count; i++) {
        print_arrows(page, picture, i);
    }
    for (int i = 0; i < picture->count; i++) {
        if (picture->boxes[i].kind == BOX_FRAME) {
            print_frame(html, &picture->boxes[i]);
        } else {
            print_box(page, picture->hang, &picture->boxes[i]);
        }
    }
    html_print(html, "</svg></div>");
    print_caption(html, picture);
    html_print(html, "</figure>\n");
}

void print_wait_graph(struct page *page, struct hang *hang)
{
    struct picture picture;
    picture_make(&picture, hang);
    uint32_t awaited = 0;
    for (int i = 0; i < picture.count; i++) {
        awaited |= picture.boxes[i].targets;
    }
    if (awaited) {
        picture_arrange(&picture);
        print_picture(page, &picture);
    }
    picture_clear(&picture);
}
