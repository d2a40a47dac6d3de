#include "analyze/trace/process.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/trace/cells.h"
#include "analyze/trace/limits.h"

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

#define PID_NAMESPACE "namespace.pid"

static struct process process_of(const struct process_cells *row, const char *path, int64_t id,
                                 int64_t pid_namespace)
{
    int64_t last_call_ns = MAX(cell_time(row->start_ns), cell_time(row->last_ns));
    int64_t last_sign_ns = MAX(cell_time(row->heartbeat_ns), cell_time(row->exit_ns));
    return (struct process){
        .path = g_intern_string(path),
        .id = id,
        .first_call = INT64_MIN,
        .last_call = INT64_MAX,
        .launch = cell_name(row->launch),
        .job = cell_name(row->job),
        .launcher = cell_name(row->launcher),
        .host = cell_name_or(row->host, "?"),
        .boot_id = cell_name(row->boot_id),
        .executable = cell_name_or(row->executable, "?"),
        .command = cell_name_or(row->command, "[]"),
        .pid = cell_number(row->pid),
        .parent_pid = cell_number(row->parent_pid),
        .birth = cell_number(row->birth),
        .pid_namespace = pid_namespace,
        .rank = cell_int_or(row->rank, 0),
        .world_size = cell_int_or(row->world_size, 0),
        .launcher_size = cell_int_or(row->launcher_size, 0),
        .launcher_rank = cell_int_or(row->launcher_rank, -1),
        .local_rank = cell_int_or(row->local_rank, -1),
        .start_ns = cell_time(row->start_ns),
        .last_ns = MAX(last_call_ns, last_sign_ns),
        .exit_ns = cell_time(row->exit_ns),
        .exit_code = cell_int_or(row->exit_code, 0),
        .recovered = !cell_is_null(row->journal_digest),
        .dropped_calls = cell_count(row->dropped_calls),
        .gap_start_ns = cell_time(row->gap_start_ns),
        .gap_end_ns = cell_time(row->gap_end_ns),
        .lost_facts = cell_count(row->lost_facts),
        .damaged_records = cell_count(row->damaged_records),
        .journal_digest = cell_number(row->journal_digest),
    };
}

struct journal_reading {
    struct process *process;
    const char *path;
    int64_t pid_namespace;
    row_taker *take;
    void *taker;
};

static void take_journal_row(enum row_table table, const void *cells, void *data)
{
    struct journal_reading *reading = data;
    const union table_cells *row = cells;
    if (table == TABLE_PROCESS) {
        *reading->process = process_of(&row->process, reading->path, 1, reading->pid_namespace);
        return;
    }
    if (table == TABLE_PROPERTY && cell_is(row->property.name, PID_NAMESPACE)) {
        reading->pid_namespace = cell_number(row->property.value);
    }
    if (reading->take) {
        reading->take(table, row, reading->taker);
    }
}

bool process_read_journal(struct process *process, const char *path, row_taker *take, void *taker)
{
    struct journal_reading reading = {process, path, .take = take, .taker = taker};
    return store_read_journal(path, take ? STORE_WHOLE : STORE_OUTLINE, take_journal_row, &reading,
                              &(struct store_error){0}) &&
           limits_check(process, NULL);
}

static void read_processes(sqlite3 *db, const char *path, GArray *processes, GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        cells_select(db, TABLE_PROCESS,
                     ", id, (SELECT value FROM property WHERE process = id AND name = '" PID_NAMESPACE "')",
                     "ORDER BY id", error);
    const size_t extra = row_layout_of(TABLE_PROCESS).count;
    for (union table_cells row; query && cells_next(query, &row, error);) {
        struct process process =
            process_of(&row.process, path, cell_number(row.cells[extra]), cell_number(row.cells[extra + 1]));
        g_array_append_val(processes, process);
    }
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
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    GError *cause = NULL;
    read_processes(db, path, processes, &cause);
    if (cause || (processes->len > 1 && !find_call_bounds(db, processes, &cause))) {
        g_propagate_error(error, cause);
        return NULL;
    }
    if (processes->len == 0) {
        set_error(error, "it holds no process");
        return NULL;
    }
    return g_steal_pointer(&processes);
}

void process_update(struct process *process, const struct process *now)
{
    bool replaced = process->replaced;
    *process = *now;
    process->replaced = replaced;
}

static const char *read_boot_id(void)
{
    g_autofree char *text = NULL;
    bool is_read = g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL);
    return is_read ? g_intern_string(g_strstrip(text)) : NULL;
}

static bool ran_on_this_kernel(const struct process *process)
{
    static _Thread_local const char *boot_id;
    boot_id = boot_id ? boot_id : read_boot_id();
    return process->boot_id && g_strcmp0(boot_id, process->boot_id) == 0;
}

int64_t process_pid_key(const struct process *process, int64_t pid)
{
    /* With no /proc, only the launcher tells one container from another. */
    int task = process->pid_namespace ? 0 : process->launcher_rank;
    g_autofree char *scope = g_strdup_printf("%" PRId64 " %d %s", process->pid_namespace, task,
                                             process->host ? process->host : "");
    return table_pair(g_quark_from_string(scope), pid);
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
