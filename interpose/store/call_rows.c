#include "interpose/store/call_rows.h"

#include "interpose/store/call_order.h"
#include "interpose/store/payload_rows.h"

#include <string.h>
#include <sys/param.h>

/* Many rows a statement halve SQLite's time. */
enum {
    BATCH_ROWS = 64
};
enum {
    ID,
    PARENT,
    DEPTH,
    THREAD,
    SITE,
    PAYLOAD,
    REPEATS,
    START,
    END,
    SEQUENCE,
    SUPERSEDED,
    COLUMNS
};

/* A thread's latest call at each depth, among which the next call's parent is found. */
struct thread {
    uint32_t id;
    uint64_t reentered;
    struct {
        int64_t id;
        uint64_t end;
    } latest[JOURNAL_MAX_DEPTH];
};

/* A folded poll that was entered once more gets a row of its own, which starts where the last one ended. */
struct reentry {
    const struct journal_call *call;
    uint64_t start;
};

struct call_rows {
    struct reader *reader;
    struct payload_rows *payloads;
    sqlite3_stmt *insert_batch; /* prepared when the first is full */
    int64_t batch[BATCH_ROWS][COLUMNS];
    size_t batched;
    struct thread *threads; /* sorted by id */
    size_t thread_count;
    struct reentry *reentries; /* parents before their children */
    size_t reentry_count;
    uint64_t next_reentry;
    int64_t last_id;
    uint64_t last_start;
    struct call_totals totals;
};

static sqlite3_stmt *prepare_insert(struct output *output, size_t row_count)
{
    sqlite3_str *sql = sqlite.str_new(NULL);
    for (size_t i = 0; i < row_count; i++) {
        sqlite.str_appendf(sql, "%s(?,1,?,?,?,?,?,?,?,?,?,?)", i == 0 ? "INSERT INTO call VALUES" : ",");
    }
    char *text = sqlite.str_finish(sql);
    sqlite3_stmt *statement = sql_prepare(output, text);
    sqlite.free(text);
    return statement;
}

static void insert_rows(const struct call_rows *rows, sqlite3_stmt *statement, size_t first, size_t count)
{
    int position = 0;
    for (size_t row = first; statement != NULL && row < first + count; row++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            sql_bind_number(statement, ++position, rows->batch[row][column]);
        }
    }
    sql_run(rows->reader->output, statement);
}

static void flush_batch(struct call_rows *rows)
{
    if (rows->insert_batch == NULL) {
        rows->insert_batch = prepare_insert(rows->reader->output, BATCH_ROWS);
    }
    insert_rows(rows, rows->insert_batch, 0, BATCH_ROWS);
    rows->batched = 0;
}

/* One by one, since a long statement takes longer to prepare than it saves in one use. */
static void flush_rest(const struct call_rows *rows)
{
    sqlite3_stmt *insert = rows->batched > 0 ? prepare_insert(rows->reader->output, 1) : NULL;
    for (size_t row = 0; row < rows->batched; row++) {
        insert_rows(rows, insert, row, 1);
    }
    sqlite.finalize(insert);
}

