/*
 * The buffers of copies, fills and allocations that a row cannot describe: those with offsets, three
 * dimensions, a choice of memory type, or a list of operations. An end that is a CUDA array has no address,
 * and so no buffer.
 */
#include "interpose/cuda/hooks.h"
#include "interpose/recorder/call.h"
#include "interpose/recorder/cuda_vendor.h"

/* The vendor's values; both APIs number the operand types alike. */
enum {
    OPERAND_TYPE_POINTER = 1
};

enum {
    COPY_ENDS = 2
};

/* A position or a size, in bytes, rows and slices. */
struct triple {
    uint64_t x, y, z;
};

struct triple_names {
    const char *x, *y, *z;
};

/* Linear memory seen as slices of rows. */
struct grid {
    uint64_t base;
    uint64_t pitch;
    uint64_t slice_rows;
};

/* JOURNAL_UNKNOWN_SIZE on overflow, which nonsense arguments can cause. */
static uint64_t offset_in(struct grid grid, struct triple at)
{
    uint64_t rows;
    uint64_t bytes;
    if (__builtin_mul_overflow(at.z, grid.slice_rows, &rows) || __builtin_add_overflow(rows, at.y, &rows) ||
        __builtin_mul_overflow(rows, grid.pitch, &bytes) || __builtin_add_overflow(bytes, at.x, &bytes)) {
        return JOURNAL_UNKNOWN_SIZE;
    }
    return bytes;
}

/* From a box's first byte to its last. An unknown width gives an unknown span. */
static uint64_t span_in(struct grid grid, struct triple size)
{
    if (size.x == 0 || size.y == 0 || size.z == 0) {
        return 0;
    }
    return offset_in(grid, (struct triple){size.x, size.y - 1, size.z - 1});
}

static void add_box(struct call *call, const char *role, enum buffer_access access, struct grid grid,
                    struct triple origin, struct triple size)
{
    if (grid.base == JOURNAL_ABSENT) {
        return;
    }
    uint64_t offset = offset_in(grid, origin);
    if (offset == JOURNAL_UNKNOWN_SIZE) {
        call_add_buffer(call, role, access, grid.base, JOURNAL_UNKNOWN_SIZE);
    } else {
        call_add_buffer(call, role, access, grid.base + offset, span_in(grid, size));
    }
}

static struct triple read_triple(const struct call *call, struct triple_names names)
{
    return (struct triple){call_value(call, names.x), call_value(call, names.y), call_value(call, names.z)};
}

/* The driver's CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER */

struct driver_end {
    enum buffer_access access;
    const char *memory_type, *host, *device, *pitch, *slice_rows;
    struct triple_names origin;
};

/* clang-format off */
#define DRIVER_END(access, end) \
    {access, end "MemoryType", end "Host", end "Device", end "Pitch", end "Height", \
     {end "XInBytes", end "Y", end "Z"}}
/* clang-format on */

static const struct driver_end driver_ends[COPY_ENDS] = {
    DRIVER_END(ACCESS_WRITE, "pCopy.dst"),
    DRIVER_END(ACCESS_READ, "pCopy.src"),
};

/* The field that holds the end's address, or null. */
static const char *driver_role(const struct call *call, const struct driver_end *end)
{
    switch (call_value(call, end->memory_type)) {
    case MEMORY_TYPE_HOST:
        return end->host;
    case MEMORY_TYPE_DEVICE:
    case MEMORY_TYPE_UNIFIED:
        return end->device;
    default:
        return NULL;
    }
}

static void add_driver_end(struct call *call, const struct driver_end *end, bool has_depth)
{
    const char *role = driver_role(call, end);
    if (!role) {
        return;
    }
    struct triple size = {call_value(call, "pCopy.WidthInBytes"), call_value(call, "pCopy.Height"), 1};
    struct triple origin = {call_value(call, end->origin.x), call_value(call, end->origin.y), 0};
    struct grid grid = {call_value(call, role), call_value(call, end->pitch), 0};
    if (has_depth) {
        size.z = call_value(call, "pCopy.Depth");
        origin.z = call_value(call, end->origin.z);
        grid.slice_rows = call_value(call, end->slice_rows);
    }
    add_box(call, role, end->access, grid, origin, size);
}

static void add_driver_2d(struct call *call)
{
    for (size_t i = 0; i < COPY_ENDS; i++) {
        add_driver_end(call, &driver_ends[i], false);
    }
}

static void add_driver_3d(struct call *call)
{
    for (size_t i = 0; i < COPY_ENDS; i++) {
        add_driver_end(call, &driver_ends[i], true);
    }
}

const struct call_hook driver_copy_2d = {.before = add_driver_2d};
const struct call_hook driver_copy_3d = {.before = add_driver_3d};

/* The runtime's cudaPitchedPtr, alone or in cudaMemcpy3DParms and cudaMemcpy3DPeerParms */

struct pitched_names {
    const char *base, *pitch, *slice_rows;
};

struct runtime_end {
    enum buffer_access access;
    const char *array;
    struct pitched_names memory;
    struct triple_names origin;
};

/* clang-format off */
#define PITCHED_NAMES(pointer) {pointer ".ptr", pointer ".pitch", pointer ".ysize"}
#define EXTENT_NAMES(extent) {extent ".width", extent ".height", extent ".depth"}
#define RUNTIME_END(access, end) \
    {access, end "Array", PITCHED_NAMES(end "Ptr"), {end "Pos.x", end "Pos.y", end "Pos.z"}}
/* clang-format on */

static struct grid read_pitched(const struct call *call, struct pitched_names names)
{
    return (struct grid){call_value(call, names.base), call_value(call, names.pitch),
                         call_value(call, names.slice_rows)};
}

