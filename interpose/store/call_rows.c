#include "interpose/store/call_rows.h"

#include "interpose/store/call_order.h"
#include "interpose/store/payload_rows.h"

#include <string.h>
#include <sys/param.h>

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
    struct thread *threads; /* sorted by id */
    size_t thread_count;
    struct reentry *reentries; /* parents before their children */
    size_t reentry_count;
    uint64_t next_reentry;
    int64_t last_id;
    uint64_t last_start;
    struct call_totals totals;
};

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
    const struct call_cells row = {
        .id = number_cell(++rows->last_id),
        .parent = number_cell(has_parent ? thread->latest[call->depth - 1].id : SQL_NULL),
        .depth = number_cell(call->depth),
        .thread = number_cell(call->thread),
        .site = number_cell(call->site),
        .payload = number_cell(payload_rows_add(rows->payloads, call, state)),
        .repeats = number_cell(repeats),
        .start_ns = number_cell(image_time(image, start)),
        .end_ns =
            number_cell(state == CALL_OPEN || state == CALL_UNWOUND ? SQL_NULL : image_time(image, end)),
        .sequence = number_cell(sequence_of(rows->reader, call)),
        .superseded_ns = number_cell(superseded_at(rows->reader, call)),
    };
    output_row(rows->reader->output, TABLE_CALL, &row);
    thread->latest[call->depth].id = rows->last_id;
    thread->latest[call->depth].end = end;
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
    struct call_totals totals = rows->totals;
    payload_rows_close(rows->payloads);
    sqlite.free(rows->threads);
    sqlite.free(rows->reentries);
    sqlite.free(rows);
    return totals;
}
