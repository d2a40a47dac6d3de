#include "analyze/trace/file.h"

#include "analyze/base/text.h"
#include "analyze/trace/folder.h"
#include "analyze/trace/limits.h"

#include <string.h>

static bool check_limits(const GArray *processes, GError **error)
{
    for (guint i = 0; i < processes->len; i++) {
        if (!limits_check(&g_array_index(processes, struct process, i), error)) {
            return false;
        }
    }
    return true;
}

static bool open_exactly(struct trace_file *file, const char *path, enum store_extent extent, GError **error)
{
    g_autofree char *spool =
        g_str_has_suffix(path, STORE_JOURNAL_SUFFIX) ? folder_describe_absent_spool(path) : NULL;
    if (spool) {
        set_error(error, "%s", spool);
        return false;
    }
    file->db = database_open(path, extent, error);
    file->processes = file->db ? processes_read(file->db, path, error) : NULL;
    if (!file->processes || !check_limits(file->processes, error)) {
        trace_file_close(file);
        return false;
    }
    return true;
}

bool trace_file_is_superseded(const char *path)
{
    return g_str_has_suffix(path, STORE_JOURNAL_SUFFIX) && !g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The other file of the same process, if there is one. */
static char *find_twin(const char *path)
{
    bool is_journal = g_str_has_suffix(path, STORE_JOURNAL_SUFFIX);
    if (!is_journal && !g_str_has_suffix(path, STORE_DATABASE_SUFFIX)) {
        return NULL;
    }
    g_autofree char *twin = g_strdup_printf("%.*s%s", (int)(strrchr(path, '.') - path), path,
                                            is_journal ? STORE_DATABASE_SUFFIX : STORE_JOURNAL_SUFFIX);
    return g_file_test(twin, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&twin) : NULL;
}

static void prefer_whole_journal(struct trace_file *file, const char *database, enum store_extent extent)
{
    g_autofree char *path = find_twin(database);
    struct trace_file journal = {0};
    if (path && open_exactly(&journal, path, extent, NULL) && !trace_file_first(&journal)->damaged_records) {
        trace_file_close(file);
        *file = journal;
    } else {
        trace_file_close(&journal);
    }
}

static bool open_database(struct trace_file *file, const char *path, enum store_extent extent, GError **error)
{
    /* Only the whole is checked for damage, and salvaged. */
    if (!(extent == STORE_OUTLINE && open_exactly(file, path, extent, NULL)) &&
        !open_exactly(file, path, STORE_WHOLE, error)) {
        return false;
    }
    if (file->processes->len == 1 && trace_file_first(file)->damaged_records) {
        prefer_whole_journal(file, path, extent);
    }
    return true;
}

/* At any moment its process may exit, or a recovery end, and leave a database in its place. */
static bool open_journal(struct trace_file *file, const char *path, enum store_extent extent, GError **error)
{
    if (open_exactly(file, path, extent, error)) {
        return true;
    }
    g_autofree char *database = trace_file_is_superseded(path) ? find_twin(path) : NULL;
    if (database) {
        g_clear_error(error);
    }
    return database && open_database(file, database, extent, error);
}

bool trace_file_open(struct trace_file *file, const char *path, enum store_extent extent, GError **error)
{
    return (g_str_has_suffix(path, STORE_JOURNAL_SUFFIX) ? open_journal : open_database)(file, path, extent,
                                                                                         error);
}

bool trace_file_reopen(struct trace_file *file, const char *path, GError **error)
{
    return trace_file_open(file, path, STORE_WHOLE, error);
}

void trace_file_close(struct trace_file *file)
{
    g_clear_pointer(&file->db, database_close);
    g_clear_pointer(&file->processes, g_array_unref);
}
