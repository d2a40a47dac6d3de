#include "analyze/trace/folder.h"

#include "analyze/base/text.h"
#include "analyze/trace/database.h"
#include "interpose/store/store.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct dated_path {
    char *path;
    struct timespec written;
};

const char *folder_default(void)
{
    const char *folder = g_getenv("P2PTRACE_DIR");
    return folder && *folder ? folder : "p2ptrace-out";
}

/* The pid alone would recur in containers. */
char *folder_name_launch(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("run-%s-%08x", time, g_random_int());
}

bool folder_name_is_unique(const char *name)
{
    return name && g_regex_match_simple("^run-\\d{8}-\\d{6}-[0-9a-f]{8}$", name, G_REGEX_RAW, 0);
}

static int compare_strings(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list_paths(const char *folder, GError **error)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        set_error(error, "%s: %s", folder, g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    /* cppcheck-suppress readdirCalled ; no other thread has this stream */
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            g_ptr_array_add(paths, g_build_filename(folder, entry->d_name, NULL));
        }
    }
    closedir(listing);
    return paths;
}

GPtrArray *folder_list_stems(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = list_paths(folder, error);
    if (!paths) {
        return NULL;
    }
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i];
        bool named_as_trace =
            g_str_has_suffix(path, STORE_DATABASE_SUFFIX) || g_str_has_suffix(path, STORE_JOURNAL_SUFFIX);
        if (named_as_trace && path_tail(path)[0] != '.') {
            *strrchr(path, '.') = '\0';
            if (g_hash_table_add(seen, path)) {
                g_ptr_array_add(stems, g_strdup(path));
            }
        }
    }
    g_ptr_array_sort(stems, compare_strings);
    return stems;
}

size_t folder_file_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

size_t folder_weigh_journal(guint index, void *stems)
{
    g_autofree char *journal =
        g_strconcat(g_ptr_array_index((GPtrArray *)stems, index), STORE_JOURNAL_SUFFIX, NULL);
    return folder_file_bytes(journal);
}

static int compare_times(struct timespec left, struct timespec right)
{
    if (left.tv_sec != right.tv_sec) {
        return left.tv_sec < right.tv_sec ? -1 : 1;
    }
    return (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct dated_path *a = left;
    const struct dated_path *b = right;
    int order = compare_times(b->written, a->written);
    return order ? order : strverscmp(b->path, a->path);
}

static bool is_merged(const char *stem)
{
    g_autofree char *path = g_strconcat(stem, STORE_DATABASE_SUFFIX, NULL);
    g_autoptr(sqlite3) db = database_open(path, STORE_OUTLINE, NULL);
    return db && database_is_merged(db);
}

/* The folder's own time would not do: recovering an old launch, or merging into it, renews that. */
static bool find_last_write(struct dated_path *launch)
{
    g_autoptr(GPtrArray) stems = folder_list_stems(launch->path, NULL);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct dated_path));
    for (guint i = 0; stems && i < stems->len; i++) {
        g_autofree char *journal = g_strconcat(stems->pdata[i], STORE_JOURNAL_SUFFIX, NULL);
        g_autofree char *database = g_strconcat(stems->pdata[i], STORE_DATABASE_SUFFIX, NULL);
        struct stat status;
        if (lstat(journal, &status) == 0 || lstat(database, &status) == 0) {
            g_array_append_vals(files, &(struct dated_path){stems->pdata[i], status.st_mtim}, 1);
        }
    }
    g_array_sort(files, compare_newest_first);
    for (guint i = 0; i < files->len; i++) {
        const struct dated_path *file = &g_array_index(files, struct dated_path, i);
        if (!is_merged(file->path)) {
            launch->written = file->written;
            break;
        }
    }
    return stems && stems->len > 0;
}

GPtrArray *folder_list_launches(const char *folder)
{
    g_autoptr(GPtrArray) paths = list_paths(folder, NULL);
    g_autoptr(GArray) launches = g_array_new(FALSE, FALSE, sizeof(struct dated_path));
    for (guint i = 0; paths && i < paths->len; i++) {
        struct dated_path launch = {.path = paths->pdata[i]};
        if (find_last_write(&launch)) {
            g_array_append_val(launches, launch);
        }
    }
    g_array_sort(launches, compare_newest_first);
    GPtrArray *sorted = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < launches->len; i++) {
        g_ptr_array_add(sorted, g_strdup(g_array_index(launches, struct dated_path, i).path));
    }
    return sorted;
}

char *folder_describe_absent_spool(const char *journal)
{
    g_autofree char *target = g_file_read_link(journal, NULL);
    if (!target || stat(journal, &(struct stat){0}) == 0 || errno == ELOOP) {
        return NULL;
    }
    /* The library names it [rankN.]HOST.PID[.N] */
    g_auto(GStrv) parts = g_regex_split_simple("^(?:rank\\d+\\.)?(.+?)(?:\\.\\d+){1,2}\\.\\w+$",
                                               path_tail(journal), G_REGEX_RAW, 0);
    return g_strdup_printf("its journal is on %s, in the spool file %s; run 'p2ptrace recover' there",
                           parts[0] && parts[1] ? parts[1] : "another node", target);
}
