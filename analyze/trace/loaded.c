#include "analyze/trace/loaded.h"

#include "analyze/trace/folder.h"

/* Where no two calls are alike, a reader takes this many times the size of its file. */
enum {
    MEMORY_PER_FILE_BYTE = 4
};

size_t loaded_weigh(guint index, void *trace)
{
    return MEMORY_PER_FILE_BYTE * folder_file_bytes(trace_process(trace, index)->path);
}

void *loaded_new_database(guint index, void *trace)
{
    struct loaded *loaded = g_new0(struct loaded, 1);
    if (trace_file_reopen(&loaded->file, trace_process(trace, index)->path, NULL) &&
        loaded->file.processes->len == 1) {
        loaded->process = *trace_file_first(&loaded->file);
        loaded->reader = reader_load(loaded->file.db, &loaded->process);
    }
    return loaded;
}

void *loaded_new(guint index, void *trace)
{
    const char *path = trace_process(trace, index)->path;
    if (!g_str_has_suffix(path, STORE_JOURNAL_SUFFIX)) {
        return loaded_new_database(index, trace);
    }
    struct loaded *loaded = g_new0(struct loaded, 1);
    loaded->reader = reader_load_journal(path, &loaded->process);
    return loaded;
}

void loaded_free(void *data)
{
    struct loaded *loaded = data;
    g_clear_pointer(&loaded->reader, reader_free);
    trace_file_close(&loaded->file);
    g_free(loaded);
}
