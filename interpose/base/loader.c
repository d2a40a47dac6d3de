#include "interpose/base/loader.h"

#include "interpose/arch/arch.h"
#include "interpose/base/loader_error.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

BEFORE_SANITIZER static dlsym_function *glibc_dlsym(void)
{
    static dlsym_function *cached;
    dlsym_function *function = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (function == NULL) {
        /* Every glibc has this version, and it is the same function as the later one. */
        function = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", ARCH_LIBC_BASE_VERSION);
        __atomic_store_n(&cached, function, __ATOMIC_RELAXED);
    }
    return function;
}

BEFORE_SANITIZER dlsym_function *loader_next_dlsym(void)
{
    static dlsym_function *cached;
    dlsym_function *function = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (function == NULL) {
        function = (dlsym_function *)glibc_dlsym()(RTLD_NEXT, "dlsym");
        __atomic_store_n(&cached, function, __ATOMIC_RELAXED);
    }
    return function;
}

/* Without a version, any will do. */
static void *look_up(void *handle, const char *name, const char *version)
{
    void *error = loader_error_set_aside();
    void *address = version == NULL ? glibc_dlsym()(handle, name) : dlvsym(handle, name, version);
    loader_error_put_back(error);
    return address;
}

void *loader_symbol(void *handle, const char *name, const char *version)
{
    void *any = look_up(handle, name, NULL);
    if (version == NULL || any == NULL) {
        return any;
    }
    /* dlvsym alone would also skip another tool's wrapper, which has no version. A runtime's version is its
     * name. */
    struct loaded_file file;
    if (loader_file_at((uintptr_t)any, &file) && !loader_name_starts(file.path, "libcudart")) {
        return any;
    }
    return look_up(handle, name, version);
}

void *loader_next(void **cache, const char *name)
{
    void *address = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (address == NULL) {
        address = look_up(RTLD_NEXT, name, NULL);
        __atomic_store_n(cache, address, __ATOMIC_RELAXED);
    }
    return address;
}

void *loader_open(const char *name, bool only_if_loaded)
{
    void *error = loader_error_set_aside();
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | (only_if_loaded ? RTLD_NOLOAD : 0));
    loader_error_put_back(error);
    return handle;
}

static uint64_t unloads;

/* Under the loader's lock, so that a slower thread cannot put back an older count. */
static int note_unloads(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    __atomic_store_n(&unloads, info->dlpi_subs, __ATOMIC_RELEASE);
    return 1;
}

int loader_next_dlclose(void *handle)
{
    static void *next;
    int result = ((__typeof__(dlclose) *)loader_next(&next, "dlclose"))(handle);
    dl_iterate_phdr(note_unloads, NULL);
    return result;
}

void loader_close(void *handle)
{
    void *error = loader_error_set_aside();
    loader_next_dlclose(handle);
    loader_error_put_back(error);
}

uint64_t loader_unloads(void)
{
    return __atomic_load_n(&unloads, __ATOMIC_ACQUIRE);
}

void *loader_symbol_below(const char *path, const char *name, const char *version)
{
    void *handle = path[0] == '\0' ? NULL : loader_open(path, true);
    if (handle == NULL) {
        return NULL;
    }
    void *address = loader_symbol(handle, name, version);
    loader_close(handle);
    return loader_is_ours((uintptr_t)address) ? NULL : address;
}

bool loader_has_version(const void *address, const char *name, const char *version)
{
    struct loaded_file file;
    void *handle = loader_file_at((uintptr_t)address, &file) ? loader_open(file.path, true) : NULL;
    if (handle == NULL) {
        return false;
    }
    bool has_version = look_up(handle, name, version) == address;
    loader_close(handle);
    return has_version;
}

static size_t position_of(uintptr_t address)
{
    struct loaded_file file;
    loader_file_at(address, &file);
    return file.position;
}

static size_t first_opened = SIZE_MAX;

static int add_thread_local_bytes(struct dl_phdr_info *info, size_t size, void *bytes)
{
    (void)size;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        *(size_t *)bytes += segment->p_type == PT_TLS ? segment->p_memsz + segment->p_align : 0;
    }
    return 0;
}

__attribute__((constructor)) static void count_first_files(void)
{
    first_opened = position_of(0);
    loader_thread_local_bytes();
}

/* Another library's constructor can bring us here before our own has run. */
size_t loader_thread_local_bytes(void)
{
    static size_t cached;
    size_t bytes = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (bytes == 0) {
        dl_iterate_phdr(add_thread_local_bytes, &bytes);
        __atomic_store_n(&cached, bytes, __ATOMIC_RELAXED);
    }
    return bytes;
}

bool loader_came_at_start(const void *address)
{
    return position_of((uintptr_t)address) < first_opened;
}

void *loader_symbol_for(uintptr_t caller, const char *name, const char *version)
{
    void *global = loader_symbol(RTLD_NEXT, name, version);
    struct loaded_file file;
    if (!loader_file_at(caller, &file)) {
        return global;
    }
    /* A library is bound when it is opened, so one that was opened after it cannot take its own one's place.
     */
    bool came_later =
        global != NULL && !loader_came_at_start(global) && position_of((uintptr_t)global) > file.position;
    void *own = global == NULL || came_later ? loader_symbol_below(file.path, name, version) : NULL;
    return own != NULL ? own : global;
}

uintptr_t loader_dynamic_address(uintptr_t bias, uintptr_t pointer)
{
    /* The loader has added the bias, except where the section is read-only. */
    return pointer < bias ? pointer + bias : pointer;
}

const ElfW(Phdr) * loader_segment_at(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD && address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            return segment;
        }
    }
    return NULL;
}

static int find_segment(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct loaded_file *file = context;
    const ElfW(Phdr) *segment = loader_segment_at(info, file->start);
    if (segment == NULL) {
        file->position++;
        return 0;
    }
    file->path = info->dlpi_name;
    file->start = info->dlpi_addr + segment->p_vaddr;
    file->end = file->start + segment->p_memsz;
    file->is_data = (segment->p_flags & PF_X) == 0;
    return 1;
}

bool loader_file_at(uintptr_t address, struct loaded_file *file)
{
    *file = (struct loaded_file){.path = "", .start = address, .end = address};
    return dl_iterate_phdr(find_segment, file) != 0;
}

bool loader_is_ours(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
}

bool loader_name_starts(const char *path, const char *prefix)
{
    return strncmp(basename(path), prefix, strlen(prefix)) == 0;
}

static int match_name(struct dl_phdr_info *info, size_t size, void *prefix)
{
    (void)size;
    return loader_name_starts(info->dlpi_name, *(const char **)prefix);
}

bool loader_has_file_named(const char *prefix)
{
    return dl_iterate_phdr(match_name, &prefix) != 0;
}
