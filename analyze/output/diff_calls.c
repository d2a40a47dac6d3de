#include "analyze/output/diff_calls.h"

#include "analyze/base/text.h"
#include "analyze/symbols/frame_text.h"

#include <inttypes.h>
#include <string.h>

/* What a screen has room for. */
enum {
    LINES_A_CALL = 4,
    INNER_ROWS = 6,
    STATE_ROWS = 6,
    EXCERPT_ROWS = 10,
};

static bool is_among(const struct field *field, const GArray *contrasts)
{
    for (guint i = 0; i < contrasts->len; i++) {
        if (strcmp(g_array_index(contrasts, struct contrast, i).name, field->name) == 0) {
            return true;
        }
    }
    return false;
}

/* With contrasts, it leaves out the arguments that are not among them. */
static void append_arguments(GString *text, const struct quotation *call, const GArray *contrasts)
{
    const char *separator = "";
    bool leaves_out = false;
    g_string_append_c(text, '(');
    for (guint i = 0; i < call->fields->len; i++) {
        const struct field *field = &g_array_index(call->fields, struct field, i);
        if (field->kind >= FIELD_DEVICE) {
            continue;
        }
        if (contrasts ? is_among(field, contrasts) : strcmp(field->shown, SOME_ADDRESS) != 0) {
            g_string_append_printf(text, "%s%s=%s", separator, field->name, field->shown);
            separator = ", ";
        } else {
            leaves_out |= contrasts != NULL;
        }
    }
    g_string_append_printf(text, "%s%s)", leaves_out ? separator : "", leaves_out ? "..." : "");
}

static void append_call(GString *text, const struct quotation *call, const GArray *contrasts,
                        bool with_result)
{
    const struct field *result = fields_find(call->fields, "result");
    const struct field *device = fields_find(call->fields, "current device");
    g_string_append(text, call->name);
    if (!result) {
        return;
    }
    append_arguments(text, call, contrasts);
    if (device && contrasts && is_among(device, contrasts)) {
        g_string_append_printf(text, " on device %s", device->shown);
    }
    if (call->is_stuck) {
        g_string_append(text, call->is_poll ? " never found anything" : " never returned");
    } else if (with_result || call->has_failed || (contrasts && is_among(result, contrasts))) {
        g_string_append_printf(text, " = %s", result->shown);
    }
}

char *quotation_text(const struct quotation *call)
{
    GString *text = g_string_new(NULL);
    append_call(text, call, NULL, true);
    return g_string_free(text, FALSE);
}

static GString *start_cell(const struct quotation *call, bool with_place)
{
    GString *text = g_string_new(NULL);
    if (call && with_place) {
        g_autofree char *position = frame_short_position(&call->place.frame);
        g_string_printf(text, "%s ", position);
    }
    return text;
}

static int marker_of(const struct line *line)
{
    if (line->calls[SIDE_A] && line->calls[SIDE_B]) {
        return line->relation == RELATION_EQUAL ? ' ' : line->relation == RELATION_VARIED ? '~' : '|';
    }
    return line->relation == RELATION_ADDED ? '+' : line->calls[SIDE_A] ? '<' : '>';
}

static char *cell_of(const struct line *line, enum side side, const GArray *contrasts, bool with_place)
{
    const struct quotation *call = line->calls[side];
    GString *text = start_cell(call, with_place);
    if (call && (line->relation == RELATION_ADDED || line->relation == RELATION_VARIED)) {
        g_string_append_printf(text, "%s: ", library_or_runtime(call->library));
    }
    if (call && line->count > 1) {
        g_string_append_printf(text, "%s and %" PRId64 " more", call->name, line->count - 1);
    } else if (call) {
        append_call(text, call, contrasts, false);
    }
    return g_string_free(text, FALSE);
}

static void print_row(const struct columns *columns, const struct line *line, bool with_place,
                      bool everything)
{
    if (!line->calls[SIDE_A] && !line->calls[SIDE_B]) {
        columns_print_across(columns, TONE_FAINT, 2, "... %" PRId64 " call%s %s", line->count,
                             plural(line->count),
                             line->relation == RELATION_BEYOND ? "not compared" : "alike");
        return;
    }
    bool is_change = line->relation == RELATION_CHANGED || line->relation == RELATION_VARIED;
    g_autoptr(GArray) contrasts = is_change ? contrast_calls(line->calls[SIDE_A], line->calls[SIDE_B]) : NULL;
    /* With none, it is an object that differs, and the numbers show which. */
    const GArray *chosen = contrasts && contrasts->len && !everything ? contrasts : NULL;
    g_autofree char *left = cell_of(line, SIDE_A, chosen, with_place);
    g_autofree char *right = cell_of(line, SIDE_B, chosen, with_place);
    bool counts = relation_counts(line->relation);
    columns_print(columns, (struct cells){.left = left,
                                          .right = right,
                                          .marker = marker_of(line),
                                          .tone = counts ? TONE_CONTRAST : TONE_FAINT,
                                          .most_lines = everything ? 0
                                                        : counts   ? LINES_A_CALL
                                                                   : 1});
}

