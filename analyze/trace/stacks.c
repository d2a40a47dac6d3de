#include "analyze/trace/stacks.h"

#include "analyze/base/table.h"
#include "analyze/trace/tables.h"
#include "include/hash.h"

enum {
    MOST_SHARED = 1024
};

struct address {
    struct cell module;
    uint64_t offset;
};

static void free_stack(void *data)
{
    struct stack *stack = data;
    g_array_unref(stack->frames);
    g_free(stack);
}

void stacks_init(struct reader *reader)
{
    reader->stacks = table_new(free_stack);
    reader->journal_stacks = table_new((GDestroyNotify)g_array_unref);
}

void stacks_clear(struct reader *reader)
{
    g_hash_table_unref(reader->journal_stacks);
    g_hash_table_unref(reader->stacks);
}

void stacks_take_frame(const struct reader *reader, const struct frame_cells *row)
{
    GArray *addresses = table_get(reader->journal_stacks, cell_number(row->stack));
    if (!addresses) {
        addresses = g_array_new(FALSE, FALSE, sizeof(struct address));
        table_set(reader->journal_stacks, cell_number(row->stack), addresses);
    }
    g_array_append_vals(addresses, &(struct address){row->module, (uint64_t)cell_number(row->offset)}, 1);
}

static void add_frame(const struct reader *reader, const struct frame_cells *row, GArray *frames)
{
    static GMutex symbols_lock;
    struct module *module = tables_module(reader, row->module);
    struct frame frame = {.offset = (uint64_t)cell_number(row->offset)};
    if (module && !reader->is_merged) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols_lock);
        symbols_resolve(reader->trace->symbols, module, frame.offset, frames);
        return;
    }
    if (module) {
        frame.module = module->path;
        frame.module_note = module->note;
        frame.module_id = module->id;
    }
    frame.inlined = cell_number(row->inlined) != 0;
    frame.function = cell_name(row->function);
    frame.file = cell_name(row->file);
    frame.line = frame.file ? cell_int_or(row->line, 0) : 0;
    g_array_append_val(frames, frame);
}

static void add_journal_frames(const struct reader *reader, int64_t id, GArray *frames)
{
    const GArray *addresses = table_get(reader->journal_stacks, id);
    for (guint i = 0; addresses && i < addresses->len; i++) {
        const struct address *address = &g_array_index(addresses, struct address, i);
        add_frame(
            reader,
            &(struct frame_cells){.module = address->module, .offset = number_cell((int64_t)address->offset)},
            frames);
    }
}

static void add_database_frames(struct reader *reader, int64_t id, GArray *frames)
{
    sqlite3_bind_int64(reader->frames, 2, id);
    for (union table_cells row; cells_next(reader->frames, &row, &reader->error);) {
        add_frame(reader, &row.frame, frames);
    }
    sqlite3_reset(reader->frames);
}

static guint hash_frames(const void *data)
{
    const GArray *frames = data;
    uint64_t hash = frames->len;
    for (guint i = 0; i < frames->len; i++) {
        hash = hash_word(hash, g_array_index(frames, struct frame, i).offset);
    }
    return (guint)hash;
}

/* Field by field: a frame has padding. */
static gboolean equal_frames(const void *left_data, const void *right_data)
{
    const GArray *left = left_data;
    const GArray *right = right_data;
    bool are_equal = left->len == right->len;
    for (guint i = 0; are_equal && i < left->len; i++) {
        const struct frame *a = &g_array_index(left, struct frame, i);
        const struct frame *b = &g_array_index(right, struct frame, i);
        are_equal = a->module == b->module && a->module_note == b->module_note &&
                    a->module_id == b->module_id && a->offset == b->offset && a->function == b->function &&
                    a->file == b->file && a->line == b->line && a->inlined == b->inlined &&
                    a->fortran == b->fortran;
    }
    return are_equal;
}

/* Takes the frames. Ranks mostly have the same stacks, and to find a place is dear. */
static struct stack share_stack(GArray *frames)
{
    static GPrivate known_stacks = G_PRIVATE_INIT((GDestroyNotify)g_hash_table_unref);
    GHashTable *known = g_private_get(&known_stacks);
    if (!known || g_hash_table_size(known) == MOST_SHARED) {
        known = g_hash_table_new_full(hash_frames, equal_frames, NULL, free_stack);
        g_private_replace(&known_stacks, known);
    }
    struct stack *stack = g_hash_table_lookup(known, frames);
    if (stack) {
        g_array_unref(frames);
    } else {
        stack = g_new(struct stack, 1);
        *stack = (struct stack){frames, place_of_stack((const void *)frames->data, frames->len)};
        g_hash_table_insert(known, frames, stack);
    }
    return (struct stack){g_array_ref(stack->frames), stack->place};
}

static const struct stack *load_stack(struct reader *reader, int64_t id)
{
    struct stack *stack = table_get(reader->stacks, id);
    if (stack) {
        return stack;
    }
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    if (reader->db) {
        add_database_frames(reader, id, frames);
    } else {
        add_journal_frames(reader, id, frames);
    }
    stack = g_new(struct stack, 1);
    *stack = share_stack(frames);
    table_set(reader->stacks, id, stack);
    return stack;
}

const struct stack *reader_stack(struct reader *reader, const struct site *site)
{
    return load_stack(reader, site->has_stack ? site->stack : INT64_MIN);
}

const struct stack *reader_sample_stack(struct reader *reader, const struct sample *sample)
{
    return load_stack(reader, sample->has_stack ? sample->stack : INT64_MIN);
}
