#include "analyze/trace/merge.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/commands/output_file.h"

#include <sys/stat.h>

static const char *take_output(int option __attribute__((unused)), const char *value, void *output)
{
    *(const char **)output = value;
    return *value && !g_str_equal(value, "-") ? NULL : "a file name";
}

static bool is_input(const struct trace *trace, const struct stat *output)
{
    for (guint i = 0; i < trace->processes->len; i++) {
        struct stat input;
        if (stat(g_array_index(trace->processes, struct process, i).path, &input) == 0 &&
            input.st_dev == output->st_dev && input.st_ino == output->st_ino) {
            return true;
        }
    }
    return false;
}

/* An earlier merge can be made again; a process's own file cannot. An empty file is what mktemp leaves. */
static bool may_replace(const struct trace *trace, const char *path, GError **error)
{
    struct stat status;
    if (g_str_has_suffix(path, STORE_JOURNAL_SUFFIX)) {
        return set_error(error, "that name would pass for a journal");
    }
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0)) {
        return true;
    }
    if (is_input(trace, &status)) {
        return set_error(error, "it is one of the inputs");
    }
    g_autoptr(sqlite3) db = database_open(path, STORE_OUTLINE, NULL);
    return (db && database_is_merged(db)) || set_error(error, "it exists, and is not a merged trace");
}

static bool merge_into(const char *path, void *trace, GError **error)
{
    g_autoptr(sqlite3) db = NULL;
    /* No rollback journal: until it is renamed, nobody depends on the file. */
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, "unix-none") != SQLITE_OK ||
        sqlite3_exec(db, "PRAGMA journal_mode = OFF", NULL, NULL, NULL) != SQLITE_OK) {
        return set_error(error, "%s", sqlite3_errmsg(db));
    }
    return trace_merge(trace, db, error);
}

static int run(struct invocation *invocation)
{
    const char *output = NULL;
    if (!command_parse(invocation, take_output, &output)) {
        return invocation->status;
    }
    if (!output) {
        return command_misused(invocation, "merge needs -o FILE.db");
    }
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    if (!trace) {
        return STATUS_UNUSABLE;
    }
    g_autoptr(GError) error = NULL;
    if (!may_replace(trace, output, &error) || !output_replace(output, merge_into, trace, &error)) {
        print_diagnostic("cannot write %s: %s", output, error->message);
        return STATUS_UNUSABLE;
    }
    command_warn_of_missing(trace);
    return STATUS_CLEAN;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Join a launch into one portable database, with symbols resolved",
    .help = "Usage: p2ptrace merge [TRACE] -o FILE.db\n"
            "Writes one SQLite file with every process, and with functions and lines filled in, so that\n"
            "it can be read where the binaries are not. It replaces no file but an earlier merge.\n"
            "\n"
            "  -o, --output FILE   the database to write\n" LAUNCH_HELP "\n"
            "Examples:\n"
            "  p2ptrace merge -o run.db\n"
            "  sqlite3 run.db 'SELECT rank, name, file, line FROM calls WHERE result <> 0'\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){{"output", required_argument, NULL, 'o'}, LAUNCH_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
