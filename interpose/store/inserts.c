#include "interpose/store/inserts.h"

#include <string.h>

/* Many rows a statement halve SQLite's time. */
enum {
    BATCH_ROWS = 64,
    FIRST_BATCHED_ROW = 4 * BATCH_ROWS,
    BATCH_TEXT_BYTES = BATCH_ROWS * 1024,
    MOST_BATCHED_COLUMNS = sizeof(struct call_cells) / sizeof(struct cell),
};

struct batch {
    size_t count;
    size_t text_bytes;
    struct cell cells[BATCH_ROWS * MOST_BATCHED_COLUMNS];
    struct cell bound[BATCH_ROWS * MOST_BATCHED_COLUMNS]; /* the statement's parameters, from its last run */
    char texts[BATCH_TEXT_BYTES];
};

struct table {
    enum row_table id;
    struct row_layout layout;
    size_t row_count;
    sqlite3_stmt *insert_one; /* these three are made when they are first needed */
    sqlite3_stmt *insert_batch;
    struct batch *batch;
};

struct inserts {
    struct output *output;
    struct table tables[TABLE_COUNT];
};

static sqlite3_stmt *prepare(struct output *output, const struct table *table, size_t row_count)
{
    /* Not ABORT, for which SQLite would keep a copy of each page that a statement changes. */
    bool replaces = table->id == TABLE_PROPERTY || table->id == TABLE_ENVIRONMENT ||
                    table->id == TABLE_BLIND_SPOT || table->id == TABLE_GPU;
    sqlite3_str *sql = sqlite.str_new(NULL);
    sqlite.str_appendf(sql, "INSERT OR %s INTO %s(%s,%s) VALUES", replaces ? "REPLACE" : "FAIL",
                       table->layout.table, table->id == TABLE_PROCESS ? "id" : "process",
                       table->layout.columns);
    for (size_t i = 0; i < row_count * table->layout.count; i++) {
        sqlite.str_appendall(sql, i == 0 ? "(1,?" : i % table->layout.count == 0 ? "),(1,?" : ",?");
    }
    sqlite.str_appendall(sql, ")");
    char *text = sqlite.str_finish(sql);
    sqlite3_stmt *statement = sql_prepare(output, text);
    sqlite.free(text);
    return statement;
}

static void bind(sqlite3_stmt *statement, size_t index, const struct cell *cell)
{
    int position = (int)index + 1;
    if (cell->type == CELL_NUMBER) {
        sqlite.bind_int64(statement, position, cell->number);
    } else if (cell->type == CELL_TEXT) {
        sqlite.bind_text(statement, position, cell->text, (int)strlen(cell->text), SQLITE_STATIC);
    } else {
        sqlite.bind_null(statement, position);
    }
}

static void insert_one(struct output *output, struct table *table, const struct cell *cells)
{
    if (table->insert_one == NULL) {
        table->insert_one = prepare(output, table, 1);
    }
    for (size_t i = 0; !output->failed && i < table->layout.count; i++) {
        bind(table->insert_one, i, &cells[i]);
    }
    sql_run(output, table->insert_one);
}

static bool is_bound(const struct cell *cell, const struct cell *bound)
{
    return cell->type == bound->type &&
           (cell->type == CELL_NULL || (cell->type == CELL_NUMBER && cell->number == bound->number));
}

static void insert_full_batch(struct output *output, struct table *table)
{
    struct batch *batch = table->batch;
    if (table->insert_batch == NULL) {
        table->insert_batch = prepare(output, table, BATCH_ROWS);
    }
    for (size_t i = 0; !output->failed && i < BATCH_ROWS * table->layout.count; i++) {
        if (!is_bound(&batch->cells[i], &batch->bound[i])) {
            bind(table->insert_batch, i, &batch->cells[i]);
            batch->bound[i] = batch->cells[i];
        }
    }
    sql_run(output, table->insert_batch);
}

static void flush(struct output *output, struct table *table)
{
    struct batch *batch = table->batch;
    if (batch->count == BATCH_ROWS) {
        insert_full_batch(output, table);
    } else {
        for (size_t row = 0; row < batch->count; row++) {
            insert_one(output, table, &batch->cells[row * table->layout.count]);
        }
    }
    batch->count = batch->text_bytes = 0;
}

/* False if there is no room for its texts. */
static bool hold(struct batch *batch, const struct cell *cells, size_t count)
{
    struct cell *copy = memcpy(&batch->cells[batch->count * count], cells, count * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        if (copy[i].type == CELL_TEXT) {
            size_t bytes = strlen(copy[i].text) + 1;
            if (bytes > sizeof batch->texts - batch->text_bytes) {
                return false;
            }
            copy[i].text = memcpy(&batch->texts[batch->text_bytes], copy[i].text, bytes);
            batch->text_bytes += bytes;
        }
    }
    batch->count++;
    return true;
}

static void insert(enum row_table id, const void *row, void *data)
{
    struct inserts *inserts = data;
    struct table *table = &inserts->tables[id];
    /* A long statement takes longer to prepare than it saves in its first few uses. */
    if (++table->row_count == FIRST_BATCHED_ROW && table->layout.count <= MOST_BATCHED_COLUMNS) {
        table->batch = sql_allocate(inserts->output, 1, sizeof *table->batch);
    }
    bool is_held = table->batch != NULL && hold(table->batch, row, table->layout.count);
    if (table->batch != NULL && (!is_held || table->batch->count == BATCH_ROWS)) {
        flush(inserts->output, table);
    }
    if (!is_held) {
        insert_one(inserts->output, table, row);
    }
}

void inserts_begin(struct output *output)
{
    struct inserts *inserts = sql_allocate(output, 1, sizeof *inserts);
    output->take = insert;
    output->taker = inserts;
    for (enum row_table id = 0; inserts != NULL && id < TABLE_COUNT; id++) {
        inserts->output = output;
        inserts->tables[id] = (struct table){.id = id, .layout = row_layout_of(id)};
    }
}

void inserts_end(struct output *output)
{
    struct inserts *inserts = output->taker;
    for (enum row_table id = 0; inserts != NULL && id < TABLE_COUNT; id++) {
        struct table *table = &inserts->tables[id];
        if (table->batch != NULL) {
            flush(output, table);
        }
        sqlite.finalize(table->insert_one);
        sqlite.finalize(table->insert_batch);
        sqlite.free(table->batch);
    }
    sqlite.free(inserts);
}
