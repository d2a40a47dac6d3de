#include "interpose/base/dynamic_file.h"

#include "interpose/base/loader.h"
#include "interpose/base/lock.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_entry(struct dynamic_file *file, const ElfW(Dyn) * entry)
{
    uintptr_t address = loader_dynamic_address(file->bias, entry->d_un.d_ptr);
    switch (entry->d_tag) {
    case DT_SYMTAB:
        file->symbols = (const ElfW(Sym) *)address;
        break;
    case DT_STRTAB:
        file->strings = (const char *)address;
        break;
    case DT_RELA:
        file->relocations = (const ElfW(Rela) *)address;
        break;
    case DT_RELASZ:
        file->relocation_count = entry->d_un.d_val / sizeof(ElfW(Rela));
        break;
    case DT_JMPREL:
        file->calls = (const ElfW(Rela) *)address;
        break;
    case DT_PLTRELSZ:
        file->call_count = entry->d_un.d_val / sizeof(ElfW(Rela));
        break;
    case DT_RELACOUNT:
        file->relative_count = entry->d_un.d_val;
        break;
    case DT_GNU_HASH: /* its second word is the first symbol that can be looked up */
        file->import_count = ((const uint32_t *)address)[1];
        break;
    case DT_HASH: /* its second word is the number of symbols */
        file->import_count = file->import_count != 0 ? file->import_count : ((const uint32_t *)address)[1];
        break;
    default:
        break;
    }
}

struct dynamic_file dynamic_file_read(const struct dl_phdr_info *info)
{
    struct dynamic_file file = {.bias = info->dlpi_addr};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = file.bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO) {
            file.relro_start = start;
            file.relro_end = start + segment->p_memsz;
        } else if (segment->p_type == PT_DYNAMIC) {
            file.inside = start;
            for (const ElfW(Dyn) *entry = (const ElfW(Dyn) *)start; entry->d_tag != DT_NULL; entry++) {
                read_entry(&file, entry);
            }
        }
    }
    return file;
}

static int read_if_holding(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct dynamic_file *file = context;
    if (loader_segment_at(info, file->inside) == NULL) {
        return 0;
    }
    *file = dynamic_file_read(info);
    return 1;
}

struct dynamic_file dynamic_file_at(uintptr_t address)
{
    struct dynamic_file file = {.inside = address};
    dl_iterate_phdr(read_if_holding, &file);
    return file;
}

uintptr_t *dynamic_file_call_slot(const struct dynamic_file *file, const char *name)
{
    for (size_t i = 0; i < file->call_count + file->relocation_count; i++) {
        const ElfW(Rela) *each =
            i < file->call_count ? &file->calls[i] : &file->relocations[i - file->call_count];
        if (strcmp(file->strings + file->symbols[ELF64_R_SYM(each->r_info)].st_name, name) == 0) {
            return (uintptr_t *)(file->bias + each->r_offset);
        }
    }
    return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written */
void dynamic_file_bind(const struct dynamic_file *file, uintptr_t *slot, uintptr_t address)
{
    /* The loader protects only the pages that the read-only part covers to their end. */
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)slot & -page_bytes;
    bool is_protected = page >= (file->relro_start & -page_bytes) && page < (file->relro_end & -page_bytes);
    /* Another thread may be protecting the same page again. */
    lock_acquire();
    if (!is_protected || mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) == 0) {
        __atomic_store_n(slot, address, __ATOMIC_RELAXED);
    }
    if (is_protected) {
        mprotect((void *)page, page_bytes, PROT_READ);
    }
    lock_release();
}
