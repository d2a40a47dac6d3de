#include "interpose/base/weak_references.h"

#include "interpose/arch/arch.h"
#include "interpose/base/dynamic_file.h"
#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/base/loader_walk.h"
#include "interpose/base/traced_names.h"

#include <link.h>
#include <string.h>

static bool is_weak_traced_import(const struct dynamic_file *file, size_t index)
{
    const ElfW(Sym) *symbol = &file->symbols[index];
    return ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
           name_may_be_traced(file->strings + symbol->st_name);
}

static bool has_weak_traced_import(const struct dl_phdr_info *info, void *context)
{
    struct dynamic_file *file = context;
    *file = dynamic_file_read(info);
    bool is_whole = file->relocations != NULL && file->symbols != NULL && file->strings != NULL;
    for (size_t i = 1; is_whole && i < file->import_count; i++) {
        if (is_weak_traced_import(file, i)) {
            return true;
        }
    }
    return false;
}

static void repair(const struct dynamic_file *file)
{
    for (size_t i = file->relative_count; i < file->relocation_count; i++) {
        const ElfW(Rela) *relocation = &file->relocations[i];
        size_t symbol = ELF64_R_SYM(relocation->r_info);
        uintptr_t slot = file->bias + relocation->r_offset;
        if (arch_relocation_holds_address(ELF64_R_TYPE(relocation->r_info)) &&
            is_weak_traced_import(file, symbol) && loader_is_ours(*(const uintptr_t *)slot) &&
            loader_symbol_anywhere(file->strings + file->symbols[symbol].st_name, NULL) == NULL) {
            dynamic_file_bind(file, (uintptr_t *)slot, 0);
        }
    }
}

static void repair_each(void)
{
    struct dynamic_file file;
    for (struct loader_walk walk = {.wants = has_weak_traced_import, .context = &file};
         loader_walk_on(&walk);) {
        if (walk.path[0] == '\0') {
            repair(&file);
            continue;
        }
        /* Opening it waits until another thread has finished loading it, and keeps it loaded. */
        void *handle = loader_open(walk.path, true);
        if (handle != NULL) {
            struct loaded_file still;
            if (loader_file_at(file.inside, &still) && strcmp(still.path, walk.path) == 0) {
                repair(&file);
            }
            loader_close(handle);
        }
    }
}

static int read_loads(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

void weak_references_repair(void)
{
    static uint64_t repaired_loads;
    uint64_t loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    if (loads != __atomic_load_n(&repaired_loads, __ATOMIC_ACQUIRE)) {
        repair_each();
        __atomic_store_n(&repaired_loads, loads, __ATOMIC_RELEASE);
    }
}

/* Files that are loaded later are repaired when one of their calls first needs its caller or its target
 * looked up. */
__attribute__((constructor)) static void repair_at_start(void)
{
    struct guard guard = guard_enter();
    weak_references_repair();
    guard_leave(guard);
}
