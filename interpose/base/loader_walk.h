/*
 * Goes through the loaded files with the loader unlocked between them, because dlopen or dlsym inside
 * dl_iterate_phdr takes its locks in the wrong order. A file may come twice, but none that stays is missed.
 */
#ifndef P2PTRACE_LOADER_WALK_H
#define P2PTRACE_LOADER_WALK_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct loader_walk {
    bool (*wants)(const struct dl_phdr_info *info, void *context); /* null for every file */
    void *context;
    char path[1024]; /* of the file that it has come to; empty for the executable */

    /* These start at 0. */
    size_t done;
    size_t seen;
    uint64_t unloads;
};

/* False once there is no further file. */
bool loader_walk_on(struct loader_walk *walk);

#endif
