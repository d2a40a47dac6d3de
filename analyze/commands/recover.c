#include "analyze/base/pipeline.h"
#include "analyze/base/progress.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/trace/folder.h"
#include "analyze/trace/share.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What became of one journal: a line to print, an error, or neither. */
struct outcome {
    char *line;
    GError *error;
};

static bool read_process(const char *path, struct process *process, GError **error)
{
    g_auto(trace_file_handle) file = {0};
    if (!trace_file_open(&file, path, STORE_OUTLINE, error)) {
        return false;
    }
    *process = *trace_file_first(&file);
    return true;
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

/* Returns what to say of it, or null. */
static char *recover_journal(const char *journal, const char *database, GError **error)
{
    struct process process;
    if (read_process(database, &process, NULL) && !process.recovered) {
        return g_strdup_printf("%s: skipped, since its process wrote a database at exit", journal);
    }
    if (!read_process(journal, &process, error)) {
        return NULL;
    }
    enum liveness liveness = process_liveness(&process);
    if (liveness == LIVENESS_ALIVE) {
        return g_strdup_printf("%s: skipped, since process %" PRId64 " is still running", journal,
                               process.pid);
    }
    if (!convert(journal, database, error)) {
        return NULL;
    }
    if (liveness == LIVENESS_UNKNOWN) {
        return g_strdup_printf("%s: recovered; the journal stays, since its process may still run on %s",
                               database, process.host);
    }
    if (process.damaged_records) {
        return g_strdup_printf("%s: recovered in part; the damaged journal stays", database);
    }
    /* Only the links, where they are such: what a trace points to is not ours to delete. */
    g_autofree char *original = g_strconcat(journal, STORE_ORIGINAL_SUFFIX, NULL);
    unlink(journal);
    unlink(original);
    return g_strdup_printf("%s: recovered", database);
}

static bool has_journal(const char *stem)
{
    g_autofree char *journal = g_strconcat(stem, STORE_JOURNAL_SUFFIX, NULL);
    return g_file_test(journal, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static void *recover_stem(guint index, void *stems)
{
    const char *stem = g_ptr_array_index((GPtrArray *)stems, index);
    g_autofree char *journal = g_strconcat(stem, STORE_JOURNAL_SUFFIX, NULL);
    g_autofree char *database = g_strconcat(stem, STORE_DATABASE_SUFFIX, NULL);
    struct outcome *outcome = g_new0(struct outcome, 1);
    outcome->line = recover_journal(journal, database, &outcome->error);
    g_prefix_error(&outcome->error, "cannot recover %s: ", journal);
    if (outcome->error && !has_journal(stem) && g_file_test(database, G_FILE_TEST_EXISTS)) {
        g_clear_error(&outcome->error); /* its process exited meanwhile, or another node shares the spool */
    }
    return outcome;
}

static void free_outcome(void *data)
{
    struct outcome *outcome = data;
    g_clear_error(&outcome->error);
    g_free(outcome->line);
    g_free(outcome);
}

static int recover_stems(GPtrArray *stems)
{
    int status = STATUS_CLEAN;
    const struct pipeline_work work = {folder_weigh_journal, recover_stem, free_outcome, stems};
    g_autoptr(pipeline_handle) pipeline = pipeline_start(&work, 0, stems->len);
    for (guint i = 0; i < stems->len; i++) {
        progress_show("Recovering", i, stems->len);
        struct outcome *outcome = pipeline_take(pipeline);
        if (outcome->error) {
            print_diagnostic("%s", outcome->error->message);
            status = STATUS_UNUSABLE;
        } else if (outcome->line) {
            print_line(stdout, "%s", outcome->line);
        }
        free_outcome(outcome);
    }
    progress_hide();
    return status;
}

static int recover_share(const struct share *share, const GPtrArray *stems)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    guint elsewhere = 0;
    for (guint i = 0; i < stems->len; i++) {
        g_autofree char *journal = g_strconcat(stems->pdata[i], STORE_JOURNAL_SUFFIX, NULL);
        enum owner owner = share_owner(share, journal);
        elsewhere += owner == OWNER_OTHER_NODE;
        if (owner == OWNER_THIS_TASK) {
            g_ptr_array_add(own, stems->pdata[i]);
        }
    }
    if (!share->is_alone) {
        setvbuf(stdout, NULL, _IOLBF, 0); /* or the launcher would mix parts of the tasks' lines */
    }
    if (share->task == 0 && elsewhere > 0) {
        print_line(stdout, "%u spooled journal%s left to other nodes, each of which needs a task", elsewhere,
                   plural(elsewhere));
    }
    return recover_stems(own);
}

static void add_if_journal(GPtrArray *stems, const char *stem)
{
    if (has_journal(stem)) {
        g_ptr_array_add(stems, g_strdup(stem));
    }
}

static void add_folder(GPtrArray *stems, const char *folder)
{
    g_autoptr(GPtrArray) all = folder_list_stems(folder, NULL);
    for (guint i = 0; all && i < all->len; i++) {
        add_if_journal(stems, all->pdata[i]);
    }
}

static GPtrArray *find_journals(const char *path)
{
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        add_folder(stems, path);
        g_autoptr(GPtrArray) launches = stems->len == 0 ? folder_list_launches(path) : NULL;
        if (launches && launches->len > 0) {
            add_folder(stems, launches->pdata[0]);
        }
    } else if (g_str_has_suffix(path, STORE_JOURNAL_SUFFIX)) {
        g_autofree char *stem = g_strndup(path, strlen(path) - strlen(STORE_JOURNAL_SUFFIX));
        add_if_journal(stems, stem);
    }
    return stems;
}

static int run(struct invocation *invocation)
{
    if (!command_parse(invocation, NULL, NULL)) {
        return invocation->status;
    }
    const struct share share = share_of_this_task();
    g_autoptr(GPtrArray) stems = find_journals(command_trace_path(invocation));
    if (stems->len > 0 || share.task > 0) {
        return recover_share(&share, stems);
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
            "Writes the database that each killed process would have written at exit, for sqlite3 to\n"
            "open. The other commands do not need that, since they read journals as they are.\n"
            "\n"
            "A process that is still running on this host is skipped. A journal is removed only when its\n"
            "process is known to be dead.\n"
            "\n"
            "Under mpirun or srun the tasks share out the journals. A spooled one goes to the first task on\n"
            "its own node, so start a task on every node of the job.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace recover\n"
            "  srun --ntasks-per-node 1 p2ptrace recover /scratch/traces/slurm-4711.0\n",
    .short_options = ":h",
    .options = (const struct option[]){HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
