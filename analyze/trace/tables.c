#include "analyze/trace/tables.h"

#include "analyze/base/table.h"
#include "analyze/trace/stacks.h"

#include <string.h>

enum {
    MOST_BLIND_SPOTS = 256 /* far more than there are layers */
};

static int cell_device(struct cell cell)
{
    int device = cell_int_or(cell, NO_DEVICE);
    return device < 0 ? NO_DEVICE : device;
}

/* In order of their layers, and a later one in place of an earlier, as a database has them. */
static void take_blind_spot(const struct reader *reader, const struct blind_spot_cells *row)
{
    struct blind_spot spot = {cell_name_or(row->layer, "?"),
                              cell_name_or(row->reason, "no reason is on record")};
    GArray *spots = reader->blind_spots;
    guint at = spots->len;
    while (at > 0 && strcmp(g_array_index(spots, struct blind_spot, at - 1).layer, spot.layer) > 0) {
        at--;
    }
    if (at > 0 && g_array_index(spots, struct blind_spot, at - 1).layer == spot.layer) {
        g_array_remove_index(spots, --at);
    }
    g_array_insert_val(spots, at, spot);
    g_array_set_size(spots, MIN(spots->len, MOST_BLIND_SPOTS));
}

static void take_pair(GHashTable *table, struct cell name, struct cell value)
{
    g_hash_table_insert(table, (void *)cell_name_or(name, "?"), (void *)cell_name(value));
}

static void take_counter(const struct reader *reader, const struct counter_cells *row)
{
    struct counter counter = {
        .comm = g_ascii_strtoull(cell_name_or(row->comm, ""), NULL, 16),
        .kind = cell_name_or(row->kind, "?"),
        .peer = cell_int_or(row->peer, JOURNAL_NO_PEER),
        .tag = cell_int_or(row->tag, JOURNAL_NO_TAG),
        .count = cell_count(row->count),
    };
    g_array_append_val(reader->counters, counter);
}

static void take_gpu(const struct reader *reader, const struct gpu_cells *row)
{
    struct gpu gpu = {cell_name_or(row->uuid, "UUID unknown"), cell_name_or(row->pci, "PCI id unknown"),
                      cell_name_or(row->name, "model unknown")};
    if (cell_device(row->device) != NO_DEVICE) {
        table_set(reader->gpus, cell_device(row->device), g_memdup2(&gpu, sizeof gpu));
    }
}

static void take_module(const struct reader *reader, const struct module_cells *row)
{
    struct module module = {
        .id = cell_number(row->id),
        .path = cell_name_or(row->path, "?"),
        .build_id = cell_is(row->build_id, "") ? NULL : cell_name(row->build_id),
        .file_size = cell_number(row->file_size),
        .file_mtime_ns = cell_number(row->file_mtime_ns),
        .note = cell_name(row->note),
    };
    table_set(reader->modules, module.id, g_memdup2(&module, sizeof module));
}

struct module *tables_module(const struct reader *reader, struct cell id)
{
    return cell_is_null(id) ? NULL : table_get(reader->modules, cell_number(id));
}

static enum api cell_api(struct cell cell)
{
    static const char *const names[] = {
        [API_RUNTIME] = "cuda", [API_DRIVER] = "cuda-driver", [API_MPI] = "mpi", [API_NCCL] = "nccl"};
    for (size_t api = API_RUNTIME; api < G_N_ELEMENTS(names); api++) {
        if (cell_is(cell, names[api])) {
            return (enum api)api;
        }
    }
    return API_OTHER;
}

static void take_site(const struct reader *reader, const struct site_cells *row)
{
    const struct module *module = tables_module(reader, row->module);
    struct site site = {
        .id = cell_number(row->id),
        .api = cell_api(row->api),
        .name = cell_name_or(row->name, "?"),
        .symbol = cell_name_or(row->symbol, "?"),
        .module = module ? module->path : NULL,
        .classes = (uint32_t)cell_number(row->classes),
        .stack = cell_number(row->stack),
        .has_stack = !cell_is_null(row->stack),
        .stack_complete = cell_number(row->stack_complete) != 0,
        .fortran = cell_is(row->language, "fortran"),
        .looked_up = cell_is(row->route, "lookup"),
        .calls = cell_count(row->calls),
        .total_ns = cell_time(row->total_ns),
    };
    site.name_length = strlen(site.name);
    table_set(reader->sites, site.id, g_memdup2(&site, sizeof site));
}

static int compare_payload(const void *id, const void *element)
{
    int64_t other = (*(struct payload *const *)element)->id;
    return (*(const int64_t *)id > other) - (*(const int64_t *)id < other);
}

/* Their ids count from 1, unless some are lost. */
static struct payload *find_payload(const struct reader *reader, int64_t id)
{
    struct payload **payloads = (struct payload **)reader->payloads->pdata;
    guint count = reader->payloads->len;
    if (id > 0 && id <= count && payloads[id - 1]->id == id) {
        return payloads[id - 1];
    }
    struct payload **found = count ? bsearch(&id, payloads, count, sizeof(void *), compare_payload) : NULL;
    return found ? *found : NULL;
}

static const char *keep_json(const struct reader *reader, struct cell cell)
{
    return cell_text(cell) ? g_string_chunk_insert(reader->texts, cell.text) : "{}";
}

static void take_payload(const struct reader *reader, const struct payload_cells *row)
{
    struct payload payload = {
        .id = cell_number(row->id),
        .args_text = keep_json(reader, row->args),
        .details_text = keep_json(reader, row->details),
        .result = cell_int_or(row->result, 0),
        .result_name = cell_name(row->result_name),
        .failed = cell_number(row->failed) != 0,
        .unwound = cell_is_null(row->result) && cell_text(row->details) &&
                   strstr(row->details.text, "\"unwound\":true"),
        .context = (uint64_t)cell_number(row->context),
        .device = cell_device(row->device),
        .parsed = reader->parsed,
    };
    g_ptr_array_add(reader->payloads, g_memdup2(&payload, sizeof payload));
}

