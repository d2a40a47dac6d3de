#include "analyze/trace/file.h"

#include "analyze/base/text.h"
#include "analyze/trace/folder.h"

#include <string.h>

bool trace_file_open(struct trace_file *file, const char *path, enum store_extent extent, GError **error)
{
    g_autofree char *spool =
        g_str_has_suffix(path, STORE_JOURNAL_SUFFIX) ? folder_describe_absent_spool(path) : NULL;
    if (spool) {
        return set_error(error, "%s", spool);
    }
    file->db = database_open(path, extent, error);
    file->processes = file->db ? processes_read(file->db, path, error) : NULL;
    if (!file->processes) {
        trace_file_close(file);
    }
    return file->db != NULL;
}

bool trace_file_is_superseded(const char *path)
{
    return g_str_has_suffix(path, STORE_JOURNAL_SUFFIX) && !g_file_test(path, G_FILE_TEST_EXISTS);
}

bool trace_file_reopen(struct trace_file *file, const char *path, GError **error)
{
    g_autofree char *current =
        trace_file_is_superseded(path)
            ? g_strdup_printf("%.*s" STORE_DATABASE_SUFFIX, (int)(strrchr(path, '.') - path), path)
            : g_strdup(path);
    return trace_file_open(file, current, STORE_WHOLE, error);
}

void trace_file_close(struct trace_file *file)
{
    g_clear_pointer(&file->db, database_close);
    g_clear_pointer(&file->processes, g_array_unref);
}
