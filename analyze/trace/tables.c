#include "analyze/trace/tables.h"

#include "analyze/base/table.h"

static int column_device(sqlite3_stmt *row, int column)
{
    int device = sqlite3_column_int(row, column);
    return column_is_null(row, column) || device < 0 ? NO_DEVICE : device;
}

static void read_blind_spot(sqlite3_stmt *row, void *data)
{
    struct blind_spot spot = {column_name_or(row, 0, "?"), column_name_or(row, 1, "no reason is on record")};
    g_array_append_val(((struct reader *)data)->blind_spots, spot);
}

static void read_property(sqlite3_stmt *row, void *reader)
{
    g_hash_table_insert(((struct reader *)reader)->properties, (void *)column_name_or(row, 0, "?"),
                        (void *)column_name(row, 1));
}

static void read_variable(sqlite3_stmt *row, void *reader)
{
    g_hash_table_insert(((struct reader *)reader)->environment, (void *)column_name_or(row, 0, "?"),
                        (void *)column_name(row, 1));
}

static void read_counter(sqlite3_stmt *row, void *reader)
{
    struct counter counter = {
        .comm = g_ascii_strtoull(column_name_or(row, 0, ""), NULL, 16),
        .kind = column_name_or(row, 1, "?"),
        .peer = column_is_null(row, 2) ? JOURNAL_NO_PEER : sqlite3_column_int(row, 2),
        .tag = column_is_null(row, 3) ? JOURNAL_NO_TAG : sqlite3_column_int(row, 3),
        .count = column_count(row, 4),
    };
    g_array_append_val(((struct reader *)reader)->counters, counter);
}

static void read_gpu(sqlite3_stmt *row, void *data)
{
    struct gpu gpu = {column_name_or(row, 1, "UUID unknown"), column_name_or(row, 2, "PCI id unknown"),
                      column_name_or(row, 3, "model unknown")};
    table_set(((struct reader *)data)->gpus, sqlite3_column_int64(row, 0), g_memdup2(&gpu, sizeof gpu));
}

static void read_module(sqlite3_stmt *row, void *data)
{
    const char *build_id = column_name(row, 2);
    struct module module = {
        .id = sqlite3_column_int64(row, 0),
        .path = column_name_or(row, 1, "?"),
        .build_id = build_id && *build_id ? build_id : NULL,
        .file_size = sqlite3_column_int64(row, 3),
        .file_mtime_ns = sqlite3_column_int64(row, 4),
        .note = column_name(row, 5),
    };
    table_set(((struct reader *)data)->modules, module.id, g_memdup2(&module, sizeof module));
}

struct module *column_module(const struct reader *reader, sqlite3_stmt *row, int column)
{
    return column_is_null(row, column) ? NULL : table_get(reader->modules, sqlite3_column_int64(row, column));
}

static enum api parse_api(const char *name)
{
    static const char *const names[] = {
        [API_RUNTIME] = "cuda", [API_DRIVER] = "cuda-driver", [API_MPI] = "mpi", [API_NCCL] = "nccl"};
    for (size_t api = API_RUNTIME; api < G_N_ELEMENTS(names); api++) {
        if (g_strcmp0(name, names[api]) == 0) {
            return (enum api)api;
        }
    }
    return API_OTHER;
}

static void read_site(sqlite3_stmt *row, void *data)
{
    struct reader *reader = data;
    const struct module *module = column_module(reader, row, 4);
    struct site site = {
        .id = sqlite3_column_int64(row, 0),
        .api = parse_api(column_name(row, 1)),
        .name = column_name_or(row, 2, "?"),
        .symbol = column_name_or(row, 3, "?"),
        .module = module ? module->path : NULL,
        .classes = (uint32_t)sqlite3_column_int64(row, 5),
        .stack = sqlite3_column_int64(row, 6),
        .has_stack = !column_is_null(row, 6),
        .stack_complete = sqlite3_column_int(row, 7) != 0,
        .fortran = g_strcmp0(column_name(row, 8), "fortran") == 0,
        .calls = column_count(row, 9),
        .total_ns = column_time(row, 10),
    };
    table_set(reader->sites, site.id, g_memdup2(&site, sizeof site));
}

static char *keep_text(const struct reader *reader, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? g_string_chunk_insert(reader->texts, text) : NULL;
}

