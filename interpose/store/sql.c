#include "interpose/store/sql.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool store_fail(struct store_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

static void fail(struct output *output, const char *reason)
{
    if (!output->failed) {
        store_fail(output->error, "%s", reason);
        output->failed = true;
    }
}

static void fail_in_sqlite(struct output *output)
{
    int system_error = sqlite.errcode(output->db) == SQLITE_IOERR ? sqlite.system_errno(output->db) : 0;
    fail(output, system_error != 0 ? strerror(system_error) : sqlite.errmsg(output->db));
}

void sql_execute(struct output *output, const char *text)
{
    if (!output->failed && sqlite.exec(output->db, text, NULL, NULL, NULL) != SQLITE_OK) {
        fail_in_sqlite(output);
    }
}

sqlite3_stmt *sql_prepare(struct output *output, const char *text)
{
    sqlite3_stmt *statement = NULL;
    if (text == NULL) {
        fail(output, "out of memory");
    } else if (!output->failed && sqlite.prepare_v2(output->db, text, -1, &statement, NULL) != SQLITE_OK) {
        fail_in_sqlite(output);
    }
    return statement;
}

void sql_run(struct output *output, sqlite3_stmt *statement)
{
    if (!output->failed && sqlite.step(statement) != SQLITE_DONE) {
        fail_in_sqlite(output);
    }
    sqlite.reset(statement);
}

void *sql_allocate(struct output *output, size_t count, size_t size)
{
    size_t bytes = count * size + 1;
    void *array = output->failed ? NULL : sqlite.realloc64(NULL, bytes);
    if (array == NULL) {
        fail(output, "out of memory");
        return NULL;
    }
    return memset(array, 0, bytes);
}

bool sql_resize(struct output *output, void *array_pointer, size_t bytes)
{
    void *array = NULL;
    memcpy(&array, array_pointer, sizeof array);
    array = output->failed ? NULL : sqlite.realloc64(array, bytes);
    if (array == NULL) {
        fail(output, "out of memory");
        return false;
    }
    memcpy(array_pointer, &array, sizeof array);
    return true;
}

bool sql_grow(struct output *output, void *array_pointer, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0; /* the capacity is a power of two */
    return is_full ? sql_resize(output, array_pointer, (count == 0 ? 1 : 2 * count) * size) : !output->failed;
}
