#include "analyze/commands/output_file.h"

#include "analyze/base/text.h"
#include "include/journal.h"
#include "interpose/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SQLITE_MAGIC "SQLite format 3"

enum {
    USUAL_MODE = 0664
};

struct printing {
    output_printer *print;
    void *data;
};

static bool set_system_error(GError **error)
{
    return set_error(error, "%s", g_strerror(errno));
}

static const int ending_signals[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
static const char *volatile unfinished;

static void remove_unfinished(int number)
{
    if (unfinished) {
        unlink(unfinished);
    }
    raise(number);
}

/* Null ends it. A signal that is ignored, as under nohup, stays so. */
static void remove_if_interrupted(const char *path)
{
    const struct sigaction once = {.sa_handler = remove_unfinished, .sa_flags = (int)SA_RESETHAND};
    unfinished = path;
    for (size_t i = 0; path && i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction former;
        if (sigaction(ending_signals[i], NULL, &former) == 0 && former.sa_handler == SIG_DFL) {
            sigaction(ending_signals[i], &once, NULL);
        }
    }
}

/* A file that its owner made private stays so. */
static int mode_in_place_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (int)(status.st_mode & USUAL_MODE) | S_IRUSR | S_IWUSR : USUAL_MODE;
}

bool output_replace(const char *path, file_filler *fill, void *data, GError **error)
{
    /* SQLite would take a relative name that starts with "file:" for a URI. */
    g_autofree char *temporary = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, mode_in_place_of(path));
    if (descriptor < 0) {
        return set_system_error(error);
    }
    close(descriptor);
    remove_if_interrupted(temporary);
    bool replaced = fill(temporary, data, error) && (rename(temporary, path) == 0 || set_system_error(error));
    if (!replaced) {
        unlink(temporary);
    }
    remove_if_interrupted(NULL);
    return replaced;
}

static bool print_into(const char *path, void *data, GError **error)
{
    const struct printing *printing = data;
    FILE *out = fopen(path, "we");
    if (!out) {
        return set_system_error(error);
    }
    bool wanted = printing->print(out, printing->data);
    bool written = !ferror(out);
    return ((fclose(out) == 0 && written) || set_system_error(error)) && wanted;
}

/* By its first bytes, so that a damaged trace, or one of a newer format, is safe too. */
static bool holds_no_trace(const char *path, GError **error)
{
    char start[sizeof SQLITE_MAGIC] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        return set_system_error(error);
    }
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    return (!g_str_has_prefix(start, SQLITE_MAGIC) && !g_str_has_prefix(start, JOURNAL_MAGIC)) ||
           set_error(error, "it holds a trace or another database");
}

/* As /dev/stdout is. To open it again would empty a log that is being appended to. */
static bool is_standard_output(const char *path)
{
    struct stat named;
    struct stat output;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 && named.st_dev == output.st_dev &&
           named.st_ino == output.st_ino;
}

static bool print_to_path(const char *path, struct printing *printing, GError **error)
{
    struct stat status;
    if (g_str_has_suffix(path, STORE_DATABASE_SUFFIX) || g_str_has_suffix(path, STORE_JOURNAL_SUFFIX)) {
        return set_error(error, "that name would pass for a trace");
    }
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && !holds_no_trace(path, error)) {
        return false;
    }
    if (is_standard_output(path)) {
        return printing->print(stdout, printing->data);
    }
    /* A link stays, and what it leads to is replaced. */
    g_autofree char *real = realpath(path, NULL);
    const char *target = real ? real : path;
    bool in_place = lstat(target, &status) == 0 && !S_ISREG(status.st_mode);
    return in_place ? print_into(path, printing, error) : output_replace(target, print_into, printing, error);
}

bool output_print(const char *path, output_printer *print, void *data)
{
    if (strcmp(path, "-") == 0) {
        return print(stdout, data);
    }
    g_autoptr(GError) error = NULL;
    bool written = print_to_path(path, &(struct printing){print, data}, &error);
    if (error) {
        print_diagnostic("cannot write %s: %s", path, error->message);
    }
    return written;
}
