#include "interpose/store/fact_rows.h"

#include "include/array.h"
#include "interpose/store/json_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_COMMAND = 4 << 20
};

static struct cell text_of(const struct reader *reader, uint32_t id)
{
    return text_cell(reader_text(reader, id));
}

static void write_modules(const struct reader *reader)
{
    const struct journal_module *module = NULL;
    for (uint32_t id = 0; (module = reader_next(reader, FACT_MODULE, &id)) != NULL;) {
        const struct module_cells row = {
            .id = number_cell(id),
            .path = text_of(reader, module->path),
            .build_id = text_of(reader, module->build_id),
            .base = number_cell((int64_t)module->base),
            .file_size = number_cell((int64_t)module->file_size),
            .file_mtime_ns = number_cell((int64_t)module->file_mtime_ns),
        };
        output_row(reader->output, TABLE_MODULE, &row);
    }
}

static int64_t module_of(uint64_t frame)
{
    return frame >> JOURNAL_OFFSET_BITS == 0 ? SQL_NULL : (int64_t)(frame >> JOURNAL_OFFSET_BITS);
}

void fact_rows_write_frames(const struct reader *reader, int64_t stack, const uint64_t *frames, size_t count)
{
    for (size_t level = 0; level < count; level++) {
        const struct frame_cells row = {
            .stack = number_cell(stack),
            .level = number_cell((int64_t)level),
            .module = number_cell(module_of(frames[level])),
            .offset = number_cell((int64_t)(frames[level] & ((UINT64_C(1) << JOURNAL_OFFSET_BITS) - 1))),
            .inlined = number_cell(false),
        };
        output_row(reader->output, TABLE_FRAME, &row);
    }
}

