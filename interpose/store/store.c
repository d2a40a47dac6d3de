#include "interpose/store/store.h"

#include "include/schema.h"
#include "interpose/store/fact_rows.h"
#include "interpose/store/inserts.h"
#include "interpose/store/watch_rows.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static void create_schema(struct output *output)
{
    char identity[96];
    snprintf(identity, sizeof identity, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             SCHEMA_APPLICATION_ID, SCHEMA_VERSION);
    sql_execute(output, identity);
    sql_execute(output, SCHEMA_TABLES);
    sql_execute(output, SCHEMA_WATCH_TABLES(TABLE));
    sql_execute(output, SCHEMA_VIEWS);
}

bool store_create_schema(sqlite3 *db, struct store_error *error)
{
    struct output output = {.db = db, .error = error};
    if (!sqlite_load(error)) {
        return false;
    }
    create_schema(&output);
    return !output.failed;
}

static void make_rows(struct output *output, const struct image *image, int64_t digest)
{
    struct reader reader;
    reader_open(&reader, image, output);
    fact_rows_write(&reader);
    watch_rows_write(&reader);
    fact_rows_write_process(&reader, call_rows_write(&reader), digest);
    reader_close(&reader);
}

bool store_read_journal(const char *journal_path, enum store_extent extent, row_taker *take, void *taker,
                        struct store_error *error)
{
    struct image image;
    if (!sqlite_load(error) || !image_snapshot(journal_path, &image, error)) {
        return false;
    }
    struct output output = {take, taker, .error = error, .is_outline = extent == STORE_OUTLINE};
    make_rows(&output, &image, 0);
    image_close(&image);
    return !output.failed;
}

static void fill(struct output *output, const struct image *image, int64_t digest)
{
    inserts_begin(output);
    make_rows(output, image, digest);
    inserts_end(output);
}

bool store_load_journal(const char *journal_path, sqlite3 *db, enum store_extent extent,
                        struct store_error *error)
{
    struct image image;
    if (!sqlite_load(error) || !image_snapshot(journal_path, &image, error)) {
        return false;
    }
    struct output output = {.db = db, .error = error, .is_outline = extent == STORE_OUTLINE};
    sql_execute(&output, "BEGIN");
    fill(&output, &image, output.is_outline ? 0 : image_digest(&image));
    image_close(&image);
    return !output.failed;
}

static bool write_file(const struct image *image, int64_t digest, const char *path, struct store_error *error)
{
    struct output output = {.error = error};
    /* The VFS that takes no file locks, which NFS and Lustre may not honour; nobody else has this file. */
    if (sqlite.open_v2(path, &output.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                       "unix-none") != SQLITE_OK) {
        int cause = output.db == NULL ? ENOMEM : sqlite.system_errno(output.db);
        output.failed = !store_fail(error, "%s", cause != 0 ? strerror(cause) : sqlite.errmsg(output.db));
    }
    /* It is synced, because a network file system may report a full disk only then, and the journal goes
     * next. */
    sql_execute(&output, "PRAGMA journal_mode = OFF; PRAGMA synchronous = NORMAL; BEGIN");
    create_schema(&output);
    fill(&output, image, digest);
    sql_execute(&output, "COMMIT");
    sqlite.close(output.db);
    return !output.failed;
}

/* SQLite would follow a link, and give the error of its second try, for reading only. */
static bool create_file(const char *path, struct store_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (file >= 0 && close(file) == 0) || store_fail(error, "%s", strerror(errno));
}

static bool convert(const char *journal_path, const char *database_path, bool is_finished,
                    struct store_error *error)
{
    struct image image = {0};
    if (!sqlite_load(error) || !(is_finished ? image_map : image_snapshot)(journal_path, &image, error)) {
        return false;
    }
    struct utsname system = {0};
    uname(&system);
    /* A relative path must not be taken for a URI. */
    char *unfinished = sqlite.mprintf("%s%s.%s.%d.new", database_path[0] == '/' ? "" : "./", database_path,
                                      system.nodename, (int)getpid());
    bool written = false;
    if (unfinished == NULL) {
        store_fail(error, "out of memory");
    } else {
        unlink(unfinished);
        written = create_file(unfinished, error) &&
                  write_file(&image, is_finished ? SQL_NULL : image_digest(&image), unfinished, error) &&
                  (rename(unfinished, database_path) == 0 || store_fail(error, "%s", strerror(errno)));
        unlink(unfinished);
    }
    sqlite.free(unfinished);
    image_close(&image);
    return written;
}

bool store_convert_journal(const char *journal_path, const char *database_path, struct store_error *error)
{
    return convert(journal_path, database_path, false, error);
}

bool store_convert_finished_journal(const char *journal_path, const char *database_path,
                                    struct store_error *error)
{
    return convert(journal_path, database_path, true, error);
}

bool store_journal_digest(const char *journal_path, int64_t *digest, struct store_error *error)
{
    struct image image;
    if (!image_snapshot(journal_path, &image, error)) {
        return false;
    }
    *digest = image_digest(&image);
    image_close(&image);
    return true;
}

bool store_read_pulse(const char *journal, struct store_pulse *pulse)
{
    struct journal_header header;
    if (!image_read_header(journal, &header) || header.watch.progress == 0) {
        return false;
    }
    const struct image image = {.header = &header};
    uint64_t since = journal_quiet_since(&header.watch);
    *pulse = (struct store_pulse){
        .stalled_ns = header.heartbeat > since ? image_duration(&image, header.heartbeat - since) : 0,
        .progress_ns = image_time(&image, header.watch.progress),
        .heartbeat_ns = image_time(&image, header.heartbeat),
        .sampled = header.stall_time > since,
        .exited = header.exit_time != 0,
    };
    return true;
}
