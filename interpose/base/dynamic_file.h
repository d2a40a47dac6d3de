/* The references that the loader has bound in a loaded file. */
#ifndef P2PTRACE_DYNAMIC_FILE_H
#define P2PTRACE_DYNAMIC_FILE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct dynamic_file {
    uintptr_t bias;
    uintptr_t inside; /* some address in it */
    const ElfW(Sym) * symbols;
    size_t import_count; /* no later symbol is undefined */
    const char *strings;
    const ElfW(Rela) * relocations;
    size_t relocation_count;
    size_t relative_count;    /* these come first, and name no symbol */
    const ElfW(Rela) * calls; /* the PLT's relocations */
    size_t call_count;
    uintptr_t relro_start;
    uintptr_t relro_end;
};

struct dynamic_file dynamic_file_read(const struct dl_phdr_info *info);

/* The file that holds the address; one without references if none does. */
struct dynamic_file dynamic_file_at(uintptr_t address);

/* Where the file keeps the address of a function that it calls, or null. */
uintptr_t *dynamic_file_call_slot(const struct dynamic_file *file, const char *name);

/* Binds a reference anew, even in the part that has been made read-only. */
void dynamic_file_bind(const struct dynamic_file *file, uintptr_t *slot, uintptr_t address);

#endif
