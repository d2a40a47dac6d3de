/* The call table as data, and the symbols that its rows stand for. */
#ifndef P2PTRACE_MPI_TABLE_H
#define P2PTRACE_MPI_TABLE_H

#include "include/call_table.h"
#include "include/calls/mpi_rows.h"
#include "include/entry_code.h"

#include <stddef.h>

struct behaviour;

enum {
    LONGEST_MPI_NAME = 40
};

/* Names lack MPI_, and are held in place to spare every process that preloads us a relocation for each. */
struct table_row {
    char name[LONGEST_MPI_NAME - sizeof "MPI__init"];
    char nonblocking_name[LONGEST_MPI_NAME - sizeof "MPI_"];
    uint8_t forms;
    uint32_t classes;
    const struct parameter *parameters;
    const struct behaviour *behaviour; /* may be null */
    struct object_effect effects[ROW_EFFECTS];
};

static inline unsigned table_form(uint32_t code)
{
    return (code & CODE_FORM_MASK) >> CODE_FORM_SHIFT;
}

const struct table_row *table_row(uint32_t code);

/* The name that traces show. Returns its end. */
char *table_name(uint32_t code, char name[LONGEST_MPI_NAME]);

/* `symbol` needs room for LONGEST_SYMBOL. */
void table_symbol(uint32_t code, char *symbol);

/* 0 for a symbol that the library does not export as MPI's. */
uint32_t table_code_of_symbol(const char *symbol);

#endif
