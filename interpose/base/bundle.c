#include "interpose/base/bundle.h"

#include "interpose/base/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path_at_start[PATH_MAX];

static const char *own_path(void)
{
    struct loaded_file file;
    loader_file_at((uintptr_t)own_path, &file);
    return file.path;
}

/* The program may change its folder before its first call. */
__attribute__((constructor)) static void resolve_relative_path(void)
{
    const char *path = own_path();
    if (path[0] != '/' && realpath(path, path_at_start) == NULL) {
        path_at_start[0] = '\0';
    }
}

/* Not by RUNPATH, which counts for nothing where another tool wraps dlopen, or through a link. */
const char *bundle_choose(const char *name, char path[PATH_MAX])
{
    if (realpath(path_at_start[0] != '\0' ? path_at_start : own_path(), path) == NULL) {
        return name;
    }
    char *tail = strrchr(path, '/');
    size_t room = PATH_MAX - (size_t)(tail - path);
    bool fits = (size_t)snprintf(tail, room, "/p2ptrace/p2ptrace-%s", name) < room;
    return fits && access(path, R_OK) == 0 ? path : name;
}
