#include "analyze/trace/inventory.h"

#include "analyze/base/pipeline.h"
#include "analyze/base/progress.h"
#include "analyze/base/text.h"
#include "analyze/trace/folder.h"
#include "interpose/store/store.h"

/* What a stem's files hold: processes, an error, or neither. */
struct entry {
    GArray *processes;
    GError *error;
    char *path; /* to blame for the error */
};

static void free_entry(void *data)
{
    struct entry *entry = data;
    g_clear_pointer(&entry->processes, g_array_unref);
    g_clear_error(&entry->error);
    g_free(entry->path);
    g_free(entry);
}

static bool journal_has_moved_on(const struct process *process, const char *journal)
{
    int64_t digest = 0;
    struct store_error ignored;
    return process->recovered && g_file_test(journal, G_FILE_TEST_IS_REGULAR) &&
           store_journal_digest(journal, &digest, &ignored) && digest != process->journal_digest;
}

/* The way through a database is for its account of what is wrong. */
static void open_journal(struct trace_file *file, const char *journal, GError **error)
{
    struct process process = {0};
    if (process_read_journal(&process, journal, NULL, NULL)) {
        file->processes = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof process), &process, 1);
    } else {
        trace_file_open(file, journal, STORE_OUTLINE, error);
    }
}

static void *read_stem(guint index, void *stems)
{
    const char *stem = g_ptr_array_index((GPtrArray *)stems, index);
    g_autofree char *database = g_strconcat(stem, STORE_DATABASE_SUFFIX, NULL);
    g_autofree char *journal = g_strconcat(stem, STORE_JOURNAL_SUFFIX, NULL);
    bool has_journal = g_file_test(journal, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    struct entry *entry = g_new0(struct entry, 1);
    entry->path = g_strdup(has_journal ? journal : database);

    g_auto(trace_file_handle) file = {0};
    if (trace_file_open(&file, database, STORE_OUTLINE, &entry->error) && database_is_merged(file.db)) {
        return entry; /* it would repeat the processes beside it */
    }
    if (has_journal && (!file.db || journal_has_moved_on(trace_file_first(&file), journal))) {
        g_clear_error(&entry->error);
        trace_file_close(&file);
        open_journal(&file, journal, &entry->error);
    }
    entry->processes = g_steal_pointer(&file.processes);
    return entry;
}

bool inventory_add_folder(struct trace *trace, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) stems = folder_list_stems(folder, error);
    if (!stems) {
        return false;
    }
    const struct pipeline_work work = {folder_weigh_journal, read_stem, free_entry, stems};
    g_autoptr(pipeline_handle) pipeline = pipeline_start(&work, 0, stems->len);
    for (guint i = 0; i < stems->len; i++) {
        progress_show("Listing", i, stems->len);
        struct entry *entry = pipeline_take(pipeline);
        if (entry->processes) {
            g_array_append_vals(trace->processes, entry->processes->data, entry->processes->len);
        } else if (entry->error && entry->error->code != ERROR_FOREIGN) {
            /* cppcheck-suppress leakReturnValNotUsed ; the trace owns it */
            trace_add_unreadable(trace, entry->path, entry->error->message);
        }
        free_entry(entry);
    }
    progress_hide();
    return true;
}
