/* What an entry code stands for. */
#ifndef P2PTRACE_ENTRY_APIS_H
#define P2PTRACE_ENTRY_APIS_H

#include "include/entry_code.h"
#include "interpose/recorder/call.h"

/* The CUDA tables know every variant up to this version. */
enum {
    TABLES_CUDA_VERSION = 13020
};

static inline bool code_is_mpi(uint32_t code)
{
    return (code & CODE_API_MASK) == CODE_MPI;
}

const struct api *code_api(uint32_t code);

/* Not for MPI, whose rows depend on the library in use. */
const struct call_row *code_row(uint32_t code);

/* What its calls are recorded as, once its API has been prepared. Null when there is no room for that. */
const struct signature *code_signature(uint32_t code);

void code_symbol(uint32_t code, char symbol[LONGEST_SYMBOL]);

/* The symbol version that the caller asks for, or null. */
const char *code_version(uint32_t code);

/* The code, without a runtime, of the next row after `previous` (0 to start) that has this symbol; or 0. */
uint32_t code_of_symbol(const char *symbol, uint32_t previous);

/* The code of the variant that a function's name stands for in a CUDA version, or 0. */
uint32_t code_of_name(uint32_t api, const char *name, size_t length, int version, bool per_thread);

#endif
