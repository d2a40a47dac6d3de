/* Prints every row of the call tables for misuse.c: the API, the symbol, its version, and then the
 * parameters. */
#include "interpose/arch/arch.h"
#include "interpose/entry/apis.h"
#include "interpose/mpi/plan.h"
#include "interpose/recorder/recording.h"

#include <stdio.h>

enum {
    MPI_ROWS = 0
#define MPI_ROW(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */
#include "include/calls/mpi.def"
};

static size_t word_of(const struct value *value)
{
    size_t offset = value->argument[SOURCE_FRAME];
    size_t stack = offsetof(struct entry_frame, stack);
    return offset < stack ? offset / sizeof(uint64_t)
                          : ARCH_ARGUMENT_REGISTERS + (offset - stack) / sizeof(uint64_t);
}

static void print_call(uint32_t code, const struct signature *signature)
{
    char symbol[LONGEST_SYMBOL];
    code_symbol(code, symbol);
    printf("%s %s %s", code_api(code)->name, symbol, code_version(code) != NULL ? code_version(code) : "-");
    for (const struct value *value = signature->values; value < signature->values + signature->count;
         value++) {
        bool is_further_field = value > signature->values && value[-1].outermost == value->outermost;
        if (value->passing != PASS_DETAIL && !is_further_field) {
            printf(" %s %zu %d %d", value->outermost->name, word_of(value), value->outermost->type,
                   value->outermost->passing);
        }
    }
    printf("\n");
}

static void print_table(uint32_t api)
{
    for (uint32_t i = 0; i < code_api(api)->row_count; i++) {
        const struct call_row *row = code_row(api | i);
        uint32_t newest_runtime = row->runtimes == 0 ? 0 : 32 - (uint32_t)__builtin_clz(row->runtimes);
        print_call(api | i | newest_runtime << CODE_RUNTIME_SHIFT, signature_build(code_api(api), row));
    }
}

int main(void)
{
    if (!recording_start()) {
        return 1;
    }
    print_table(CODE_CUDA_RUNTIME);
    print_table(CODE_CUDA_DRIVER);
    print_table(CODE_NCCL);
    for (uint32_t row = 0; row < MPI_ROWS; row++) {
        for (uint32_t form = 0; form <= (PERSISTENT | LARGE); form++) {
            uint32_t code = CODE_MPI | row | form << CODE_FORM_SHIFT;
            if ((form & ~(unsigned)table_row(code)->forms) == 0) {
                print_call(code, code_signature(code));
            }
        }
    }
    return 0;
}
