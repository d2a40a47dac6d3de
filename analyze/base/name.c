#include "analyze/base/name.h"

#include <glib.h>
#include <string.h>

const char *name_intern(const char *text)
{
    static _Thread_local const char *recent[1024];
    if (!text) {
        return NULL;
    }
    const char **slot = &recent[g_str_hash(text) % G_N_ELEMENTS(recent)];
    if (!*slot || strcmp(*slot, text) != 0) {
        *slot = g_intern_string(text);
    }
    return *slot;
}
