#include "interpose/store/fact_rows.h"

#include "include/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void write_modules(const struct reader *reader)
{
    sqlite3_stmt *insert = sql_prepare(reader->output, "INSERT INTO module VALUES(1,?,?,?,?,?,?,NULL)");
    const struct journal_module *module = NULL;
    for (uint32_t id = 0; (module = reader_next(reader, FACT_MODULE, &id)) != NULL;) {
        sql_insert(reader->output, insert, "ittiii", (int64_t)id, reader_text(reader, module->path),
                   reader_text(reader, module->build_id), (int64_t)module->base, (int64_t)module->file_size,
                   (int64_t)module->file_mtime_ns);
    }
    sqlite.finalize(insert);
}

static int64_t module_of(uint64_t frame)
{
    return frame >> JOURNAL_OFFSET_BITS == 0 ? SQL_NULL : (int64_t)(frame >> JOURNAL_OFFSET_BITS);
}

void fact_rows_write_frames(const struct reader *reader, sqlite3_stmt **insert, int64_t stack,
                            const uint64_t *frames, size_t count)
{
    if (*insert == NULL) {
        *insert = sql_prepare(reader->output,
                              "INSERT INTO frame(process, stack, level, module, offset) VALUES(1,?,?,?,?)");
    }
    for (size_t level = 0; level < count; level++) {
        sql_insert(reader->output, *insert, "iiii", stack, (int64_t)level, module_of(frames[level]),
                   (int64_t)(frames[level] & ((UINT64_C(1) << JOURNAL_OFFSET_BITS) - 1)));
    }
}

static void write_stacks(const struct reader *reader)
{
    sqlite3_stmt *insert = NULL;
    const struct journal_stack *stack = NULL;
    for (uint32_t id = 0; (stack = reader_next(reader, FACT_STACK, &id)) != NULL;) {
        fact_rows_write_frames(reader, &insert, id, stack->frames, stack->count);
    }
    sqlite.finalize(insert);
}

static uint64_t count_calls_made(const struct reader *reader)
{
    uint64_t calls = 0;
    const struct journal_tally *tally = NULL;
    for (uint32_t id = 0; (tally = reader_next(reader, FACT_TALLY, &id)) != NULL;) {
        calls += tally->site < reader->facts[FACT_SITE].end ? tally->calls : 0;
    }
    return calls;
}

static void write_sites(const struct reader *reader)
{
    struct journal_tally *totals = sql_allocate(reader->output, reader->facts[FACT_SITE].end, sizeof *totals);
    if (totals == NULL) {
        return;
    }
    const struct journal_tally *tally = NULL;
    for (uint32_t id = 0; (tally = reader_next(reader, FACT_TALLY, &id)) != NULL;) {
        if (tally->site < reader->facts[FACT_SITE].end) {
            totals[tally->site].calls += tally->calls;
            totals[tally->site].failures += tally->failures;
            totals[tally->site].ticks += tally->ticks;
        }
    }
    sqlite3_stmt *insert =
        sql_prepare(reader->output, "INSERT INTO site VALUES(1,?,?,?,?,?,?,?,?,?,?,NULL,NULL,?,?,?)");
    const struct journal_site *site = NULL;
    for (uint32_t id = 0; (site = reader_next(reader, FACT_SITE, &id)) != NULL;) {
        const struct journal_signature *signature = reader_signature(reader, id);
        const struct journal_stack *stack = reader_fact(reader, FACT_STACK, site->stack);
        if (signature != NULL) {
            sql_insert(reader->output, insert, "itttittiiiiii", (int64_t)id,
                       reader_text(reader, signature->api), reader_text(reader, signature->name),
                       reader_text(reader, site->symbol), (int64_t)signature->classes,
                       reader_text(reader, site->route), reader_text(reader, site->language),
                       (int64_t)site->stack, (int64_t)(stack != NULL && stack->complete != 0),
                       stack == NULL || stack->count == 0 ? SQL_NULL : module_of(stack->frames[0]),
                       (int64_t)totals[id].calls, (int64_t)totals[id].failures,
                       image_duration(reader->image, totals[id].ticks));
        }
    }
    sqlite.finalize(insert);
    sqlite.free(totals);
}

static void write_gpus(const struct reader *reader)
{
    sqlite3_stmt *insert = sql_prepare(reader->output, "INSERT OR REPLACE INTO gpu VALUES(1,?,?,?,?)");
    const struct journal_gpu *gpu = NULL;
    for (uint32_t id = 0; (gpu = reader_next(reader, FACT_GPU, &id)) != NULL;) {
        sql_insert(reader->output, insert, "ittt", (int64_t)gpu->device, reader_text(reader, gpu->uuid),
                   reader_text(reader, gpu->pci), reader_text(reader, gpu->name));
    }
    sqlite.finalize(insert);
}

