#include "interpose/mpi/table.h"

#include "include/array.h"
#include "include/calls/mpi_parameters.h"
#include "interpose/mpi/behaviours.h"

#include <string.h>

static const struct table_row rows[] = {
#define DOES(name) .behaviour = &(name) /* NOLINT(bugprone-macro-parentheses): a designator */
#define MPI_ROW(name, lower, nonblocking, lower_nonblocking, forms, classes, ...)                            \
    {#name, #nonblocking, forms, classes, __VA_ARGS__},
#include "include/calls/mpi.def"
};

static const struct {
    char ending[16];
    uint8_t form;
} spellings[] = {
    {"", ONE_FORM},
#define SPELLING(ending, form) {#ending, form},
#include "include/calls/mpi_fortran.def"
};

const struct table_row *table_row(uint32_t code)
{
    return &rows[code & CODE_ROW_MASK];
}

char *table_name(uint32_t code, char name[LONGEST_MPI_NAME])
{
    const struct table_row *row = table_row(code);
    char *end =
        stpcpy(stpcpy(name, "MPI_"), table_form(code) & NONBLOCKING ? row->nonblocking_name : row->name);
    return stpcpy(end, table_form(code) & PERSISTENT ? "_init" : "");
}

void table_symbol(uint32_t code, char *symbol)
{
    uint32_t spelling = (code & CODE_SPELLING_MASK) >> CODE_SPELLING_SHIFT;
    if (spelling == 0) {
        char *end = table_name(code, stpcpy(symbol, code & CODE_PROFILING ? "P" : ""));
        stpcpy(end, table_form(code) & LARGE ? "_c" : "");
        return;
    }
    stpcpy(table_name(code, symbol), spellings[spelling].ending);
    /* Not tolower, which follows the program's locale. */
    for (char *letter = symbol; *letter != '\0'; letter++) {
        *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
    }
}

/* Tries each symbol of one form of a row. */
static uint32_t match_form(const char *symbol, uint32_t code)
{
    const uint8_t forms = table_row(code)->forms;
    char candidate[LONGEST_SYMBOL];
    if (symbol[0] != 'm') {
        code |= symbol[0] == 'P' ? CODE_PROFILING : 0;
        code |= (forms & LARGE) != 0 && strcmp(symbol + strlen(symbol) - 2, "_c") == 0
                    ? LARGE << CODE_FORM_SHIFT
                    : 0;
        table_symbol(code, candidate);
        return strcmp(candidate, symbol) == 0 ? code : 0;
    }
    for (uint32_t spelling = 1; spelling < ARRAY_LENGTH(spellings); spelling++) {
        table_symbol(code | spelling << CODE_SPELLING_SHIFT, candidate);
        if ((spellings[spelling].form & ~forms) == 0 && strcmp(candidate, symbol) == 0) {
            return code | spelling << CODE_SPELLING_SHIFT;
        }
    }
    return 0;
}

uint32_t table_code_of_symbol(const char *symbol)
{
    static const uint32_t forms[] = {ONE_FORM, NONBLOCKING, PERSISTENT};
    const char *name = symbol + (symbol[0] == 'P');
    if (strncmp(name, "MPI_", 4) != 0 && strncmp(symbol, "mpi_", 4) != 0) {
        return 0;
    }
    for (uint32_t i = 0; i < ARRAY_LENGTH(rows); i++) {
        for (size_t j = 0; j < ARRAY_LENGTH(forms); j++) {
            const char *stem = forms[j] == NONBLOCKING ? rows[i].nonblocking_name : rows[i].name;
            /* From the second letter on, a name is the same in both languages. */
            bool may_match = (forms[j] & ~rows[i].forms) == 0 && strstr(name, stem + 1) != NULL;
            uint32_t code = may_match ? match_form(symbol, CODE_MPI | i | forms[j] << CODE_FORM_SHIFT) : 0;
            if (code != 0) {
                return code;
            }
        }
    }
    return 0;
}
