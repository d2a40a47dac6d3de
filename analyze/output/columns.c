#include "analyze/output/columns.h"

#include "analyze/base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 120,
    LEAST_WIDTH = 40,
    GREATEST_WIDTH = 1000,
    MARGIN = 2,
    GUTTER = 3,
};

#define ELLIPSIS "..."

struct columns columns_for(FILE *out)
{
    const char *no_colour = g_getenv("NO_COLOR");
    const char *variable = g_getenv("COLUMNS");
    gint64 width = USUAL_WIDTH;
    struct winsize window;
    if (!(variable && g_ascii_string_to_signed(variable, 10, 1, G_MAXINT, &width, NULL))) {
        width = ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_WIDTH;
    }
    return (struct columns){
        .out = out,
        .width = (int)CLAMP(width, LEAST_WIDTH, GREATEST_WIDTH),
        .has_colour =
            isatty(fileno(out)) && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
    };
}

static int width_of(const char *character)
{
    gunichar code = g_utf8_get_char(character);
    return g_unichar_iszerowidth(code) ? 0 : 1 + g_unichar_iswide(code);
}

static const char *end_of_room(const char *text, int room)
{
    for (; *text && width_of(text) <= room; text = g_utf8_next_char(text)) {
        room -= width_of(text);
    }
    return text;
}

/* After the last space, bracket or colon that fits, if there is one. */
static const char *line_end(const char *text, int room)
{
    const char *end = end_of_room(text, room);
    for (const char *cut = end; *end && cut > text + 1; cut--) {
        if (*cut == ' ' || cut[-1] == '(' || (cut[-1] == ':' && *cut == '/')) {
            return cut;
        }
    }
    return end;
}

/* Prints one line of an escaped text and moves past it. Returns the room that is left. */
static int print_part(const struct columns *columns, const char *colour, const char **text, int room,
                      bool is_last)
{
    const char *start = *text;
    bool is_cut = is_last && *end_of_room(start, room);
    const char *end = is_cut ? end_of_room(start, room - (int)strlen(ELLIPSIS)) : line_end(start, room);
    if (columns->has_colour && colour && end > start) {
        fprintf(columns->out, "\033[%sm%.*s\033[0m", colour, (int)(end - start), start);
    } else {
        fwrite(start, 1, (size_t)(end - start), columns->out);
    }
    room -= is_cut ? fprintf(columns->out, ELLIPSIS) : 0;
    *text = is_cut ? "" : end + strspn(end, " ");
    for (; start < end; start = g_utf8_next_char(start)) {
        room -= width_of(start);
    }
    return room;
}

static const char *colour_of(enum tone tone, bool on_the_left)
{
    static const char *const colours[] = {[TONE_HEADING] = "1", [TONE_FAINT] = "2", [TONE_CONTRAST] = "32"};
    return tone == TONE_CONTRAST && on_the_left ? "31" : colours[tone];
}

void columns_print_across(const struct columns *columns, enum tone tone, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (columns->layout) {
        columns->layout->across(columns->medium, tone, indent, raw);
        return;
    }
    g_autofree char *text = text_escape(raw);
    int margin = indent;
    for (const char *rest = text; *rest; margin = indent + MARGIN) {
        fprintf(columns->out, "%*s", margin, "");
        print_part(columns, colour_of(tone, true), &rest, columns->width - margin, false);
        fputc('\n', columns->out);
    }
}

void columns_print(const struct columns *columns, struct cells cells)
{
    if (columns->layout) {
        columns->layout->cells(columns->medium, &cells);
        return;
    }
    g_autofree char *label = text_escape(cells.label ? cells.label : "");
    g_autofree char *left = text_escape(cells.left ? cells.left : "");
    g_autofree char *right = text_escape(cells.right ? cells.right : "");
    const char *rests[] = {label, left, right};
    int label_room = cells.label ? CLAMP(cells.label_width, MARGIN * 2, columns->width / 3) : 0;
    int room = (columns->width - MARGIN - GUTTER - (cells.label ? label_room + MARGIN : 0)) / 2;
    for (int line = 1; line == 1 || *rests[0] || *rests[1] || *rests[2]; line++) {
        int indent = line > 1 && !cells.label ? MARGIN : 0;
        bool is_last = line == cells.most_lines;
        int padding = MARGIN + indent;
        if (cells.label) {
            fprintf(columns->out, "%*s", padding, "");
            padding = print_part(columns, NULL, &rests[0], label_room, false) + MARGIN;
        }
        fprintf(columns->out, "%*s", line == 1 || *rests[1] || *rests[2] ? padding : 0, "");
        padding = print_part(columns, colour_of(cells.tone, true), &rests[1], room - indent, is_last);
        int marker = line == 1 ? cells.marker : ' ';
        if (marker != ' ' || *rests[2]) {
            fprintf(columns->out, "%*s %c%*s", padding, "", marker, *rests[2] ? 1 + indent : 0, "");
        }
        print_part(columns, colour_of(cells.tone, false), &rests[2], room - indent, is_last);
        fputc('\n', columns->out);
    }
}