static void write_counters(const struct reader *reader)
{
    sqlite3_stmt *insert = sql_prepare(reader->output, "INSERT INTO counter VALUES(1,?,?,?,?,?)");
    const struct journal_counter *counter = NULL;
    for (uint32_t id = 0; (counter = reader_next(reader, FACT_COUNTER, &id)) != NULL;) {
        char comm[sizeof "0xffffffffffffffff"];
        snprintf(comm, sizeof comm, "0x%" PRIx64, counter->comm);
        if (counter->kind != 0) {
            sql_insert(reader->output, insert, "ttiii", comm, reader_text(reader, counter->kind),
                       counter->peer == JOURNAL_NO_PEER ? SQL_NULL : (int64_t)counter->peer,
                       counter->tag == JOURNAL_NO_TAG ? SQL_NULL : (int64_t)counter->tag,
                       (int64_t)counter->count);
        }
    }
    sqlite.finalize(insert);
}

/* The journal's own text never becomes SQL: it only chooses among these columns. */
/* clang-format off */
#define NAMED_COLUMNS(X) \
    X(launch) X(launcher) X(job) X(host) X(boot_id) X(pid) X(parent_pid) X(birth) X(world_rank) X(world_size) \
    X(executable) X(directory) X(launcher_rank) X(launcher_size) X(local_rank)
/* clang-format on */
#define COLUMN_NAME(name) #name,
#define COLUMN_UPDATE(name) #name " = ?, "

static void write_named_columns(const struct reader *reader)
{
    static const char *const columns[] = {NAMED_COLUMNS(COLUMN_NAME)};
    sqlite3_stmt *update =
        sql_prepare(reader->output, "UPDATE process SET " NAMED_COLUMNS(COLUMN_UPDATE) "rank = 0");
    const struct journal_property *property = NULL;
    for (uint32_t id = 0; update != NULL && (property = reader_next(reader, FACT_PROPERTY, &id)) != NULL;) {
        const char *name = property->section == SECTION_PROCESS ? reader_text(reader, property->name) : NULL;
        for (size_t i = 0; name != NULL && i < ARRAY_LENGTH(columns); i++) {
            if (strcmp(columns[i], name) == 0) {
                sql_bind_text(update, (int)i + 1, reader_text(reader, property->value));
            }
        }
    }
    sql_run(reader->output, update);
    sqlite.finalize(update);
    sql_execute(reader->output, "UPDATE process SET rank = coalesce(world_rank, launcher_rank, 0)");
}

/* The statement takes each name as ?1 and its value as ?2. */
static void write_section(const struct reader *reader, enum journal_section section, const char *text)
{
    sqlite3_stmt *statement = NULL;
    const struct journal_property *property = NULL;
    for (uint32_t id = 0; (property = reader_next(reader, FACT_PROPERTY, &id)) != NULL;) {
        const char *name = reader_text(reader, property->name);
        if (property->section == section && (name != NULL || section == SECTION_ARGUMENT)) {
            statement = statement != NULL ? statement : sql_prepare(reader->output, text);
            sql_insert(reader->output, statement, "tt", name, reader_text(reader, property->value));
        }
    }
    sqlite.finalize(statement);
}

static void write_process(const struct reader *reader, struct call_totals written, int64_t digest)
{
    const struct journal_header *header = reader->image->header;
    uint64_t made = count_calls_made(reader);
    /* In a running process the tallies can be ahead of the calls without any having been dropped. */
    uint64_t overwritten = header->gap_end != 0 && made > written.calls ? made - written.calls : 0;
    sqlite3_stmt *insert = sql_prepare(
        reader->output,
        "INSERT INTO process(id, rank, command, start_ns, last_ns, heartbeat_ns, exit_ns, exit_code, "
        "dropped_calls, gap_start_ns, gap_end_ns, lost_facts, damaged_records, journal_digest) "
        "VALUES(1,0,'[]',?,?,?,?,?,?,?,?,?,?,?)");
    sql_insert(reader->output, insert, "iiiiiiiiiii", image_time(reader->image, 0),
               image_time(reader->image, written.last_ticks),
               image_time_or_null(reader->image, header->heartbeat),
               image_time_or_null(reader->image, header->exit_time),
               header->exit_time == 0 ? SQL_NULL : header->exit_code,
               (int64_t)(overwritten + header->unrecorded_calls),
               image_time_or_null(reader->image, header->gap_start),
               image_time_or_null(reader->image, header->gap_end), (int64_t)header->lost_facts,
               reader->damaged, digest);
    sqlite.finalize(insert);
}

void fact_rows_write(const struct reader *reader, struct call_totals written, int64_t digest)
{
    write_process(reader, written, digest);
    write_named_columns(reader);
    write_section(reader, SECTION_PROPERTY, "INSERT OR REPLACE INTO property VALUES(1,?1,?2)");
    if (reader->output->is_outline) {
        return;
    }
    write_section(reader, SECTION_ENVIRONMENT, "INSERT OR REPLACE INTO environment VALUES(1,?1,?2)");
    write_section(reader, SECTION_BLIND_SPOT, "INSERT OR REPLACE INTO blind_spot VALUES(1,?1,?2)");
    write_section(
        reader, SECTION_ARGUMENT,
        "UPDATE process SET command = json_insert(command, '$[' || json_array_length(command) || ']', ?2)");
    write_modules(reader);
    write_stacks(reader);
    write_gpus(reader);
    write_counters(reader);
    write_sites(reader);
}
