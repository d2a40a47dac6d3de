#include "analyze/base/text.h"
#include "analyze/hang/wording.h"
#include "analyze/output/hang_report.h"
#include "analyze/symbols/frame_text.h"

enum {
    GROUPS_IN_FULL = 3,
    GROUPS_LISTED = 6,
    CALLERS_LISTED = 2,
    LIBRARY_FRAMES_LISTED = 3,
};

static void print_frames(FILE *out, const char *title, const GArray *frames)
{
    for (guint i = 0; frames && i < frames->len; i++) {
        g_autofree char *text = frame_describe(&g_array_index(frames, struct frame, i));
        print_line(out, "    %-8s #%-2u %s", i ? "" : title, i, text);
    }
}

/* The program's frames above the one that is shown already. */
static void print_callers(FILE *out, const GArray *frames, const struct frame *shown)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool past = false;
    for (guint i = 0, count = 0; frames && i < frames->len && count < CALLERS_LISTED; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        if (past && frame->line && !module_is_vendors(frame->module) && !module_is_pythons(frame->module)) {
            g_autofree char *text = frame_describe(frame);
            g_string_append_printf(list, "%s%s", count++ ? ", from " : "", text);
        }
        past |= frame->offset == shown->offset && frame->line == shown->line;
    }
    if (list->len > 0) {
        print_wrapped(out, 8, "    called from %s", list->str);
    }
}

/* The functions between the program's line and the point where the thread was. */
static char *name_inner_functions(const struct sighting *sighting)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0, count = 0;
         sighting->frames && i < sighting->frames->len && count < LIBRARY_FRAMES_LISTED; i++) {
        const struct frame *frame = &g_array_index(sighting->frames, struct frame, i);
        if (frame->module == sighting->place.frame.module && frame->offset == sighting->place.frame.offset) {
            break;
        }
        if (frame->function && (i == 0 || frame->function != frame[-1].function)) {
            g_string_append_printf(list, "%s%s", count++ ? " < " : "", frame->function);
        }
    }
    return g_string_free(list, FALSE);
}

char *group_describe_call(const struct group *group)
{
    const struct activity *activity = group->first;
    const struct quote *call = &activity->call;
    if (activity_waits(activity) || activity->ended_inside) {
        return group->size > 1 ? g_strdup_printf("rank %d: %s", call->rank, call->text)
                               : g_strdup(call->text);
    }
    g_autofree char *position = frame_position(&call->place.frame);
    return call->name && activity_place(activity) != &call->place
               ? g_strdup_printf("its last call was %s, at %s", call->name, position)
               : NULL;
}

char *group_describe_sighting(const struct group *group)
{
    const struct sighting *sighting = activity_sighting(group->first);
    g_autofree char *seen = sighting_describe(sighting);
    g_autofree char *functions = name_inner_functions(sighting);
    return seen || *functions
               ? g_strconcat(seen ? seen : "in", *functions ? (seen ? ": " : " ") : "", functions, NULL)
               : NULL;
}

static void print_details(FILE *out, const struct group *group, bool everything)
{
    const struct activity *activity = group->first;
    const struct sighting *sighting = activity_sighting(activity);
    const struct place *place = activity_place(activity);
    g_autofree char *note = place_note(place);
    g_autofree char *call = group_describe_call(group);
    g_autofree char *seen = group_describe_sighting(group);
    if (note) {
        print_line(out, "    (%s)", note);
    }
    if (!everything) {
        print_callers(out, place == &activity->call.place ? activity->frames : sighting->frames,
                      &place->frame);
    }
    if (call) {
        print_wrapped(out, 8, "    %s", call);
    }
    if (seen) {
        print_wrapped(out, 8, "    %s", seen);
    }
    if (everything) {
        print_frames(out, "call", activity->frames);
        print_frames(out, "thread", sighting->frames);
    }
}

char *group_describe_who(const struct group *group)
{
    const struct activity *activity = group->first;
    g_autofree char *who = ranks_describe(&group->ranks);
    if (activity->thread == activity->party->process.pid) {
        return g_steal_pointer(&who);
    }
    return group->size > 1 ? g_strdup_printf("%s (not the main thread)", who)
                           : g_strdup_printf("%s (thread %" G_GINT64_FORMAT ")", who, activity->thread);
}

char *group_describe_where(const struct group *group)
{
    const struct activity *activity = group->first;
    const struct place *place = activity_place(activity);
    g_autofree char *where = frame_describe(&place->frame);
    return place == &activity->call.place && !activity_waits(activity) && !activity->ended_inside
               ? g_strdup_printf("after %s at %s", activity->call.name, where)
               : g_strdup_printf("at %s", where);
}

static void print_group(FILE *out, const struct group *group, bool in_full, bool everything)
{
    g_autofree char *who = group_describe_who(group);
    g_autofree char *what = group_describe(group);
    g_autofree char *where = group_describe_where(group);
    print_wrapped(out, 8, "%s %s: %s", group->first->party->culprit ? "*" : " ", who, what);
    print_line(out, "    %s", where);
    if (in_full) {
        print_details(out, group, everything);
    }
}

static void print_note(FILE *out, const struct note *note)
{
    if (!note->quote.text) {
        print_wrapped(out, 2, "- %s", note->text);
        return;
    }
    g_autofree char *position = frame_position(&note->quote.place.frame);
    print_wrapped(out, 2, "- %s; at %s:", note->text, position);
    print_wrapped(out, 8, "    %s", note->quote.text);
}

char *hang_describe_verdict(const struct hang *hang)
{
    return g_strdup_printf("%s: %s%s%s%s", hang_verdict_name(hang->verdict), hang->summary,
                           hang->job ? ", in job " : "", hang->job ? hang->job : "",
                           hang->running && hang->verdict != HANG_NONE ? " (still running)" : "");
}

void hang_print_text(FILE *out, const struct hang *hang, bool everything)
{
    g_autofree char *verdict = hang_describe_verdict(hang);
    print_wrapped(out, 2, "%s", verdict);
    guint count = everything ? hang->groups->len : MIN(hang->groups->len, GROUPS_LISTED);
    for (guint i = 0; i < count; i++) {
        fputs(i == 0 ? "\n" : "", out);
        print_group(out, hang->groups->pdata[i],
                    everything || (i < GROUPS_IN_FULL && hang->verdict != HANG_NONE), everything);
    }
    if (count < hang->groups->len) {
        print_line(out, "  and %u more group%s of ranks; 'p2ptrace hang --all' prints them",
                   hang->groups->len - count, plural(hang->groups->len - count));
    }
    for (guint i = 0; i < hang->notes->len; i++) {
        fputs(i == 0 ? "\n" : "", out);
        print_note(out, &g_array_index(hang->notes, struct note, i));
    }
    if (hang->advice) {
        print_wrapped(out, 5, "try: %s", hang->advice);
    }
}
