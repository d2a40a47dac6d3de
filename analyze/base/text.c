#include "analyze/base/text.h"

#include "analyze/base/progress.h"

#include <fnmatch.h>
#include <string.h>

enum {
    WRAP_COLUMN = 100
};

bool set_error(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ANALYZE_ERROR, ERROR_UNUSABLE, format, arguments));
    va_end(arguments);
    return false;
}

/* Format characters count too: they can reverse the order in which a line is displayed. */
static bool steers_terminal(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_escape(const char *text)
{
    GString *escaped = g_string_sized_new(strlen(text));
    while (*text) {
        const char *start = text;
        while (g_ascii_isprint(*text)) {
            text++;
        }
        if (text > start) {
            g_string_append_len(escaped, start, text - start);
            continue;
        }
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && !steers_terminal(character)) {
            g_string_append_unichar(escaped, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(escaped, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(escaped, FALSE);
}

__attribute__((format(printf, 1, 0))) static char *format_escaped(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return text_escape(text);
}

void print_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = format_escaped(format, arguments);
    va_end(arguments);
    progress_hide();
    fprintf(out, "%s\n", line);
}

void print_diagnostic(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = format_escaped(format, arguments);
    va_end(arguments);
    progress_hide();
    fprintf(stderr, "p2ptrace: %s\n", line);
}

/* The length of the longest run of whole words that fits, or of the first word if none does. */
static size_t fitting_length(const char *text, size_t room)
{
    size_t length = strnlen(text, room + 1);
    if (length <= room) {
        return length;
    }
    const char *space = memrchr(text, ' ', length);
    return space && space != text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

void print_wrapped(FILE *out, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = format_escaped(format, arguments);
    va_end(arguments);

    progress_hide();
    int margin = 0;
    for (const char *rest = text; *rest; margin = indent) {
        size_t length = fitting_length(rest, (size_t)(WRAP_COLUMN - margin));
        fprintf(out, "%*s%.*s\n", margin, "", (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
}

bool text_matches_any(const char *text, const char *const *globs)
{
    for (; text && *globs; globs++) {
        if (fnmatch(*globs, text, 0) == 0) {
            return true;
        }
    }
    return false;
}

const char *path_tail(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
