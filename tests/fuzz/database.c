/* Fuzzes the database's reader and all behind it. Few changed bytes get past SQLite, so most changes are to
 * rows. */
#include "analyze/commands/command.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/values.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_MUTATIONS = 6
};

/* Gives diff something to find. */
static void disturb(const char *path)
{
    g_autoptr(sqlite3) db = NULL;
    sqlite3_open(path, &db);
    sqlite3_exec(db,
                 "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; DELETE FROM call WHERE id % 29 = 0;"
                 "UPDATE payload SET args = replace(args, '1', '2'), result = 1 WHERE id % 17 = 0;"
                 "UPDATE environment SET value = value || '1'; UPDATE property SET value = value || '1'",
                 NULL, NULL, NULL);
}

/* Most of the code lies behind check, which gets half of the inputs. The other commands take turns. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const others[] = {
        "check --json input.db",
        "hang --all input.db",
        "hang --json input.db",
        "summary input.db",
        "summary --json input.db",
        "show --stack input.db",
        "export -o - input.db",
        "report -o - input.db",
        "diff --all --ranks 0,1 input.db",
        "diff input.db merged.db",
        "diff --all merged.db input.db",
        "diff --json merged.db input.db",
        "report -o - merged.db input.db",
    };
    size_t turn = harness_write("input.db", data, size) % (2 * G_N_ELEMENTS(others));
    const char *command = turn < G_N_ELEMENTS(others) ? others[turn] : "check --all input.db";
    unlink("merged.db");
    if (strstr(command, "merged.db") && harness_run("merge input.db -o merged.db") == STATUS_CLEAN) {
        disturb("merged.db");
    }
    harness_run(command);
    return 0;
}

/* The first value of the query's result, or null. */
__attribute__((format(printf, 2, 3))) static char *ask(sqlite3 *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(sqlite3_stmt) row = NULL;
    sqlite3_prepare_v2(db, sql, -1, &row, NULL);
    return sqlite3_step(row) == SQLITE_ROW ? g_strdup((const char *)sqlite3_column_text(row, 0)) : NULL;
}

/* A subquery for those columns of some row. */
static char *pick_row(GRand *random, const char *table, const char *columns)
{
    return g_strdup_printf("(SELECT %s FROM %s LIMIT 1 OFFSET %u %% (SELECT count(*) FROM %s))", columns,
                           table, g_rand_int(random), table);
}

static char *pick_column(GRand *random, sqlite3 *db, const char *table)
{
    g_autofree char *sql = g_strconcat("SELECT * FROM ", table, NULL);
    g_autoptr(sqlite3_stmt) row = NULL;
    sqlite3_prepare_v2(db, sql, -1, &row, NULL);
    return row ? g_strdup(sqlite3_column_name(row, (int)pick(random, (size_t)sqlite3_column_count(row))))
               : NULL;
}

/* The chosen rows have the same value in some column, or are scattered over the table. */
static void mutate_rows(GRand *random, sqlite3 *db)
{
    static const char *const tables[] = {
        "payload", "payload", "payload", "payload", "payload",  "call",        "call",       "call",
        "site",    "site",    "buffer",  "buffer",  "process",  "process",     "counter",    "sample",
        "watch",   "gpu",     "module",  "frame",   "property", "environment", "blind_spot",
    };
    const char *table = PICK(random, tables);
    g_autofree char *column = g_str_equal(table, "payload") && pick(random, 4)
                                  ? g_strdup(pick(random, 2) ? "args" : "details")
                                  : pick_column(random, db, table);
    g_autofree char *key = pick_column(random, db, table);
    if (!column || !key) {
        return;
    }
    g_autofree char *chosen = pick_row(random, table, key);
    g_autofree char *other = pick_row(random, table, column);
    size_t share = pick(random, 2) ? 1 : 3;
    g_autofree char *where = pick(random, 3)
                                 ? g_strdup_printf("WHERE %s IS %s AND chance(%zu)", key, chosen, share)
                                 : g_strdup_printf("WHERE chance(%zu)", share);
    guint32 seed = pick(random, 2) ? g_rand_int(random) : 0;
    g_free(pick(random, 16) ? ask(db, "UPDATE OR REPLACE %s SET %s = mutated(%s, %s, %u) %s", table, column,
                                  column, other, seed, where)
                            : ask(db, "DELETE FROM %s %s", table, where));
}

static void chance(sqlite3_context *result, int count __attribute__((unused)), sqlite3_value **one_in)
{
    sqlite3_result_int(result, pick(sqlite3_user_data(result), (size_t)sqlite3_value_int(one_in[0])) == 0);
}

/* As a kill leaves it: this is what leads into the analysis of hangs. */
static void end_early(GRand *random, sqlite3 *db)
{
    g_autofree char *row = pick_row(random, "call", "printf('process = %d AND id >= %d', process, id)");
    g_autofree char *rest = ask(db, "SELECT %s", row);
    if (rest) {
        g_free(ask(db, "DELETE FROM call WHERE %s + 1", rest));
        g_free(ask(db, "UPDATE call SET end_ns = NULL WHERE %s", rest));
        g_free(ask(db, "UPDATE process SET exit_ns = NULL, heartbeat_ns = last_ns + 60000000000"));
    }
}

size_t mutate_input(GRand *random, uint8_t *data, size_t size, size_t most)
{
    if (pick(random, 10) == 0) {
        return mutate_like_a_disk(random, data, size);
    }
    g_autoptr(sqlite3) db = NULL;
    sqlite3_open(":memory:", &db);
    sqlite3_deserialize(db, "main", data, (sqlite3_int64)size, (sqlite3_int64)most, 0);
    values_add_function(db, random);
    sqlite3_create_function(db, "chance", 1, SQLITE_UTF8, random, chance, NULL, NULL);
    for (size_t left = 1 + pick(random, MOST_MUTATIONS); left > 0; left--) {
        (pick(random, 24) ? mutate_rows : end_early)(random, db);
    }
    sqlite3_int64 new_size = 0;
    return sqlite3_serialize(db, "main", &new_size, SQLITE_SERIALIZE_NOCOPY) ? (size_t)new_size : size;
}