static void add_runtime_3d(struct call *call)
{
    static const struct runtime_end ends[COPY_ENDS] = {
        RUNTIME_END(ACCESS_WRITE, "p.dst"),
        RUNTIME_END(ACCESS_READ, "p.src"),
    };
    struct triple size = read_triple(call, (struct triple_names)EXTENT_NAMES("p.extent"));
    if (call_value(call, ends[0].array) || call_value(call, ends[1].array)) {
        /* The width then counts the array's elements, whose size the call does not give. */
        size.x = JOURNAL_UNKNOWN_SIZE;
    }
    for (const struct runtime_end *end = ends; end < ends + COPY_ENDS; end++) {
        if (!call_value(call, end->array)) {
            add_box(call, end->memory.base, end->access, read_pitched(call, end->memory),
                    read_triple(call, end->origin), size);
        }
    }
}

static void add_runtime_fill(struct call *call)
{
    static const struct pitched_names memory = PITCHED_NAMES("pitchedDevPtr");
    add_box(call, memory.base, ACCESS_WRITE, read_pitched(call, memory), (struct triple){0},
            read_triple(call, (struct triple_names)EXTENT_NAMES("extent")));
}

static void reserve_buffer(struct call *call)
{
    call->reserved += journal_words(sizeof(struct journal_buffer));
}

static void add_runtime_volume(struct call *call)
{
    uint64_t rows = call_value(call, "extent.height") * call_value(call, "extent.depth");
    call_add_buffer(call, "pitchedDevPtr.ptr", ACCESS_NAMED, call_value(call, "pitchedDevPtr.ptr"),
                    rows * call_value(call, "pitchedDevPtr.pitch"));
}

const struct call_hook runtime_allocate_3d = {.before = reserve_buffer, .after = add_runtime_volume};
const struct call_hook runtime_copy_3d = {.before = add_runtime_3d};
const struct call_hook runtime_fill_3d = {.before = add_runtime_fill};

/* Both APIs' batches of linear copies */

static uint64_t element_of(const struct call *call, const char *name, size_t index)
{
    const uint64_t *elements;
    return index < call_array(call, name, &elements) ? elements[index] : JOURNAL_ABSENT;
}

static void add_linear(struct call *call, const char *role, enum buffer_access access, size_t index,
                       uint64_t bytes)
{
    uint64_t address = element_of(call, role, index);
    if (address != JOURNAL_ABSENT) {
        call_add_buffer(call, role, access, address, bytes);
    }
}

static void add_batch(struct call *call)
{
    const uint64_t *sizes;
    size_t count = call_array(call, "sizes", &sizes);
    for (size_t i = 0; i < count; i++) {
        add_linear(call, "dsts", ACCESS_WRITE, i, sizes[i]);
        add_linear(call, "srcs", ACCESS_READ, i, sizes[i]);
    }
}

const struct call_hook copy_batch = {.before = add_batch};

/* Both APIs' three-dimensional operations, alone or in a batch */

struct operand_names {
    enum buffer_access access;
    const char *type;
    struct pitched_names memory;
};

struct operation_names {
    struct operand_names ends[COPY_ENDS];
    struct triple_names size;
    uint64_t (*read)(const struct call *call, const char *name, size_t index);
};

/* clang-format off */
#define OPERAND_NAMES(access, end) \
    {access, end ".type", {end ".op.ptr.ptr", end ".op.ptr.rowLength", end ".op.ptr.layerHeight"}}
#define OPERATION_NAMES(operation, read) \
    {{OPERAND_NAMES(ACCESS_WRITE, operation ".dst"), OPERAND_NAMES(ACCESS_READ, operation ".src")}, \
     EXTENT_NAMES(operation ".extent"), read}
/* clang-format on */

static bool is_linear(const struct call *call, const struct operation_names *names, size_t end, size_t index)
{
    return names->read(call, names->ends[end].type, index) == OPERAND_TYPE_POINTER;
}

static void add_operation(struct call *call, const struct operation_names *names, size_t index)
{
    struct triple size = {names->read(call, names->size.x, index), names->read(call, names->size.y, index),
                          names->read(call, names->size.z, index)};
    if (size.z == JOURNAL_ABSENT || !is_linear(call, names, 0, index) || !is_linear(call, names, 1, index)) {
        /* With an array at either end, lengths count its elements. A full record can lack the extent. */
        size.x = JOURNAL_UNKNOWN_SIZE;
    }
    for (size_t end = 0; end < COPY_ENDS; end++) {
        if (!is_linear(call, names, end, index)) {
            continue;
        }
        struct pitched_names memory = names->ends[end].memory;
        uint64_t pitch = names->read(call, memory.pitch, index);
        uint64_t slice_rows = names->read(call, memory.slice_rows, index);
        /* Zero means tightly packed. */
        struct grid grid = {names->read(call, memory.base, index), pitch ? pitch : size.x,
                            slice_rows ? slice_rows : size.y};
        add_box(call, memory.base, names->ends[end].access, grid, (struct triple){0}, size);
    }
}

static uint64_t sole_value(const struct call *call, const char *name, size_t index)
{
    (void)index;
    return call_value(call, name);
}

static void add_sole_operation(struct call *call)
{
    static const struct operation_names names = OPERATION_NAMES("op", sole_value);
    add_operation(call, &names, 0);
}

static void add_operations(struct call *call)
{
    static const struct operation_names names = OPERATION_NAMES("opList", element_of);
    const uint64_t *types;
    size_t count = call_array(call, names.ends[0].type, &types);
    for (size_t i = 0; i < count; i++) {
        add_operation(call, &names, i);
    }
}

const struct call_hook copy_3d_operation = {.before = add_sole_operation};
const struct call_hook copy_3d_batch = {.before = add_operations};
