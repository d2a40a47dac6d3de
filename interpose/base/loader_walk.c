#include "interpose/base/loader_walk.h"

#include <string.h>
#include <sys/param.h>

static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct loader_walk *walk = context;
    /* Each file that has gone meanwhile may have moved the rest up by one. */
    walk->done -= MIN(info->dlpi_subs - walk->unloads, walk->done);
    walk->unloads = info->dlpi_subs;
    if (++walk->seen <= walk->done || (walk->wants != NULL && !walk->wants(info, walk->context))) {
        return 0;
    }
    walk->done = walk->seen;
    *stpncpy(walk->path, info->dlpi_name, sizeof walk->path - 1) = '\0';
    return 1;
}

bool loader_walk_on(struct loader_walk *walk)
{
    walk->seen = 0;
    return dl_iterate_phdr(visit, walk) != 0;
}
