/*
 * A library that opens the driver itself often keeps its functions in variables of the same names, as in
 * `tcuInit *cuInit`. The loader binds those names to our functions, and the library would write to our code.
 */
#include "interpose/arch/arch.h"
#include "interpose/base/dynamic_file.h"
#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/base/traced_names.h"

static void give_back_variable(const struct dynamic_file *file, const ElfW(Rela) * relocation)
{
    const ElfW(Sym) *symbol = &file->symbols[ELF64_R_SYM(relocation->r_info)];
    const char *name = file->strings + symbol->st_name;
    uintptr_t *slot = (uintptr_t *)(file->bias + relocation->r_offset);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && name_may_be_traced(name) && loader_is_ours(*slot)) {
        uintptr_t variable = (uintptr_t)loader_symbol_for(file->inside, name, NULL);
        if (variable != 0) {
            dynamic_file_bind(file, slot, variable + (uintptr_t)relocation->r_addend);
        }
    }
}

void __gmon_start__(void);

/* Meant for a profiler. Every library's start-up code calls it, once it is bound and before its constructors.
 */
EXPORTED void __gmon_start__(void)
{
    struct guard guard = guard_enter();
    const struct dynamic_file file = dynamic_file_at((uintptr_t)__builtin_return_address(0));
    for (size_t i = file.relative_count; i < file.relocation_count; i++) {
        if (arch_relocation_holds_address(ELF64_R_TYPE(file.relocations[i].r_info))) {
            give_back_variable(&file, &file.relocations[i]);
        }
    }
    guard_leave(guard);
}
