#include "analyze/rules/suppressions.h"

#include "analyze/model/trail.h"

#include <fnmatch.h>
#include <string.h>

static void free_suppression(void *data)
{
    struct suppression *suppression = data;
    g_clear_pointer(&suppression->rules, g_hash_table_unref);
    g_free(suppression->function);
    g_free(suppression->path);
    g_free(suppression->text);
    g_free(suppression);
}

GPtrArray *suppressions_new(void)
{
    return g_ptr_array_new_with_free_func(free_suppression);
}

/* Where the sources were built varies, so a relative glob may begin at any folder. */
static bool path_matches(const char *glob, const char *path)
{
    for (const char *tail = path; tail;) {
        if (fnmatch(glob, tail, FNM_LEADING_DIR) == 0) {
            return true;
        }
        const char *slash = strchr(tail, '/');
        tail = slash ? slash + 1 : NULL;
    }
    return false;
}

bool suppression_matches_trail(const struct suppression *suppression, GBytes *trail)
{
    gsize size = 0;
    const struct trail_step *steps = trail ? g_bytes_get_data(trail, &size) : NULL;
    bool has_function = !suppression->function;
    bool has_path = !suppression->path;
    for (size_t i = 0; steps && i < size / sizeof *steps; i++) {
        has_function =
            has_function || (steps[i].function && fnmatch(suppression->function, steps[i].function, 0) == 0);
        has_path = has_path || path_matches(suppression->path, steps[i].file);
    }
    return has_function && has_path;
}

bool suppression_matches_rule(const struct suppression *suppression, const char *rule)
{
    return !suppression->rules || g_hash_table_contains(suppression->rules, rule);
}
