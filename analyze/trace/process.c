#include "analyze/trace/process.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* Counted from the field after the command's name in /proc/PID/stat. */
enum {
    STAT_STATE = 0,
    STAT_THREADS = 17,
    STAT_START_TIME = 19
};

static void read_process(sqlite3_stmt *row, void *processes)
{
    struct process process = {
        .id = sqlite3_column_int64(row, 0),
        .first_call = INT64_MIN,
        .last_call = INT64_MAX,
        .job = column_name(row, 1),
        .host = column_name_or(row, 2, "?"),
        .boot_id = column_name(row, 3),
        .executable = column_name_or(row, 4, "?"),
        .pid = sqlite3_column_int64(row, 5),
        .parent_pid = sqlite3_column_int64(row, 6),
        .birth = sqlite3_column_int64(row, 7),
        .rank = sqlite3_column_int(row, 8),
        .world_size = sqlite3_column_int(row, 9),
        .start_ns = column_time(row, 10),
        .last_ns = column_time(row, 11),
        .exit_ns = column_time(row, 12),
        .exit_code = sqlite3_column_int(row, 13),
        .dropped_calls = column_count(row, 14),
        .gap_start_ns = column_time(row, 15),
        .gap_end_ns = column_time(row, 16),
        .lost_facts = column_count(row, 17),
        .damaged_records = column_count(row, 18),
        .recovered = !column_is_null(row, 19),
        .journal_digest = sqlite3_column_int64(row, 19),
        .pid_namespace = sqlite3_column_int64(row, 20),
        .launch = column_name(row, 21),
        .launcher_size = sqlite3_column_int(row, 22),
        .local_rank = sqlite3_column_int(row, 23),
        .launcher = column_name(row, 24),
        .launcher_rank = sqlite3_column_int(row, 25),
    };
    g_array_append_val((GArray *)processes, process);
}

static void read_call_bounds(sqlite3_stmt *row, void *by_id)
{
    struct process *process = table_get(by_id, sqlite3_column_int64(row, 0));
    if (process) {
        process->first_call = sqlite3_column_int64(row, 1);
        process->last_call = sqlite3_column_int64(row, 2);
    }
}

/* Calls have no index by process, so without bounds each process would scan everyone's. */
static bool find_call_bounds(sqlite3 *db, GArray *processes, GError **error)
{
    g_autoptr(GHashTable) by_id = table_new(NULL);
    for (guint i = 0; i < processes->len; i++) {
        struct process *process = &g_array_index(processes, struct process, i);
        process->first_call = process->last_call = 0;
        table_set(by_id, process->id, process);
    }
    return database_each_row(db, "SELECT process, min(id), max(id) FROM call GROUP BY process", 0,
                             read_call_bounds, by_id, error);
}

GArray *processes_read(sqlite3 *db, const char *path, GError **error)
{
    static const char query[] =
        "SELECT id, job, host, boot_id, executable, pid, parent_pid, birth, rank, world_size, start_ns,"
        " max(ifnull(start_ns, 0), ifnull(last_ns, 0), ifnull(heartbeat_ns, 0), ifnull(exit_ns, 0)),"
        " exit_ns, exit_code, dropped_calls, gap_start_ns, gap_end_ns, lost_facts, damaged_records,"
        " journal_digest, (SELECT value FROM property WHERE process = id AND name = 'namespace.pid'),"
        " launch, launcher_size, ifnull(local_rank, -1), launcher, ifnull(launcher_rank, -1)"
        " FROM process ORDER BY id";
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    if (!database_each_row(db, query, 0, read_process, processes, error) ||
        (processes->len > 1 && !find_call_bounds(db, processes, error))) {
        return NULL;
    }
    if (processes->len == 0) {
        set_error(error, "it holds no process");
        return NULL;
    }
    for (guint i = 0; i < processes->len; i++) {
        g_array_index(processes, struct process, i).path = g_intern_string(path);
    }
    return g_steal_pointer(&processes);
}

static bool ran_on_this_kernel(const struct process *process)
{
    g_autofree char *boot_id = NULL;
    return process->boot_id && g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL) &&
           strcmp(g_strstrip(boot_id), process->boot_id) == 0;
}

/* Containers share the kernel's boot id, and may share its host name, but not its pids. */
static bool has_our_pids(const struct process *process)
{
    struct stat ours;
    return stat("/proc/self/ns/pid", &ours) == 0 && (int64_t)ours.st_ino == process->pid_namespace;
}

/* Sets *state to the kernel's letter for it, if it is alive. */
static enum liveness look_up(const struct process *process, char *state)
{
    if (!ran_on_this_kernel(process) || !has_our_pids(process) || process->pid <= 0 ||
        process->pid > INT32_MAX) {
        return LIVENESS_UNKNOWN;
    }
    g_autofree char *path = g_strdup_printf("/proc/%" PRId64 "/stat", process->pid);
    g_autofree char *status = NULL;
    if (!g_file_get_contents(path, &status, NULL, NULL)) {
        /* /proc may hide other users' processes. */
        return kill((pid_t)process->pid, 0) != 0 && errno == ESRCH ? LIVENESS_DEAD : LIVENESS_UNKNOWN;
    }
    const char *name_end = g_strrstr(status, ") ");
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);
    if (g_strv_length(fields) <= STAT_START_TIME || !process->birth) {
        return LIVENESS_UNKNOWN;
    }
    /* A main thread that has ended is a zombie too, while the others run on. */
    bool zombie = fields[STAT_STATE][0] == 'Z' && strcmp(fields[STAT_THREADS], "1") == 0;
    bool same = g_ascii_strtoll(fields[STAT_START_TIME], NULL, 10) == process->birth;
    *state = fields[STAT_STATE][0];
    return same && !zombie ? LIVENESS_ALIVE : LIVENESS_DEAD;
}

enum liveness process_liveness(const struct process *process)
{
    return look_up(process, &(char){0});
}

bool process_is_stopped(const struct process *process)
{
    char state = 0;
    return look_up(process, &state) == LIVENESS_ALIVE && (state == 'T' || state == 't');
}

bool process_may_lack_calls(const struct process *process, int64_t from_ns, int64_t to_ns)
{
    /* Damage, and calls dropped for another reason than size, can be anywhere. */
    if (process->damaged_records || (process->dropped_calls && !process->gap_end_ns)) {
        return true;
    }
    return process->dropped_calls && from_ns <= process->gap_end_ns && to_ns >= process->gap_start_ns;
}
