#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/trace/folder.h"
#include "interpose/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct tally {
    int journals;
    int failures;
};

static bool read_process(const char *path, struct process *process, GError **error)
{
    g_autoptr(sqlite3) db = database_open(path, error);
    g_autoptr(GArray) processes = db ? processes_read(db, path, error) : NULL;
    if (processes) {
        *process = g_array_index(processes, struct process, 0);
    }
    return processes != NULL;
}

/* The database takes the journal's time, so that an old launch does not become the newest. */
static bool convert(const char *journal, const char *database, GError **error)
{
    struct stat status;
    struct store_error cause;
    if (stat(journal, &status) != 0) {
        return set_error(error, "%s", g_strerror(errno));
    }
    if (!store_convert_journal(journal, database, &cause)) {
        return set_error(error, "%s", cause.text);
    }
    utimensat(AT_FDCWD, database, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
    return true;
}

static bool recover_journal(const char *journal, const char *database, GError **error)
{
    struct process process;
    if (read_process(database, &process, NULL) && !process.recovered) {
        print_line(stdout, "%s: skipped, since its process wrote a database at exit", journal);
        return true;
    }
    g_autofree char *spool = folder_describe_absent_spool(journal);
    if (spool) {
        return set_error(error, "%s", spool);
    }
    if (!read_process(journal, &process, error)) {
        return false;
    }
    enum liveness liveness = process_liveness(&process);
    if (liveness == LIVENESS_ALIVE) {
        print_line(stdout, "%s: skipped, since process %" PRId64 " is still running", journal, process.pid);
        return true;
    }
    if (!convert(journal, database, error)) {
        return false;
    }
    if (liveness == LIVENESS_UNKNOWN) {
        print_line(stdout, "%s: recovered; the journal stays, since its process may still run on %s",
                   database, process.host);
    } else if (process.damaged_records) {
        print_line(stdout, "%s: recovered in part; the damaged journal stays", database);
    } else {
        /* Only the links, where they are such: what a trace points to is not ours to delete. */
        g_autofree char *original = g_strconcat(journal, STORE_ORIGINAL_SUFFIX, NULL);
        unlink(journal);
        unlink(original);
        print_line(stdout, "%s: recovered", database);
    }
    return true;
}

static void recover_stem(const char *stem, struct tally *tally)
{
    g_autofree char *journal = g_strconcat(stem, STORE_JOURNAL_SUFFIX, NULL);
    g_autofree char *database = g_strconcat(stem, STORE_DATABASE_SUFFIX, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_test(journal, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
        return;
    }
    tally->journals++;
    if (!recover_journal(journal, database, &error)) {
        print_diagnostic("cannot recover %s: %s", journal, error->message);
        tally->failures++;
    }
}

static void recover_folder(const char *folder, struct tally *tally)
{
    g_autoptr(GPtrArray) stems = folder_list_stems(folder, NULL);
    for (guint i = 0; stems && i < stems->len; i++) {
        recover_stem(stems->pdata[i], tally);
    }
}

static int run(struct invocation *invocation)
{
    if (!command_parse(invocation, NULL, NULL)) {
        return invocation->status;
    }
    const char *path = command_trace_path(invocation);
    struct tally tally = {0};
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        recover_folder(path, &tally);
        g_autoptr(GPtrArray) launches = folder_list_launches(path);
        if (tally.journals == 0 && launches->len > 0) {
            recover_folder(launches->pdata[0], &tally);
        }
    } else if (g_str_has_suffix(path, STORE_JOURNAL_SUFFIX)) {
        g_autofree char *stem = g_strndup(path, strlen(path) - strlen(STORE_JOURNAL_SUFFIX));
        recover_stem(stem, &tally);
    }
    if (tally.journals > 0) {
        return tally.failures ? STATUS_UNUSABLE : STATUS_CLEAN;
    }
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    if (!trace) {
        return STATUS_UNUSABLE;
    }
    print_line(stdout, "%s: no journal to recover", trace->path);
    return STATUS_CLEAN;
}

const struct command recover_command = {
    .name = "recover",
    .summary = "Turn a killed job's journals into databases",
    .help = "Usage: p2ptrace recover [TRACE]\n"
            "Writes the database that each killed process would have written at exit. Other commands read\n"
            "journals as they are, but must then convert them every time.\n"
            "\n"
            "A process that is still running on this host is skipped. A journal is removed only when its\n"
            "process is known to be dead.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace recover\n"
            "  p2ptrace recover /scratch/traces/slurm-4711.0\n",
    .short_options = ":h",
    .options = (const struct option[]){HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