static void read_payload(sqlite3_stmt *row, void *data)
{
    struct payload payload = {
        .id = sqlite3_column_int64(row, 0),
        .args_text = keep_text(data, row, 1),
        .details_text = keep_text(data, row, 8),
        .result = sqlite3_column_int(row, 2),
        .result_name = column_name(row, 3),
        .failed = sqlite3_column_int(row, 4) != 0,
        .unwound = sqlite3_column_int(row, 7) != 0,
        .context = (uint64_t)sqlite3_column_int64(row, 5),
        .device = column_device(row, 6),
        .parsed = ((struct reader *)data)->parsed,
    };
    table_set(((struct reader *)data)->payloads, payload.id, g_memdup2(&payload, sizeof payload));
}

static enum journal_memory_kind column_memory_kind(sqlite3_stmt *row, int column)
{
    const char *name = (const char *)sqlite3_column_text(row, column);
    enum journal_memory_kind kind = MEMORY_IN_PLACE;
    while (kind != MEMORY_UNKNOWN && g_strcmp0(name, memory_kind_name(kind)) != 0) {
        kind--;
    }
    return kind;
}

static enum buffer_access column_access(sqlite3_stmt *row, int column)
{
    static const char *const names[] = {
        [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_READ_WRITE] = "read_write"};
    for (enum buffer_access access = ACCESS_READ; access <= ACCESS_READ_WRITE; access++) {
        if (g_strcmp0((const char *)sqlite3_column_text(row, column), names[access]) == 0) {
            return access;
        }
    }
    return ACCESS_NAMED;
}

/* Cut to the size of an address space, so that sums of a few cannot overflow. */
static int64_t column_size(sqlite3_stmt *row, int column)
{
    int64_t size = sqlite3_column_int64(row, column);
    return column_is_null(row, column) || size < 0 ? UNKNOWN_SIZE : MIN(size, INT64_C(1) << 57);
}

static void read_buffer(sqlite3_stmt *row, void *reader)
{
    struct payload *payload = table_get(((struct reader *)reader)->payloads, sqlite3_column_int64(row, 0));
    if (!payload) {
        return;
    }
    payload->buffers = g_renew(struct buffer, payload->buffers, (gsize)payload->buffer_count + 1);
    payload->buffers[payload->buffer_count++] = (struct buffer){
        .role = column_name_or(row, 1, "?"),
        .kind = column_memory_kind(row, 2),
        .access = column_access(row, 3),
        .device = column_device(row, 4),
        .address = (uint64_t)sqlite3_column_int64(row, 5),
        .bytes = column_size(row, 6),
        .allocation = (uint64_t)sqlite3_column_int64(row, 7),
        .allocation_bytes = column_size(row, 8),
    };
}

bool tables_load(struct reader *reader)
{
    static const struct {
        const char *sql;
        row_handler *read;
    } tables[] = {
        {"SELECT layer, reason FROM blind_spot WHERE process = ?1", read_blind_spot},
        {"SELECT name, value FROM property WHERE process = ?1", read_property},
        {"SELECT name, value FROM environment WHERE process = ?1", read_variable},
        {"SELECT comm, kind, peer, tag, count FROM counter WHERE process = ?1", read_counter},
        {"SELECT device, uuid, pci, name FROM gpu WHERE process = ?1", read_gpu},
        {"SELECT id, path, build_id, file_size, file_mtime_ns, note FROM module WHERE process = ?1",
         read_module},
        {"SELECT id, api, name, symbol, module, classes, stack, stack_complete, language, calls, total_ns"
         " FROM site WHERE process = ?1",
         read_site},
        {"SELECT id, args, result, result_name, failed, context, device,"
         " result IS NULL AND details LIKE '%\"unwound\":true%', details FROM payload WHERE process = ?1",
         read_payload},
        {"SELECT payload, role, kind, access, device, address, bytes, allocation, allocation_bytes"
         " FROM buffer WHERE process = ?1 ORDER BY payload, position",
         read_buffer},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!database_each_row(reader->db, tables[i].sql, reader->process->id, tables[i].read, reader,
                               &reader->error)) {
            return false;
        }
    }
    return watch_load(&reader->watch, reader->db, reader->process->id, &reader->error);
}