void diff_print_calls(const struct columns *columns, const struct divergence *divergence, bool everything)
{
    g_autoptr(GString) left = start_cell(divergence->calls[SIDE_A], true);
    g_autoptr(GString) right = start_cell(divergence->calls[SIDE_B], true);
    struct line line = {.relation = RELATION_CHANGED};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        line.calls[side] = divergence->calls[side];
        if (line.calls[side]) {
            append_call(side == SIDE_A ? left : right, line.calls[side], NULL, true);
        }
    }
    columns_print(columns, (struct cells){.left = left->str,
                                          .right = right->str,
                                          .marker = marker_of(&line),
                                          .tone = TONE_CONTRAST,
                                          .most_lines = everything ? 0 : 2 * LINES_A_CALL});
}

static void print_contrast(const struct columns *columns, const struct contrast *contrast, bool everything)
{
    const char *const *values = contrast->values;
    g_autofree char *left =
        g_strdup_printf("%s: %s", contrast->name, values[SIDE_A] ? values[SIDE_A] : "none");
    g_autofree char *right =
        g_strdup_printf("%s: %s", contrast->name, values[SIDE_B] ? values[SIDE_B] : "none");
    columns_print(columns, (struct cells){.left = left,
                                          .right = right,
                                          .marker = contrast->differs ? '|' : ' ',
                                          .tone = contrast->differs ? TONE_CONTRAST : TONE_PLAIN,
                                          .most_lines = everything ? 0 : LINES_A_CALL});
}

static void print_omission(const struct columns *columns, int64_t count)
{
    if (count > 0) {
        columns_print_across(columns, TONE_FAINT, 2, "... %" PRId64 " more", count);
    }
}

/* The rows up to the one that went wrong, or else those around the first that differs. */
static guint first_inner_shown(const GArray *inside)
{
    guint first_difference = inside->len;
    for (guint i = 0; i < inside->len; i++) {
        const struct line *line = &g_array_index(inside, struct line, i);
        for (enum side side = SIDE_A; side < SIDES && line->relation != RELATION_EQUAL; side++) {
            if (line->calls[side] && (line->calls[side]->has_failed || line->calls[side]->is_stuck)) {
                return i + 1 - MIN(i + 1, INNER_ROWS);
            }
            first_difference = MIN(first_difference, i);
        }
    }
    return MIN(first_difference - MIN(first_difference, 1), inside->len - MIN(inside->len, INNER_ROWS));
}

static void print_inside(const struct columns *columns, const GArray *inside, bool everything)
{
    guint first = everything ? 0 : first_inner_shown(inside);
    guint end = everything ? inside->len : MIN(inside->len, first + INNER_ROWS);
    columns_print_across(columns, TONE_HEADING, 0, "Inside it:");
    print_omission(columns, first);
    for (guint i = first; i < end; i++) {
        print_row(columns, &g_array_index(inside, struct line, i), false, everything);
    }
    print_omission(columns, inside->len - end);
}

static void print_state(const struct columns *columns, const GArray *state, bool everything)
{
    columns_print_across(columns, TONE_HEADING, 0, "State at the call:");
    guint shown = 0;
    for (guint i = 0; i < state->len; i++) {
        const struct contrast *contrast = &g_array_index(state, struct contrast, i);
        if (everything || shown < (contrast->differs ? 2U : 1U) * STATE_ROWS) {
            print_contrast(columns, contrast, everything);
            shown++;
        }
    }
    print_omission(columns, state->len - shown);
}

void diff_print_evidence(const struct columns *columns, const struct divergence *divergence, bool everything)
{
    for (guint i = 0; i < divergence->contrasts->len; i++) {
        const struct contrast *contrast = &g_array_index(divergence->contrasts, struct contrast, i);
        if (contrast->kind != FIELD_RESULT) {
            print_contrast(columns, contrast, everything);
        }
    }
    if (divergence->inside->len) {
        print_inside(columns, divergence->inside, everything);
    }
    if (divergence->state->len) {
        print_state(columns, divergence->state, everything);
    }
}

static void print_threads(const struct columns *columns, const struct line *line)
{
    g_autofree char *left = g_strdup_printf("thread %" PRId64, line->threads[SIDE_A]);
    g_autofree char *right = g_strdup_printf("thread %" PRId64, line->threads[SIDE_B]);
    columns_print(columns, (struct cells){.left = line->threads[SIDE_A] ? left : "no such thread",
                                          .right = line->threads[SIDE_B] ? right : "no such thread",
                                          .marker = ' ',
                                          .tone = TONE_HEADING});
}

void diff_print_lines(const struct columns *columns, const struct story *story, bool everything)
{
    int64_t unseen = story->differences - (story->first.kind >= DIVERGENCE_ENDED);
    guint end = everything ? story->lines->len : MIN(story->lines->len, EXCERPT_ROWS);
    for (guint i = 0; i < end; i++) {
        const struct line *line = &g_array_index(story->lines, struct line, i);
        if (story->has_threads && (i == 0 || line[-1].lane != line->lane)) {
            print_threads(columns, line);
        }
        if (i == 0 && story->calls_before) {
            columns_print_across(columns, TONE_FAINT, 2, "... %" PRId64 " earlier call%s",
                                 story->calls_before, plural(story->calls_before));
        }
        print_row(columns, line, true, everything);
        unseen -= relation_counts(line->relation);
    }
    if (unseen > 0) {
        columns_print_across(columns, TONE_PLAIN, 2, "... and %" PRId64 " more difference%s%s", unseen,
                             plural(unseen), everything ? "" : "; --all shows them");
    }
}
