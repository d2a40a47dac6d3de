/* Turns journals into databases: for the library at exit, and for the p2ptrace command after a kill. */
#ifndef P2PTRACE_STORE_H
#define P2PTRACE_STORE_H

#include "interpose/store/rows.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#define STORE_JOURNAL_SUFFIX ".journal"
/* After a journal's name: a link to the original, for as long as the journal is a copy from a spool. */
#define STORE_ORIGINAL_SUFFIX ".original"
#define STORE_DATABASE_SUFFIX ".db"

/* The cause of a failure, without the file's name. */
struct store_error {
    char text[256];
};

/* Whatever makes rows or tables starts with this. An early call spares it the loader and the program's
 * malloc. */
bool sqlite_load(struct store_error *error);

/* Gives an empty database the tables, the views and the format version. */
bool store_create_schema(sqlite3 *db, struct store_error *error);

enum store_extent {
    STORE_WHOLE,
    STORE_OUTLINE, /* the tables process and property alone, with no command and a digest of 0 */
};

/*
 * The rows of a journal, whose process may still be running, with no database and a digest of 0. A row comes
 * after those that it refers to, frames aside, and the process is the last.
 */
bool store_read_journal(const char *journal_path, enum store_extent extent, row_taker *take, void *taker,
                        struct store_error *error);

/*
 * Puts those rows into a database from store_create_schema. The transaction is left open, so that a
 * rollback empties the tables for another journal.
 */
bool store_load_journal(const char *journal_path, sqlite3 *db, enum store_extent extent,
                        struct store_error *error);

/* The whole into a file, which appears whole or not at all. The journal stays. */
bool store_convert_journal(const char *journal_path, const char *database_path, struct store_error *error);

/* The same for the journal's own process at exit, which needs no copy of it and leaves no digest. */
bool store_convert_finished_journal(const char *journal_path, const char *database_path,
                                    struct store_error *error);

/* Equals process.journal_digest of a recovered database for as long as the journal has not changed. */
bool store_journal_digest(const char *journal_path, int64_t *digest, struct store_error *error);

struct store_pulse {
    int64_t stalled_ns; /* the heartbeat less the later of progress and resumption */
    int64_t progress_ns;
    int64_t heartbeat_ns;
    bool sampled; /* the present stall's stacks are saved */
    bool exited;
};

/* Reads only the header. False if it is no journal, or if its watchdog has not started. */
bool store_read_pulse(const char *journal, struct store_pulse *pulse);

#endif
