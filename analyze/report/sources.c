#include "analyze/report/sources.h"

#include "analyze/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINES_BEFORE = 4,
    LINES_AFTER = 3,
    WIDEST_LINE = 200,
    TAB_WIDTH = 8,
    LARGEST_FILE = 16 << 20,
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

char *source_root_resolve(const char *folder, GError **error)
{
    g_autofree char *real = realpath(folder, NULL);
    if (!real || !g_file_test(real, G_FILE_TEST_IS_DIR)) {
        set_error(error, "%s", g_strerror(real ? ENOTDIR : errno));
        return NULL;
    }
    return g_build_filename(real, "/", NULL);
}

/* The real path, if that is a regular file under the root. Hidden ones, such as .env, hold secrets. */
static char *confine(const char *root, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    bool allowed = real && g_str_has_prefix(real, root) && !strstr(real + strlen(root) - 1, "/.") &&
                   g_file_test(real, G_FILE_TEST_IS_REGULAR);
    return allowed ? g_steal_pointer(&real) : NULL;
}

/* A program that was built elsewhere: the longest tail of the path that the root holds. */
static char *find_by_tail(const char *root, const char *file)
{
    g_autofree char *plain = g_canonicalize_filename(file, "/");
    char *found = NULL;
    for (const char *tail = plain; tail && !found; tail = strchr(tail + 1, '/')) {
        g_autofree char *path = g_build_filename(root, tail, NULL);
        found = confine(root, path);
    }
    return found;
}

/* A line that is not UTF-8 is taken for Latin-1. */
static char *make_legible(const char *line, size_t length)
{
    bool is_utf8 = g_utf8_validate_len(line, length, NULL);
    GString *text = g_string_new(NULL);
    const char *at = line;
    for (int column = 0; at < line + length && column < WIDEST_LINE;
         at = is_utf8 ? g_utf8_next_char(at) : at + 1) {
        if (*at == '\t') {
            int width = TAB_WIDTH - column % TAB_WIDTH;
            g_string_append_printf(text, "%*s", width, "");
            column += width;
        } else {
            g_string_append_unichar(text, is_utf8 ? g_utf8_get_char(at) : (guchar)*at);
            column++;
        }
    }
    g_string_append(text, at < line + length ? "…" : "");
    return g_string_free(text, FALSE);
}

static bool add_line(GPtrArray *lines, const char *line, size_t length, GError **error)
{
    if (strlen(line) != length) {
        return set_error(error, "it is not text");
    }
    while (length > 0 && g_ascii_isspace(line[length - 1])) {
        length--;
    }
    size_t skipped = g_str_has_prefix(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_ptr_array_add(lines, make_legible(line + skipped, length - skipped));
    return true;
}

static bool read_lines(struct source_excerpt *excerpt, FILE *file, int wanted, GError **error)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE) {
        return set_error(error, "it is too large for a source file");
    }
    g_autofree char *line = NULL;
    size_t room = 0;
    int number = 0;
    excerpt->first_line = MAX(wanted, LINES_BEFORE + 1) - LINES_BEFORE;
    for (ssize_t length; number - LINES_AFTER < wanted && (length = getline(&line, &room, file)) > 0;) {
        if (++number >= excerpt->first_line && !add_line(excerpt->lines, line, (size_t)length, error)) {
            return false;
        }
    }
    return (wanted > 0 && number >= wanted) || set_error(error, "it has no line %d", wanted);
}

bool source_excerpt_read(struct source_excerpt *excerpt, const char *root, const char *file, int line,
                         GError **error)
{
    *excerpt = (struct source_excerpt){.lines = g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *path = g_path_is_absolute(file) ? confine(root, file) : NULL;
    if (!path && strlen(file) < PATH_MAX) {
        path = find_by_tail(root, file);
        excerpt->moved = true;
    }
    if (!path) {
        return set_error(error, "it is not a file under the source root, or is hidden");
    }
    excerpt->path = g_strdup(path + strlen(root));
    /* The flags are for a file that has been swapped since it was looked at. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) {
        return set_error(error, "%s", g_strerror(errno));
    }
    FILE *stream = fdopen(descriptor, "r");
    bool found = read_lines(excerpt, stream, line, error);
    fclose(stream);
    return found;
}

void source_excerpt_clear(struct source_excerpt *excerpt)
{
    g_free(excerpt->path);
    g_ptr_array_unref(excerpt->lines);
}
