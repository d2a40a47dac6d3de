#include "analyze/trace/samples.h"

static void read_watch(sqlite3_stmt *row, void *data)
{
    struct watch *watch = data;
    watch->ran = true;
    watch->stall_ns = column_time(row, 0) ? column_time(row, 0) : DEFAULT_STALL_NS;
    watch->progress_ns = column_time(row, 1);
    watch->resumed_ns = column_time(row, 2);
    watch->longest_beat_ns = column_count(row, 3);
}

static void read_sample(sqlite3_stmt *row, void *samples)
{
    const char *reason = column_name_or(row, 0, "");
    struct sample sample = {
        .reason = g_str_equal(reason, "signal") ? SAMPLE_SIGNAL
                  : g_str_equal(reason, "exit") ? SAMPLE_EXIT
                                                : SAMPLE_STALL,
        .thread = sqlite3_column_int64(row, 1),
        .time_ns = column_time(row, 2),
        .state = column_name(row, 3),
        .system_call = column_name(row, 4),
        .file = column_name(row, 5),
        .quality = column_name_or(row, 6, "missing"),
        .note = column_name(row, 7),
        .has_stack = !column_is_null(row, 8),
        .stack = sqlite3_column_int64(row, 8),
        .has_signal = !column_is_null(row, 9),
        .signal = sqlite3_column_int(row, 9),
        .address = (uint64_t)sqlite3_column_int64(row, 10),
        .exit_code = sqlite3_column_int(row, 11),
    };
    g_array_append_val((GArray *)samples, sample);
}

bool watch_load(struct watch *watch, sqlite3 *db, int64_t process, GError **error)
{
    watch->stall_ns = DEFAULT_STALL_NS;
    return database_each_row(
               db, "SELECT stall_ns, progress_ns, resumed_ns, longest_beat_ns FROM watch WHERE process = ?1",
               process, read_watch, watch, error) &&
           database_each_row(
               db,
               "SELECT reason, thread, time_ns, state, system_call, file, quality, note, stack, signal,"
               " address, exit_code FROM sample WHERE process = ?1 ORDER BY id",
               process, read_sample, watch->samples, error);
}

const struct sample *watch_sample(const struct watch *watch, enum journal_sample_reason reason,
                                  int64_t thread)
{
    for (guint i = 0; i < watch->samples->len; i++) {
        const struct sample *sample = &g_array_index(watch->samples, struct sample, i);
        if (sample->reason == reason && (thread == 0 || sample->thread == thread)) {
            return sample;
        }
    }
    return NULL;
}
