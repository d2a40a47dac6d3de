#include "analyze/report/html.h"

#include "analyze/base/text.h"

#include <inttypes.h>
#include <string.h>

/* In bytes, before and after escaping. */
enum {
    LONGEST_TEXT = 4000,
    LONGEST_MARKUP = 6000,
};

static char *escape(const char *text, size_t length)
{
    g_autofree char *start = g_strndup(text, length);
    g_autofree char *visible = text_escape(start);
    return g_markup_escape_text(visible, -1);
}

/* The only way by which text reaches the page. */
static void append_text(GString *markup, const char *text)
{
    size_t length = strnlen(text, LONGEST_TEXT);
    g_autofree char *escaped = escape(text, length);
    while (strlen(escaped) > LONGEST_MARKUP) {
        length /= 2;
        g_free(escaped);
        escaped = escape(text, length);
    }
    g_string_append(markup, escaped);
    if (text[length]) {
        g_string_append(markup, "… (the rest of this text is left out)");
    }
}

/* Returns the length of the conversion. */
static size_t append_argument(GString *markup, const char *conversion, va_list *arguments)
{
    if (g_str_has_prefix(conversion, PRId64)) {
        g_string_append_printf(markup, "%" PRId64, va_arg(*arguments, int64_t));
        return strlen(PRId64);
    }
    if (*conversion == 's') {
        append_text(markup, va_arg(*arguments, const char *));
    } else if (*conversion == 'd') {
        g_string_append_printf(markup, "%d", va_arg(*arguments, int));
    } else if (*conversion == 'u') {
        g_string_append_printf(markup, "%u", va_arg(*arguments, unsigned));
    } else {
        g_assert(*conversion == '%');
        g_string_append_c(markup, '%');
    }
    return 1;
}

void html_print(struct html *html, const char *format, ...)
{
    g_autoptr(GString) markup = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%'));) {
        g_string_append_len(markup, format, mark - format);
        format = mark + 1 + append_argument(markup, mark + 1, &arguments);
    }
    va_end(arguments);
    g_string_append(markup, format);
    html->written += fwrite(markup->str, 1, markup->len, html->out);
}

void html_take(struct html *html, const char *tag, const char *class, char *text)
{
    if (text) {
        html_print(html, "<%s class=\"%s\">%s</%s>\n", tag, class, text, tag);
    }
    g_free(text);
}

void html_allow(struct html *html, size_t bytes)
{
    html->limit = html->written + bytes;
}

bool html_fits(const struct html *html, guint index, guint count, guint most)
{
    return index < MIN(count, most) && html->written < html->limit;
}

void html_admit(struct html *html, guint shown, guint count, const char *noun, const char *command)
{
    if (shown < count) {
        html_print(html, "<p class=\"left-out\">Left out: %u of %u %s%s. See <code>p2ptrace %s</code>.</p>\n",
                   count - shown, count, noun, plural(count), command);
    }
}
