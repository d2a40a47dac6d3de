#include "analyze/base/nearest.h"
#include "analyze/base/text.h"
#include "analyze/rules/rule_set.h"
#include "analyze/rules/suppressions.h"

#include <string.h>

/* What g_utf8_make_valid leaves for a byte that is not text. */
#define NOT_TEXT "\uFFFD"
#define BLANKS "[\\s\\x{FEFF}\\x{200B}]*+"
#define QUOTES "\"'\u201C\u201D\u2018\u2019"

/* A key and its value, which is quoted, or bare and not the next key. */
static const char condition_pattern[] =
    "\\G" BLANKS "(\\w+)" BLANKS "[=:]" BLANKS "(?|[" QUOTES "]([^" QUOTES "]*)[" QUOTES "]"
    "|(?!(?i:rule|function|path)\\s*=|[#" QUOTES "])((?:,\\s*+(?!\\w+\\s*[=:]|#)|[^\\s\\x{200B}])+))";
static const char end_pattern[] = "\\G" BLANKS "(#|$)";

struct parser {
    GRegex *condition;
    GRegex *end;
};

/* A folder matches all that is under it, so a slash after it adds nothing. */
static char *tidy_path(const char *glob)
{
    while (g_str_has_prefix(glob, "./") && glob[2]) {
        glob += 2;
    }
    size_t length = strlen(glob);
    return g_strndup(glob, length > 1 && glob[length - 1] == '/' ? length - 1 : length);
}

static bool add_condition(struct suppression *suppression, const char *key, const char *value, GError **error)
{
    static const char *const keys[] = {"rule", "function", "path", NULL};
    const char *nearest = nearest_name(key, keys);
    if (g_ascii_strcasecmp(key, nearest) != 0) {
        return set_error(error, "there is no key '%s' (the nearest is '%s')", key, nearest);
    }
    if (!*value) {
        return set_error(error, "%s has no value", nearest);
    }
    if (g_str_equal(nearest, "rule")) {
        suppression->rules = suppression->rules ? suppression->rules : rule_set_new();
        return rule_set_add(suppression->rules, value, error);
    }
    bool is_path = g_str_equal(nearest, "path");
    char **glob = is_path ? &suppression->path : &suppression->function;
    if (*glob) {
        return set_error(error, "%s is given twice; put each on a line of its own", nearest);
    }
    if (g_str_has_suffix(value, ",") || (is_path && strchr(value, ','))) {
        return set_error(error, "%s takes one glob, with no comma after it; put each on a line of its own",
                         nearest);
    }
    *glob = is_path ? tidy_path(value) : g_strdup(value);
    return true;
}

static bool parse_line(const struct parser *parser, const char *line, struct suppression *suppression,
                       GError **error)
{
    int start = 0;
    int position = 0;
    while (!g_regex_match_full(parser->end, line, -1, position, 0, NULL, NULL)) {
        g_autoptr(GMatchInfo) match = NULL;
        bool matched = g_regex_match_full(parser->condition, line, -1, position, 0, &match, NULL);
        g_autofree char *text =
            g_strstrip(matched ? g_match_info_fetch(match, 0) : g_strdup(line + position));
        if (strstr(text, NOT_TEXT)) {
            return set_error(error, "this is not text; save the file as UTF-8");
        }
        if (!matched) {
            return set_error(error, "expected rule=NAME, function=GLOB or path=GLOB, not '%.60s'", text);
        }
        g_autofree char *key = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        if (!add_condition(suppression, key, value, error)) {
            return false;
        }
        g_match_info_fetch_pos(match, 1, position == 0 ? &start : NULL, NULL);
        g_match_info_fetch_pos(match, 0, NULL, &position);
    }
    suppression->text = g_strndup(line + start, (gsize)(position - start));
    return true;
}

static char *read_text(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, error)) {
        return NULL;
    }
    /* Windows PowerShell's ">" writes UTF-16. */
    if (!g_str_has_prefix(bytes, "\xFF\xFE") && !g_str_has_prefix(bytes, "\xFE\xFF")) {
        return g_utf8_make_valid(bytes, (gssize)length);
    }
    gsize converted = 0;
    g_autofree char *text = g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, &converted, error);
    g_prefix_error(error, "%s: damaged UTF-16: ", path);
    return text ? g_utf8_make_valid(text, (gssize)converted) : NULL;
}

bool suppressions_read(GPtrArray *suppressions, const char *path, GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text) {
        return false;
    }
    g_autoptr(GRegex) condition = g_regex_new(condition_pattern, 0, 0, NULL);
    g_autoptr(GRegex) end = g_regex_new(end_pattern, 0, 0, NULL);
    g_auto(GStrv) lines = g_regex_split_simple("\\r\\n?|\\n", text, 0, 0);
    for (int i = 0; lines[i]; i++) {
        struct suppression *suppression = g_new(struct suppression, 1);
        *suppression = (struct suppression){.file = g_intern_string(path), .line = i + 1};
        g_ptr_array_add(suppressions, suppression);
        if (!parse_line(&(struct parser){condition, end}, lines[i], suppression, error)) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return false;
        }
        if (!*suppression->text) {
            g_ptr_array_remove_index(suppressions, suppressions->len - 1);
        }
    }
    return true;
}
