/* SQLite through a table of functions: the library loads a private copy, and the command links its own. */
#ifndef P2PTRACE_STORE_SQL_H
#define P2PTRACE_STORE_SQL_H

#include "interpose/store/store.h"

#include <stddef.h>

/* clang-format off */
#define SQLITE_FUNCTIONS(X) \
    X(open_v2) X(close) X(exec) X(errmsg) X(errcode) X(system_errno) X(prepare_v2) X(step) X(reset) X(finalize) \
    X(bind_int64) X(bind_double) X(bind_text) X(bind_null) X(realloc64) X(free) X(mprintf) \
    X(str_new) X(str_appendf) X(str_finish) X(config)
/* clang-format on */

struct sqlite_functions {
#define X(name) __typeof__(sqlite3_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    SQLITE_FUNCTIONS(X)
#undef X
};

extern struct sqlite_functions sqlite;

/* Sets the error's text, and returns false. */
__attribute__((format(printf, 2, 3))) bool store_fail(struct store_error *error, const char *format, ...);

/* A database being filled. After the first failure every function here does nothing. */
struct output {
    sqlite3 *db;
    struct store_error *error;
    bool is_outline;
    bool failed;
};

#define SQL_NULL INT64_MIN

void sql_execute(struct output *output, const char *text);
sqlite3_stmt *sql_prepare(struct output *output, const char *text);
void sql_bind_number(sqlite3_stmt *statement, int position, int64_t number);

/* The text may be null, and must last until the statement has run. */
void sql_bind_text(sqlite3_stmt *statement, int position, const char *text);

/* Runs a statement and resets it. */
void sql_run(struct output *output, sqlite3_stmt *statement);

/* Binds the arguments, an int64_t for each `i` in the types and a string for each `t`, and runs it. */
void sql_insert(struct output *output, sqlite3_stmt *statement, const char *types, ...);

/* A zeroed array for sqlite.free, or null. The program's malloc is left alone. */
void *sql_allocate(struct output *output, size_t count, size_t size);

/* Makes room for one more element after `count`, in an array that starts as null. */
bool sql_grow(struct output *output, void *array_pointer, size_t count, size_t size);

#endif
