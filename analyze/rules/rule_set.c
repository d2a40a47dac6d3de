#include "analyze/rules/rule_set.h"

#include "analyze/base/nearest.h"
#include "analyze/base/text.h"
#include "analyze/rules/rule.h"

#include <fnmatch.h>

GHashTable *rule_set_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static bool add_matches(GHashTable *set, const char *glob, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool found = false;
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        g_ptr_array_add(names, (void *)(*rule)->name);
        if (fnmatch(glob, (*rule)->name, FNM_CASEFOLD) == 0) {
            g_hash_table_add(set, (void *)(*rule)->name);
            found = true;
        }
    }
    g_ptr_array_add(names, NULL);
    return found || set_error(error, "there is no rule '%s' (the nearest is '%s')", glob,
                              nearest_name(glob, (const char *const *)names->pdata));
}

bool rule_set_add(GHashTable *set, const char *list, GError **error)
{
    g_auto(GStrv) globs = g_strsplit(list, ",", -1);
    bool named_any = false;
    for (char **glob = globs; *glob; glob++) {
        if (*g_strstrip(*glob) && !add_matches(set, *glob, error)) {
            return false;
        }
        named_any |= **glob != '\0';
    }
    return named_any || set_error(error, "a rule's name is missing");
}
