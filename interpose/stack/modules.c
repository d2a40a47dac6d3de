#include "interpose/stack/modules.h"

#include "include/hash.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/facts.h"
#include "interpose/process/identity.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    LONGEST_BUILD_ID = 64,
    MOST_LIBRARIES = 65536, /* the loader's list may change while it is read */
    MOST_SEGMENTS = 64,
    MOST_NOTE_BYTES = 1024,
};

static PROCESS_LOCAL struct {
    struct module *loaded;
    uint64_t loader_changes;
} modules;

struct description {
    bool may_vanish; /* nothing keeps the library loaded */
    struct module module;
    char build_id[2 * LONGEST_BUILD_ID + 1];
};

static void find_build_id(uintptr_t start, const ElfW(Phdr) * segment, char *text)
{
    size_t alignment = MAX(segment->p_align, 4);
    size_t at = 0;
    while (at + sizeof(ElfW(Nhdr)) <= segment->p_memsz) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(start + at);
        size_t content = roundup(at + sizeof *note + note->n_namesz, alignment);
        at = roundup(content + note->n_descsz, alignment);
        if (content + note->n_descsz <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            for (size_t i = 0; i < MIN(note->n_descsz, LONGEST_BUILD_ID); i++) {
                snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)(start + content))[i]);
            }
        }
    }
}

static void read_notes(uintptr_t start, const ElfW(Phdr) * segment, struct description *description)
{
    static uint64_t copy[MOST_NOTE_BYTES / sizeof(uint64_t)];
    ElfW(Phdr) part = *segment;
    if (description->may_vanish) {
        part.p_memsz = readable_copy(copy, start, MIN(part.p_memsz, sizeof copy));
        start = (uintptr_t)copy;
    }
    find_build_id(start, &part, description->build_id);
}

static void describe(const struct dl_phdr_info *info, struct description *description)
{
    struct module *module = &description->module;
    uintptr_t first = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            if (end != 0 && start > end + module->gap.size) {
                module->gap = (struct address_range){end, start - end};
            }
            first = MIN(first, start);
            end = MAX(end, start + segment->p_memsz);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            module->unwind_table = start;
        } else if (segment->p_type == PT_NOTE) {
            read_notes(start, segment, description);
        }
    }
    module->range = (struct address_range){first, end - first};
    module->bias = info->dlpi_addr;
    module->identity = hash_bytes(hash_bytes(first, info->dlpi_name, strlen(info->dlpi_name)),
                                  description->build_id, strlen(description->build_id));
    module->is_cupti = loader_name_starts(info->dlpi_name, "libcupti");
    module->is_cuda =
        loader_name_starts(info->dlpi_name, "libcuda.so") || loader_name_starts(info->dlpi_name, "libcudart");
    module->is_loaded = true;
}

/* Links are followed: the target's name often holds the version, and stays when the link is moved. */
static const char *real_path(const char *name)
{
    static char absolute[PATH_MAX];
    static char resolved[PATH_MAX];
    if (name[0] == '\0') {
        return identity_executable();
    }
    identity_absolute_path(name, absolute, sizeof absolute);
    return realpath(absolute, resolved) != NULL || realpath(name, resolved) != NULL ? resolved : name;
}

static uint32_t record(const char *name, const struct description *description)
{
    const char *path = real_path(name);
    struct journal_module draft = {
        .path = fact_text(path),
        .build_id = description->build_id[0] == '\0' ? 0 : fact_text(description->build_id),
        .base = description->module.bias,
    };
    struct stat status;
    if (stat(name[0] == '\0' ? "/proc/self/exe" : path, &status) == 0) {
        draft.file_size = (uint64_t)status.st_size;
        draft.file_mtime_ns =
            (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    }
    const struct journal_module *fact = fact_add(FACT_MODULE, &draft, sizeof draft);
    return fact == NULL || fact->fact.id >> (64 - JOURNAL_OFFSET_BITS) != 0 ? 0 : fact->fact.id;
}

static void add(const struct dl_phdr_info *info, bool may_vanish)
{
    struct description description = {.may_vanish = may_vanish};
    describe(info, &description);
    for (struct module *module = modules.loaded; module != NULL; module = module->next) {
        if (module->identity == description.module.identity) {
            module->is_loaded = true;
            return;
        }
    }
    struct module *module = memory_allocate(sizeof *module);
    if (module != NULL) {
        *module = description.module;
        module->id = record(info->dlpi_name, &description);
        module->next = modules.loaded;
        __atomic_store_n(&modules.loaded, module, __ATOMIC_RELEASE);
    }
}

static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    add(info, false);
    return 0;
}

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

void modules_refresh(void (*forget)(struct address_range range))
{
    uint64_t changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (changes == modules.loader_changes) {
        return;
    }
    modules.loader_changes = changes;
    for (struct module *module = modules.loaded; module != NULL; module = module->next) {
        module->is_loaded = false;
    }
    dl_iterate_phdr(visit, NULL);
    for (struct module **link = &modules.loaded; *link != NULL;) {
        if ((*link)->is_loaded) {
            link = &(*link)->next;
        } else {
            forget((*link)->range);
            __atomic_store_n(link, (*link)->next, __ATOMIC_RELEASE);
        }
    }
}

/* A library's first segment holds its headers. Its name is freed after that has gone, so it is copied first.
 */
static void add_library(const struct link_map *map)
{
    static char name[PATH_MAX];
    static ElfW(Phdr) segments[MOST_SEGMENTS];
    ElfW(Ehdr) header;
    name[readable_copy(name, (uintptr_t)map->l_name, sizeof name - 1)] = '\0';
    if (name[0] == '\0' || readable_copy(&header, map->l_addr, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MOST_SEGMENTS) {
        return;
    }
    size_t bytes = header.e_phnum * sizeof *segments;
    if (readable_copy(segments, map->l_addr + header.e_phoff, bytes) == bytes) {
        add(&(struct dl_phdr_info){.dlpi_addr = map->l_addr,
                                   .dlpi_name = name,
                                   .dlpi_phdr = segments,
                                   .dlpi_phnum = header.e_phnum},
            true);
    }
}

void modules_discover(void)
{
    struct link_map map = {.l_next = _r_debug.r_map};
    for (size_t i = 0;
         i < MOST_LIBRARIES && readable_copy(&map, (uintptr_t)map.l_next, sizeof map) == sizeof map; i++) {
        if (modules_find((uintptr_t)map.l_ld) != NULL) {
            continue;
        }
        if (!lock_try()) {
            return;
        }
        add_library(&map);
        lock_release();
    }
}

uint64_t modules_frame(const struct module *module, uintptr_t ip)
{
    return module != NULL && module->id != 0
               ? (uint64_t)module->id << JOURNAL_OFFSET_BITS | (ip - module->bias)
               : ip & ((UINT64_C(1) << JOURNAL_OFFSET_BITS) - 1);
}

const struct module *modules_find(uintptr_t address)
{
    const struct module *module = __atomic_load_n(&modules.loaded, __ATOMIC_ACQUIRE);
    while (module != NULL &&
           (!range_holds(module->range, address, 1) || range_holds(module->gap, address, 1))) {
        module = __atomic_load_n(&module->next, __ATOMIC_ACQUIRE);
    }
    return module;
}
