/* The library's questions to the dynamic loader. None changes what dlerror gives the program. */
#ifndef P2PTRACE_LOADER_H
#define P2PTRACE_LOADER_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For code that a sanitizer reaches through dlsym, before it is ready to watch anything. */
#define BEFORE_SANITIZER __attribute__((no_sanitize("thread")))

typedef void *dlsym_function(void *handle, const char *name);

/* The dlsym that the program would have called. Safe before a sanitizer has started. */
dlsym_function *loader_next_dlsym(void);

/* With a version, skips definitions that carry another one. The handle may be RTLD_NEXT or RTLD_DEFAULT. */
void *loader_symbol(void *handle, const char *name, const char *version);

/* The function behind one of our exports. After the first call, a signal handler may ask too. */
void *loader_next(void **cache, const char *name);

/* Sets a function pointer, and is true if the symbol exists. */
#define LOADER_BIND(pointer, handle, name)                                                                   \
    (((pointer) = (__typeof__(pointer))loader_symbol(handle, name, NULL)) != NULL)

/* Searches a loaded library and its dependencies. */
void *loader_symbol_below(const char *path, const char *name, const char *version);

/* What the caller's reference would have been bound to without this library, or null. */
void *loader_symbol_for(uintptr_t caller, const char *name, const char *version);

/* Whether a definition's file was loaded with the executable, and so is global for every caller. */
bool loader_came_at_start(const void *address);

/* What dlsym(RTLD_DEFAULT) would give the caller without this library: it also searches the caller's
 * dependents. */
void *loader_default_symbol(uintptr_t caller, const char *name);

/* The first definition in any loaded file but this library, however it was opened, or null. */
void *loader_symbol_anywhere(const char *name, const char *version);

/* Whether the address is the definition of a symbol with this version. */
bool loader_has_version(const void *address, const char *name, const char *version);

/* Opens a library privately and for good, or with `only_if_loaded` keeps one open. Null on failure. */
void *loader_open(const char *name, bool only_if_loaded);

void loader_close(void *handle);

/* The dlclose that the program would have called. */
int loader_next_dlclose(void *handle);

/* Changes whenever a library has been unloaded, and addresses found before may be stale. */
uint64_t loader_unloads(void);

/* What the files loaded at the start take of every thread's stack. */
size_t loader_thread_local_bytes(void);

/* The address that a pointer in a loaded file's dynamic section stands for. */
uintptr_t loader_dynamic_address(uintptr_t bias, uintptr_t pointer);

struct loaded_file {
    const char *path; /* empty for the executable */
    uintptr_t start;  /* of the segment that holds the address asked about */
    uintptr_t end;
    size_t position; /* in the order of loading; the number of files if none holds the address */
    bool is_data;
};

/* Null if the file does not hold the address. */
const ElfW(Phdr) * loader_segment_at(const struct dl_phdr_info *info, uintptr_t address);

bool loader_file_at(uintptr_t address, struct loaded_file *file);
bool loader_is_ours(uintptr_t address);

/* Whether a library's file name, without its folder, starts with the prefix. */
bool loader_name_starts(const char *path, const char *prefix);
bool loader_has_file_named(const char *prefix);

#endif
