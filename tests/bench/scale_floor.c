/*
 * The least work that each of scale.py's tasks could take, and the conversion that a process does at exit.
 * Usage: scale-floor open|read JOURNAL_FOLDER | scan DATABASE | insert DATABASE NEW | convert JOURNAL NEW
 * Each prints how many files or rows it handled.
 */
#include "analyze/trace/folder.h"
#include "include/journal.h"
#include "interpose/store/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BATCH_ROWS = 64
};

/* The tables that grow with the calls, and the column of each that tells its rows apart. */
static const struct table {
    const char *name;
    int key;
} tables[] = {{"call", 0}, {"payload", 1}, {"buffer", 1}};

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "scale-floor: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* The header of each, and its last block or all of them. */
static long open_journals(const char *folder, bool reads_all)
{
    static struct journal_block block;
    g_autoptr(GPtrArray) stems = folder_list_stems(folder, NULL);
    require(stems != NULL, "list the folder");
    for (guint i = 0; i < stems->len; i++) {
        g_autofree char *path = g_strconcat(stems->pdata[i], STORE_JOURNAL_SUFFIX, NULL);
        struct journal_header header = {0};
        int file = open(path, O_RDONLY);
        require(pread(file, &header, sizeof header, 0) == sizeof header, "read a header");
        for (uint64_t at = reads_all ? 1 : header.blocks_in_use - 1; at < header.blocks_in_use; at++) {
            require(pread(file, &block, sizeof block, (off_t)(at * sizeof block)) == sizeof block,
                    "read a block");
        }
        close(file);
    }
    return stems->len;
}

static sqlite3 *open_database(const char *path)
{
    sqlite3 *db = NULL;
    require(sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                            "unix-none") == SQLITE_OK,
            "open a database");
    return db;
}

/* Frees the text. */
static sqlite3_stmt *prepare(sqlite3 *db, char *sql)
{
    sqlite3_stmt *statement = NULL;
    require(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK, sql);
    g_free(sql);
    return statement;
}

static long scan(sqlite3 *db, const struct table *table)
{
    sqlite3_stmt *row = prepare(db, g_strdup_printf("SELECT * FROM %s", table->name));
    long rows = 0;
    for (; sqlite3_step(row) == SQLITE_ROW; rows++) {
        for (int i = 0, columns = sqlite3_column_count(row); i < columns; i++) {
            sqlite3_column_int64(row, i);
        }
    }
    sqlite3_finalize(row);
    return rows;
}

static sqlite3_stmt *prepare_batch(sqlite3 *db, const struct table *table, int columns)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s VALUES", table->name);
    for (int i = 0; i < BATCH_ROWS * columns; i++) {
        g_string_append(sql, i == 0 ? "(?" : i % columns == 0 ? "),(?" : ",?");
    }
    return prepare(db, g_string_free(g_string_append_c(sql, ')'), FALSE));
}

/* Copies of one row under new keys, in whole batches. Only the key is bound anew. */
static long insert(sqlite3 *from, sqlite3 *to, const struct table *table, long rows)
{
    sqlite3_stmt *model = prepare(from, g_strdup_printf("SELECT * FROM %s LIMIT 1 OFFSET 3", table->name));
    require(sqlite3_step(model) == SQLITE_ROW, "find a row to copy");
    int columns = sqlite3_column_count(model);
    sqlite3_stmt *batch = prepare_batch(to, table, columns);
    for (int i = 0; i < BATCH_ROWS * columns; i++) {
        sqlite3_bind_value(batch, i + 1, sqlite3_column_value(model, i % columns));
    }
    long written = 0;
    while (written + BATCH_ROWS <= rows) {
        for (int row = 0; row < BATCH_ROWS; row++) {
            sqlite3_bind_int64(batch, row * columns + table->key + 1, ++written);
        }
        require(sqlite3_step(batch) == SQLITE_DONE && sqlite3_reset(batch) == SQLITE_OK, "insert");
    }
    sqlite3_finalize(batch);
    sqlite3_finalize(model);
    return written;
}

static long count(sqlite3 *db, const struct table *table)
{
    sqlite3_stmt *row = prepare(db, g_strdup_printf("SELECT count(*) FROM %s", table->name));
    long rows = sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return rows;
}

static long insert_as_many(sqlite3 *from, sqlite3 *to)
{
    require(sqlite3_exec(to, "PRAGMA journal_mode = OFF; BEGIN", NULL, NULL, NULL) == SQLITE_OK &&
                store_create_schema(to, &(struct store_error){0}),
            "make the schema");
    long rows = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        rows += insert(from, to, &tables[i], count(from, &tables[i]));
    }
    require(sqlite3_exec(to, "COMMIT", NULL, NULL, NULL) == SQLITE_OK, "commit");
    return rows;
}

static long sum_over_tables(sqlite3 *db, long (*rows_of)(sqlite3 *db, const struct table *table))
{
    long rows = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        rows += rows_of(db, &tables[i]);
    }
    return rows;
}

int main(int argc, char **argv)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (argc == 3 && (g_str_equal(argv[1], "open") || g_str_equal(argv[1], "read"))) {
        printf("%ld\n", open_journals(argv[2], g_str_equal(argv[1], "read")));
    } else if (argc == 3 && g_str_equal(argv[1], "scan")) {
        printf("%ld\n", sum_over_tables(open_database(argv[2]), scan));
    } else if (argc == 4 && g_str_equal(argv[1], "insert")) {
        printf("%ld\n", insert_as_many(open_database(argv[2]), open_database(argv[3])));
    } else {
        require(argc == 4 && g_str_equal(argv[1], "convert"), "understand the arguments");
        require(store_convert_finished_journal(argv[2], argv[3], &(struct store_error){0}), "convert");
        printf("%ld\n", sum_over_tables(open_database(argv[3]), count));
    }
    return EXIT_SUCCESS;
}
