#include "analyze/base/nearest.h"

#include <glib.h>
#include <string.h>

/* Adding letters is cheap, so that a part of a name is nearer to it than to a short name that is unlike it.
 */
enum {
    ADDITION = 1,
    CHANGE = 4
};

static size_t edit_cost(const char *text, const char *name)
{
    size_t length = strlen(name);
    size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j * ADDITION;
    }
    for (; *text; text++) {
        size_t diagonal = row[0];
        row[0] += CHANGE;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*text) == name[j - 1] ? 0 : CHANGE);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j] + CHANGE, row[j - 1] + ADDITION));
        }
    }
    size_t cost = row[length];
    g_free(row);
    return cost;
}

const char *nearest_name(const char *text, const char *const *names)
{
    const char *nearest = NULL;
    size_t least = G_MAXSIZE;
    for (; *names; names++) {
        size_t cost = edit_cost(text, *names);
        if (cost < least) {
            least = cost;
            nearest = *names;
        }
    }
    return nearest;
}
