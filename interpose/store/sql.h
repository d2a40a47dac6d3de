/* SQLite through a table of functions: the library loads a private copy, and the command links its own. */
#ifndef P2PTRACE_STORE_SQL_H
#define P2PTRACE_STORE_SQL_H

#include "interpose/store/store.h"

#include <stddef.h>

/* clang-format off */
#define SQLITE_FUNCTIONS(X) \
    X(open_v2) X(close) X(exec) X(errmsg) X(errcode) X(system_errno) X(prepare_v2) X(step) X(reset) X(finalize) \
    X(bind_int64) X(bind_text) X(bind_null) X(realloc64) X(free) X(mprintf) \
    X(str_new) X(str_appendf) X(str_appendall) X(str_finish) X(config)
/* clang-format on */

struct sqlite_functions {
#define X(name) __typeof__(sqlite3_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    SQLITE_FUNCTIONS(X)
#undef X
};

extern struct sqlite_functions sqlite;

/* Sets the error's text, and returns false. */
__attribute__((format(printf, 2, 3))) bool store_fail(struct store_error *error, const char *format, ...);

/* Where a journal's rows go. After the first failure every function here does nothing. */
struct output {
    row_taker *take;
    void *taker;
    sqlite3 *db; /* if they go to one */
    struct store_error *error;
    bool is_outline;
    bool failed;
};

static inline void output_row(const struct output *output, enum row_table table, const void *row)
{
    if (!output->failed) {
        output->take(table, row, output->taker);
    }
}

void sql_execute(struct output *output, const char *text);
sqlite3_stmt *sql_prepare(struct output *output, const char *text);

/* Runs a statement and resets it. */
void sql_run(struct output *output, sqlite3_stmt *statement);

/* A zeroed array for sqlite.free, or null. The program's malloc is left alone. */
void *sql_allocate(struct output *output, size_t count, size_t size);

/* Gives an array, which starts as null, another size. */
bool sql_resize(struct output *output, void *array_pointer, size_t bytes);

/* Makes room for one more element after `count`, in an array that starts as null. */
bool sql_grow(struct output *output, void *array_pointer, size_t count, size_t size);

#endif