static struct thread *thread_of(struct call_rows *rows, uint32_t id)
{
    size_t low = 0;
    for (size_t high = rows->thread_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rows->threads[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == rows->thread_count || rows->threads[low].id != id) {
        if (!sql_grow(rows->reader->output, &rows->threads, rows->thread_count, sizeof *rows->threads)) {
            return NULL;
        }
        memmove(&rows->threads[low + 1], &rows->threads[low],
                (rows->thread_count++ - low) * sizeof *rows->threads);
        rows->threads[low] = (struct thread){.id = id};
    }
    return &rows->threads[low];
}

static int64_t sequence_of(const struct reader *reader, const struct journal_call *call)
{
    const struct journal_signature *signature = reader_signature(reader, call->site);
    for (size_t i = 0; i < call->value_count; i++) {
        if ((signature->values[i].flags & VALUE_SEQUENCE) != 0 && !journal_is_text(call->values[i])) {
            return (int64_t)call->values[i];
        }
    }
    return SQL_NULL;
}

static int64_t superseded_at(const struct reader *reader, const struct journal_call *call)
{
    uint64_t until = 0;
    for (const struct journal_item *item = NULL; (item = journal_next_item(call, item)) != NULL;) {
        if (item->type == ITEM_LIFETIME && item->words >= journal_words(sizeof(struct journal_lifetime))) {
            until = MAX(until, ((const struct journal_lifetime *)item)->until);
        }
    }
    return until == 0 || until == JOURNAL_FOREVER ? SQL_NULL : image_time(reader->image, until);
}

static void add_row(struct call_rows *rows, const struct journal_call *call, enum journal_call_state state,
                    uint64_t start, uint32_t repeats)
{
    struct thread *thread = thread_of(rows, call->thread);
    if (thread == NULL) {
        return;
    }
    const struct image *image = rows->reader->image;
    rows->last_start = start = MAX(start, rows->last_start);
    uint64_t end = state == CALL_OPEN ? JOURNAL_FOREVER : MAX(call->end, start);
    rows->totals.calls += repeats;
    rows->totals.last_ticks = MAX(rows->totals.last_ticks, state == CALL_OPEN ? start : end);
    if (rows->reader->output->is_outline) {
        return;
    }
    bool has_parent = call->depth > 0 && thread->latest[call->depth - 1].id != 0 &&
                      thread->latest[call->depth - 1].end >= start;
    int64_t *row = rows->batch[rows->batched++];
    row[ID] = ++rows->last_id;
    row[PARENT] = has_parent ? thread->latest[call->depth - 1].id : SQL_NULL;
    row[DEPTH] = call->depth;
    row[THREAD] = call->thread;
    row[SITE] = call->site;
    row[PAYLOAD] = payload_rows_add(rows->payloads, call, state);
    row[REPEATS] = repeats;
    row[START] = image_time(image, start);
    row[END] = state == CALL_OPEN || state == CALL_UNWOUND ? SQL_NULL : image_time(image, end);
    row[SEQUENCE] = sequence_of(rows->reader, call);
    row[SUPERSEDED] = superseded_at(rows->reader, call);
    thread->latest[call->depth].id = row[ID];
    thread->latest[call->depth].end = end;
    if (rows->batched == BATCH_ROWS) {
        flush_batch(rows);
    }
}

static void note_reentry(struct call_rows *rows, const struct journal_call *call)
{
    struct thread *thread = thread_of(rows, call->thread);
    if (thread != NULL &&
        sql_grow(rows->reader->output, &rows->reentries, rows->reentry_count, sizeof *rows->reentries)) {
        /* A child's last return came before its parent's. */
        thread->reentered = MAX(thread->reentered, call->end);
        rows->reentries[rows->reentry_count++] = (struct reentry){call, thread->reentered};
        rows->next_reentry = MIN(rows->next_reentry, thread->reentered);
    }
}

static void add_reentries_before(struct call_rows *rows, uint64_t time)
{
    while (rows->next_reentry < time && !rows->reader->output->failed) {
        uint64_t due = rows->next_reentry;
        rows->next_reentry = JOURNAL_FOREVER;
        for (struct reentry *each = rows->reentries; each < rows->reentries + rows->reentry_count; each++) {
            if (each->start == due) {
                add_row(rows, each->call, CALL_OPEN, due, 1);
                each->start = JOURNAL_FOREVER;
            }
            rows->next_reentry = MIN(rows->next_reentry, each->start);
        }
    }
}

static void add_call(void *context, const struct journal_call *call)
{
    struct call_rows *rows = context;
    enum journal_call_state state = __atomic_load_n(&call->state, __ATOMIC_ACQUIRE);
    add_reentries_before(rows, call->start);
    if (state == CALL_POLLING_AGAIN) {
        note_reentry(rows, call);
    }
    add_row(rows, call, state == CALL_POLLING_AGAIN ? CALL_RETURNED : state, call->start, call->repeats);
}

struct call_totals call_rows_write(struct reader *reader)
{
    struct output *output = reader->output;
    struct call_rows *rows = sql_allocate(output, 1, sizeof *rows);
    if (rows == NULL) {
        return (struct call_totals){0};
    }
    rows->reader = reader;
    rows->next_reentry = JOURNAL_FOREVER;
    rows->payloads = output->is_outline ? NULL : payload_rows_open(reader);
    call_order_visit(reader, add_call, rows);
    add_reentries_before(rows, JOURNAL_FOREVER);
    flush_rest(rows);
    struct call_totals totals = rows->totals;
    sqlite.finalize(rows->insert_batch);
    payload_rows_close(rows->payloads);
    sqlite.free(rows->threads);
    sqlite.free(rows->reentries);
    sqlite.free(rows);
    return totals;
}
