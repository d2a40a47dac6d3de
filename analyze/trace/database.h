/* Opening and querying databases that nobody vouches for. */
#ifndef P2PTRACE_ANALYZE_DATABASE_H
#define P2PTRACE_ANALYZE_DATABASE_H

#include "interpose/store/store.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize);

/* Facts about a merged file as a whole are properties of this process, which no real one is numbered. */
enum {
    LAUNCH_PROPERTIES = 0
};
#define PROPERTY_MERGED "merged.version"
#define PROPERTY_MISSING "merged.missing."

/*
 * Opens a database read-only. A journal, or what is left of a damaged database, is loaded into a temporary
 * one. An outline is fit only for a few short queries. Errors leave out the path.
 */
sqlite3 *database_open(const char *path, enum store_extent extent, GError **error);

/* Like sqlite3_close, but keeps a temporary database for the next journal. */
void database_close(sqlite3 *db);

/* Whether p2ptrace merge wrote it, in which case its frames already have their symbols. */
bool database_is_merged(sqlite3 *db);

/* Reports the connection's latest error, and returns false. */
bool database_fail(sqlite3 *db, GError **error);

typedef void row_handler(sqlite3_stmt *row, void *data);

/* Runs a query, whose ?1, if it has one, is the key. */
bool database_each_row(sqlite3 *db, const char *sql, int64_t key, row_handler *handle, void *data,
                       GError **error);

/* Interned, or null: for the few strings that many rows and processes repeat. */
const char *column_name(sqlite3_stmt *row, int column);

#endif
