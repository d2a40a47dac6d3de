/* What loader.h does to search the libraries that were opened privately. */
#include "interpose/base/loader.h"
#include "interpose/base/loader_error.h"
#include "interpose/base/loader_walk.h"

#include <dlfcn.h>

/* The map of a loaded library, or with a null name of the executable. Something else must keep it loaded. */
static const struct link_map *map_of(const char *name)
{
    struct link_map *map = NULL;
    void *handle = loader_open(name, true);
    if (handle != NULL) {
        void *error = loader_error_set_aside();
        dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map);
        loader_error_put_back(error);
        loader_close(handle);
    }
    return map;
}

enum {
    MOST_DEPENDENCIES = 512
};

struct scope {
    size_t count;
    const struct link_map *maps[MOST_DEPENDENCIES];
};

static bool scope_holds(const struct scope *scope, const struct link_map *map)
{
    for (size_t i = 0; i < scope->count; i++) {
        if (scope->maps[i] == map) {
            return true;
        }
    }
    return false;
}

static void scope_add(struct scope *scope, const struct link_map *map)
{
    if (map != NULL && scope->count < MOST_DEPENDENCIES && !scope_holds(scope, map)) {
        scope->maps[scope->count++] = map;
    }
}

static void scope_add_needed(struct scope *scope, const struct link_map *map)
{
    uintptr_t strings = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        strings =
            entry->d_tag == DT_STRTAB ? loader_dynamic_address(map->l_addr, entry->d_un.d_ptr) : strings;
    }
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED) {
            scope_add(scope, map_of((const char *)(strings + entry->d_un.d_val)));
        }
    }
}

/* Whether a file is the library, or needs it through any number of others. */
static bool brings_in(const char *path, const struct link_map *library)
{
    struct scope scope = {0};
    void *handle = loader_open(path, true);
    if (handle == NULL) {
        return false;
    }
    scope_add(&scope, map_of(path));
    for (size_t i = 0; i < scope.count && !scope_holds(&scope, library); i++) {
        scope_add_needed(&scope, scope.maps[i]);
    }
    loader_close(handle);
    return scope_holds(&scope, library);
}

/* Searches below each loaded file in turn, or only below those that bring in a library. */
static void *symbol_below_each(const struct link_map *library, const char *name, const char *version)
{
    for (struct loader_walk walk = {0}; loader_walk_on(&walk);) {
        void *address = loader_symbol_below(walk.path, name, version);
        if (address != NULL && (library == NULL || brings_in(walk.path, library))) {
            return address;
        }
    }
    return NULL;
}

void *loader_symbol_anywhere(const char *name, const char *version)
{
    void *address = loader_symbol(RTLD_NEXT, name, version);
    return address != NULL ? address : symbol_below_each(NULL, name, version);
}

void *loader_default_symbol(uintptr_t caller, const char *name)
{
    void *address = loader_symbol(RTLD_NEXT, name, NULL);
    struct loaded_file file;
    if (address != NULL || !loader_file_at(caller, &file) || file.path[0] == '\0') {
        return address;
    }
    /* A library that came with the executable has the global scope alone, whoever else needs it. */
    const struct link_map *library = map_of(file.path);
    return library == NULL || brings_in(NULL, library) ? NULL : symbol_below_each(library, name, NULL);
}