static void write_stacks(const struct reader *reader)
{
    const struct journal_stack *stack = NULL;
    for (uint32_t id = 0; (stack = reader_next(reader, FACT_STACK, &id)) != NULL;) {
        fact_rows_write_frames(reader, id, stack->frames, stack->count);
    }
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

static void write_site(const struct reader *reader, const struct journal_site *site,
                       const struct journal_signature *signature, const struct journal_tally *total)
{
    const struct journal_stack *stack = reader_fact(reader, FACT_STACK, site->stack);
    const struct site_cells row = {
        .id = number_cell(site->fact.id),
        .api = text_of(reader, signature->api),
        .name = text_of(reader, signature->name),
        .symbol = text_of(reader, site->symbol),
        .classes = number_cell(signature->classes),
        .route = text_of(reader, site->route),
        .language = text_of(reader, site->language),
        .stack = number_cell(site->stack),
        .stack_complete = number_cell(stack != NULL && stack->complete != 0),
        .module = number_cell(stack == NULL || stack->count == 0 ? SQL_NULL : module_of(stack->frames[0])),
        .calls = number_cell((int64_t)total->calls),
        .failures = number_cell((int64_t)total->failures),
        .total_ns = number_cell(image_duration(reader->image, total->ticks)),
    };
    output_row(reader->output, TABLE_SITE, &row);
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
    const struct journal_site *site = NULL;
    for (uint32_t id = 0; (site = reader_next(reader, FACT_SITE, &id)) != NULL;) {
        const struct journal_signature *signature = reader_signature(reader, id);
        if (signature != NULL) {
            write_site(reader, site, signature, &totals[id]);
        }
    }
    sqlite.free(totals);
}

static void write_gpus(const struct reader *reader)
{
    const struct journal_gpu *gpu = NULL;
    for (uint32_t id = 0; (gpu = reader_next(reader, FACT_GPU, &id)) != NULL;) {
        const struct gpu_cells row = {number_cell(gpu->device), text_of(reader, gpu->uuid),
                                      text_of(reader, gpu->pci), text_of(reader, gpu->name)};
        output_row(reader->output, TABLE_GPU, &row);
    }
}

static void write_counters(const struct reader *reader)
{
    const struct journal_counter *counter = NULL;
    for (uint32_t id = 0; (counter = reader_next(reader, FACT_COUNTER, &id)) != NULL;) {
        if (counter->kind == 0) {
            continue;
        }
        char comm[sizeof "0xffffffffffffffff"];
        snprintf(comm, sizeof comm, "0x%" PRIx64, counter->comm);
        const struct counter_cells row = {
            .comm = text_cell(comm),
            .kind = text_of(reader, counter->kind),
            .peer = number_cell(counter->peer == JOURNAL_NO_PEER ? SQL_NULL : (int64_t)counter->peer),
            .tag = number_cell(counter->tag == JOURNAL_NO_TAG ? SQL_NULL : (int64_t)counter->tag),
            .count = number_cell((int64_t)counter->count),
        };
        output_row(reader->output, TABLE_COUNTER, &row);
    }
}

/* Into a table whose two columns are a name and a value. */
static void write_section(const struct reader *reader, enum journal_section section, enum row_table table)
{
    const struct journal_property *property = NULL;
    for (uint32_t id = 0; (property = reader_next(reader, FACT_PROPERTY, &id)) != NULL;) {
        if (property->section == section && reader_text(reader, property->name) != NULL) {
            const struct cell row[] = {text_of(reader, property->name), text_of(reader, property->value)};
            output_row(reader->output, table, row);
        }
    }
}

void fact_rows_write(const struct reader *reader)
{
    write_section(reader, SECTION_PROPERTY, TABLE_PROPERTY);
    if (reader->output->is_outline) {
        return;
    }
    write_section(reader, SECTION_ENVIRONMENT, TABLE_ENVIRONMENT);
    write_section(reader, SECTION_BLIND_SPOT, TABLE_BLIND_SPOT);
    write_modules(reader);
    write_stacks(reader);
    write_gpus(reader);
    write_counters(reader);
    write_sites(reader);
}

#define NAMED_CELL(column) {#column, &row->column},

static void fill_named_columns(const struct reader *reader, struct process_cells *row)
{
    const struct {
        const char *name;
        struct cell *cell;
    } columns[] = {PROCESS_NAMED_COLUMNS(NAMED_CELL)};
    const struct journal_property *property = NULL;
    for (uint32_t id = 0; (property = reader_next(reader, FACT_PROPERTY, &id)) != NULL;) {
        const char *name = property->section == SECTION_PROCESS ? reader_text(reader, property->name) : NULL;
        for (size_t i = 0; name != NULL && i < ARRAY_LENGTH(columns); i++) {
            if (strcmp(columns[i].name, name) == 0) {
                *columns[i].cell = text_of(reader, property->value);
            }
        }
    }
    row->rank = row->world_rank.type != CELL_NULL      ? row->world_rank
                : row->launcher_rank.type != CELL_NULL ? row->launcher_rank
                                                       : number_cell(0);
}

static const char *command_of(const struct reader *reader, struct json_text *json)
{
    json_text_add(json, "[");
    const struct journal_property *property = NULL;
    for (uint32_t id = 0;
         !reader->output->is_outline && (property = reader_next(reader, FACT_PROPERTY, &id)) != NULL;) {
        /* Texts can be shared, so a small journal could otherwise make a command of any length. */
        if (property->section == SECTION_ARGUMENT && json->length < LONGEST_COMMAND) {
            json_text_add(json, json->length > 1 ? "," : "");
            json_text_add_string(json, reader_text(reader, property->value));
        }
    }
    json_text_add(json, "]");
    return json_text_take(json);
}

void fact_rows_write_process(const struct reader *reader, struct call_totals written, int64_t digest)
{
    const struct image *image = reader->image;
    const struct journal_header *header = image->header;
    uint64_t made = count_calls_made(reader);
    /* In a running process the tallies can be ahead of the calls without any having been dropped. */
    uint64_t overwritten = header->gap_end != 0 && made > written.calls ? made - written.calls : 0;
    struct json_text command = {.output = reader->output};
    struct process_cells row = {
        .command = text_cell(command_of(reader, &command)),
        .start_ns = number_cell(image_time(image, 0)),
        .last_ns = number_cell(image_time(image, written.last_ticks)),
        .heartbeat_ns = number_cell(image_time_or_null(image, header->heartbeat)),
        .exit_ns = number_cell(image_time_or_null(image, header->exit_time)),
        .exit_code = number_cell(header->exit_time == 0 ? SQL_NULL : header->exit_code),
        .dropped_calls = number_cell((int64_t)(overwritten + header->unrecorded_calls)),
        .gap_start_ns = number_cell(image_time_or_null(image, header->gap_start)),
        .gap_end_ns = number_cell(image_time_or_null(image, header->gap_end)),
        .lost_facts = number_cell((int64_t)header->lost_facts),
        .damaged_records = number_cell(reader->damaged),
        .journal_digest = number_cell(digest),
    };
    fill_named_columns(reader, &row);
    output_row(reader->output, TABLE_PROCESS, &row);
    sqlite.free(command.bytes);
}
