/* The rows of include/schema.h as structs: what the store makes of a journal, and what the command reads. */
#ifndef P2PTRACE_STORE_ROWS_H
#define P2PTRACE_STORE_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cell_type {
    CELL_NULL,
    CELL_NUMBER,
    CELL_TEXT,
};

/* Zeroed memory is NULL. A text lasts only as long as its row. */
struct cell {
    enum cell_type type;
    union {
        int64_t number;
        const char *text;
    };
};

#define SQL_NULL INT64_MIN

static inline struct cell number_cell(int64_t number)
{
    return (struct cell){number == SQL_NULL ? CELL_NULL : CELL_NUMBER, .number = number};
}

static inline struct cell text_cell(const char *text)
{
    return (struct cell){text == NULL ? CELL_NULL : CELL_TEXT, .text = text};
}

/* Each list leaves out the column that says whose row it is, and those that only merge uses. */
/* clang-format off */
/* The journal names these in its own text. */
#define PROCESS_NAMED_COLUMNS(X) \
    X(launch) X(launcher) X(job) X(host) X(boot_id) X(pid) X(parent_pid) X(birth) X(world_rank) X(world_size) \
    X(executable) X(directory) X(launcher_rank) X(launcher_size) X(local_rank)
#define PROCESS_COLUMNS(X) PROCESS_NAMED_COLUMNS(X) \
    X(rank) X(command) X(start_ns) X(last_ns) X(heartbeat_ns) X(exit_ns) X(exit_code) X(dropped_calls) \
    X(gap_start_ns) X(gap_end_ns) X(lost_facts) X(damaged_records) X(journal_digest)
#define PROPERTY_COLUMNS(X) X(name) X(value)
#define ENVIRONMENT_COLUMNS(X) X(name) X(value)
#define BLIND_SPOT_COLUMNS(X) X(layer) X(reason)
#define GPU_COLUMNS(X) X(device) X(uuid) X(pci) X(name)
#define COUNTER_COLUMNS(X) X(comm) X(kind) X(peer) X(tag) X(count)
#define MODULE_COLUMNS(X) X(id) X(path) X(build_id) X(base) X(file_size) X(file_mtime_ns) X(note)
#define SITE_COLUMNS(X) X(id) X(api) X(name) X(symbol) X(classes) X(route) X(language) X(stack) \
    X(stack_complete) X(module) X(calls) X(failures) X(total_ns)
#define PAYLOAD_COLUMNS(X) X(id) X(args) X(details) X(result) X(result_name) X(failed) X(context) X(device)
#define BUFFER_COLUMNS(X) X(payload) X(position) X(role) X(access) X(address) X(bytes) X(kind) X(device) \
    X(allocation) X(allocation_bytes)
#define WATCH_COLUMNS(X) X(stall_ns) X(progress_ns) X(resumed_ns) X(longest_beat_ns)
#define SAMPLE_COLUMNS(X) X(id) X(thread) X(name) X(reason) X(time_ns) X(state) X(system_call) X(file) \
    X(stack) X(quality) X(note) X(signal) X(address) X(exit_code)
#define FRAME_COLUMNS(X) X(stack) X(level) X(module) X(offset) X(inlined) X(function) X(file) X(line)
#define CALL_COLUMNS(X) X(id) X(parent) X(depth) X(thread) X(site) X(payload) X(repeats) X(start_ns) \
    X(end_ns) X(sequence) X(superseded_ns)

#define ROW_TABLES(X) \
    X(process, PROCESS) X(property, PROPERTY) X(environment, ENVIRONMENT) X(blind_spot, BLIND_SPOT) \
    X(gpu, GPU) X(counter, COUNTER) X(module, MODULE) X(site, SITE) X(payload, PAYLOAD) X(buffer, BUFFER) \
    X(watch, WATCH) X(sample, SAMPLE) X(frame, FRAME) X(call, CALL)

#define ROW_CELL(column) struct cell column;
#define ROW_STRUCT(name, NAME) struct name##_cells { NAME##_COLUMNS(ROW_CELL) };
ROW_TABLES(ROW_STRUCT)

#define ROW_TABLE_ID(name, NAME) TABLE_##NAME,
enum row_table { ROW_TABLES(ROW_TABLE_ID) TABLE_COUNT };

/* A row of any table. */
#define ROW_MEMBER(name, NAME) struct name##_cells name;
union table_cells {
    ROW_TABLES(ROW_MEMBER)
    struct cell cells[32]; /* the widest, and a few more for a query to add */
};
/* clang-format on */

struct row_layout {
    const char *table;
    const char *columns; /* with commas between them */
    size_t count;
};

struct row_layout row_layout_of(enum row_table table);

/* The row is that table's struct. */
typedef void row_taker(enum row_table table, const void *row, void *data);

#endif
