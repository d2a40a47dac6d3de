/* What misuse.c needs to know of a library. */
#ifndef P2PTRACE_TEST_MISUSE_H
#define P2PTRACE_TEST_MISUSE_H

#include "include/call_table.h"

#include <stddef.h>

struct argument {
    char name[64];
    size_t word; /* among the call's */
    enum value_type type;
    enum passing passing;
};

void library_start(void);

/* Undoes what earlier calls have done to it, so that the next gets as far as its arguments allow. */
void library_recover(void);

/* A value that the library would accept, or else the fallback. `*bytes` is its width, if that is not an
 * int's. */
uint64_t library_value(const char *symbol, const struct argument *argument, uint64_t fallback, size_t *bytes);

/* What is the same from run to run. */
int library_result(int result);

#endif