static enum journal_memory_kind cell_memory_kind(struct cell cell)
{
    for (enum journal_memory_kind kind = MEMORY_HOST; kind <= MEMORY_IN_PLACE; kind++) {
        if (cell_is(cell, memory_kind_name(kind))) {
            return kind;
        }
    }
    return MEMORY_UNKNOWN;
}

static enum buffer_access cell_access(struct cell cell)
{
    for (enum buffer_access access = ACCESS_READ; access <= ACCESS_READ_WRITE; access++) {
        if (cell_is(cell, buffer_access_name(access))) {
            return access;
        }
    }
    return ACCESS_NAMED;
}

/* Cut to the size of an address space, so that sums of a few cannot overflow. */
static int64_t cell_size(struct cell cell)
{
    int64_t size = cell_number(cell);
    return cell_is_null(cell) || size < 0 ? UNKNOWN_SIZE : MIN(size, INT64_C(1) << 57);
}

static void take_buffer(const struct reader *reader, const struct buffer_cells *row)
{
    struct payload *payload = find_payload(reader, cell_number(row->payload));
    if (!payload) {
        return;
    }
    payload->buffers = g_renew(struct buffer, payload->buffers, (gsize)payload->buffer_count + 1);
    payload->buffers[payload->buffer_count++] = (struct buffer){
        .role = cell_name_or(row->role, "?"),
        .kind = cell_memory_kind(row->kind),
        .access = cell_access(row->access),
        .device = cell_device(row->device),
        .address = (uint64_t)cell_number(row->address),
        .bytes = cell_size(row->bytes),
        .allocation = (uint64_t)cell_number(row->allocation),
        .allocation_bytes = cell_size(row->allocation_bytes),
    };
}

bool tables_make_call(const struct reader *reader, const struct call_cells *row, struct call *call)
{
    *call = (struct call){
        .id = cell_number(row->id),
        .parent = cell_number(row->parent),
        .depth = cell_int_or(row->depth, 0),
        .thread = cell_number(row->thread),
        .site = table_get(reader->sites, cell_number(row->site)),
        .payload = find_payload(reader, cell_number(row->payload)),
        .repeats = cell_count(row->repeats),
        .sequence = cell_count(row->sequence),
        .start_ns = cell_time(row->start_ns),
        .finished = !cell_is_null(row->end_ns),
        .end_ns = cell_time(row->end_ns),
        .superseded_ns = cell_time(row->superseded_ns),
    };
    if (call->payload && call->payload->unwound) {
        call->finished = true;
        call->end_ns = call->start_ns;
    }
    return call->site && call->payload && call->id >= 0 && call->depth >= 0;
}

static void take_call(struct reader *reader, const struct call_cells *row)
{
    struct call call;
    if (tables_make_call(reader, row, &call)) {
        g_array_append_val(reader->journal_calls, call);
    } else {
        reader->broken_calls++;
    }
}

void tables_take(struct reader *reader, enum row_table table, const union table_cells *row)
{
    /* clang-format off */
    switch (table) {
    case TABLE_PROPERTY: take_pair(reader->properties, row->property.name, row->property.value); break;
    case TABLE_ENVIRONMENT: take_pair(reader->environment, row->environment.name, row->environment.value); break;
    case TABLE_BLIND_SPOT: take_blind_spot(reader, &row->blind_spot); break;
    case TABLE_GPU: take_gpu(reader, &row->gpu); break;
    case TABLE_COUNTER: take_counter(reader, &row->counter); break;
    case TABLE_MODULE: take_module(reader, &row->module); break;
    case TABLE_SITE: take_site(reader, &row->site); break;
    case TABLE_PAYLOAD: take_payload(reader, &row->payload); break;
    case TABLE_BUFFER: take_buffer(reader, &row->buffer); break;
    case TABLE_WATCH: watch_take(&reader->watch, &row->watch); break;
    case TABLE_SAMPLE: watch_take_sample(&reader->watch, &row->sample); break;
    case TABLE_FRAME: stacks_take_frame(reader, &row->frame); break;
    case TABLE_CALL: take_call(reader, &row->call); break;
    default: break;
    }
    /* clang-format on */
}

static const char *where_clause_of(enum row_table table)
{
    return table == TABLE_BUFFER                             ? "WHERE process = ?1 ORDER BY payload, position"
           : table == TABLE_PAYLOAD || table == TABLE_SAMPLE ? "WHERE process = ?1 ORDER BY id"
           : table == TABLE_BLIND_SPOT                       ? "WHERE process = ?1 ORDER BY layer"
                                                             : "WHERE process = ?1";
}

sqlite3_stmt *tables_select(struct reader *reader, enum row_table table, const char *rest)
{
    sqlite3_stmt *query = reader->error ? NULL : cells_select(reader->db, table, "", rest, &reader->error);
    if (query) {
        sqlite3_bind_int64(query, 1, reader->process->id);
    }
    return query;
}

bool tables_load(struct reader *reader)
{
    for (enum row_table table = TABLE_PROPERTY; table <= TABLE_SAMPLE && !reader->error; table++) {
        g_autoptr(sqlite3_stmt) query = tables_select(reader, table, where_clause_of(table));
        for (union table_cells row; query && cells_next(query, &row, &reader->error);) {
            tables_take(reader, table, &row);
        }
    }
    return !reader->error;
}
