#include "interpose/mpi/transfer.h"

#include "interpose/mpi/datatypes.h"
#include "interpose/mpi/names.h"

#include <sys/param.h>

enum {
    UNKNOWN = -1
};

enum {
    DATATYPE_TERM,
    COUNT_TERM,
    LAST_TERM
};

/* Offsets from a buffer's address. All zeros is an empty one. */
struct span {
    int64_t low;
    int64_t high;
    bool is_unknown;
};

static int64_t rank_count(const struct transfer *transfer, enum extent_shape shape)
{
    const struct comm *comm = transfer->comm;
    if (comm == NULL) {
        return UNKNOWN;
    }
    const struct ranks *ranks = shape == EXTENT_MPI_MEMBERS ? comm->members : comms_peers(comm);
    if (call_has_class(transfer->call, CLASS_NEIGHBOR)) {
        ranks = shape == EXTENT_MPI_SOURCES ? comm->sources : comm->destinations;
    }
    return ranks == NULL ? UNKNOWN : ranks->count;
}

static bool is_array(const struct call *call, size_t index)
{
    return call->signature->values[index].outermost->is_array;
}

/* Negative unless the whole array can be read. */
static inline int64_t array_length(const struct transfer *transfer, size_t index)
{
    const struct call *call = transfer->call;
    const struct value *value = &call->signature->values[index];
    enum extent_shape shape = value->outermost->shape;
    int64_t length =
        shape == EXTENT_COUNT ? (int64_t)call->record->values[value->terms[0]] : rank_count(transfer, shape);
    bool is_there =
        length <= 0 || (length <= INT32_MAX &&
                        is_readable(call->memory, *plan_argument(call, index), (size_t)length * value->size));
    return is_there ? length : UNKNOWN;
}

/* A term that is 1 if the row leaves it out. */
static int64_t factor(const struct call *call, uint8_t term)
{
    return term == NO_VALUE ? 1 : (int64_t)call->record->values[term];
}

static int64_t product(int64_t a, int64_t b)
{
    int64_t result = 0;
    return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &result) ? UNKNOWN : result;
}

static const struct datatype *datatype_at(const struct call *call, size_t index, size_t element)
{
    return datatypes_find(is_array(call, index) ? plan_load(call, index, element)
                                                : call->record->values[index]);
}

static int64_t bytes_of(const struct datatype *datatype, int64_t count)
{
    return count == 0 ? 0 : product(count, datatype == NULL ? UNKNOWN : datatype->size);
}

static int64_t sum_of_bytes(const struct transfer *transfer, size_t datatypes_index, size_t counts)
{
    const struct call *call = transfer->call;
    int64_t length = array_length(transfer, counts);
    if (length < 0 || (is_array(call, datatypes_index) && array_length(transfer, datatypes_index) < 0)) {
        return UNKNOWN;
    }
    int64_t sum = 0;
    for (size_t i = 0; i < (size_t)length; i++) {
        int64_t count = (int64_t)plan_load(call, counts, i);
        int64_t bytes = count == 0 ? 0 : bytes_of(datatype_at(call, datatypes_index, i), count);
        if (bytes < 0 || __builtin_add_overflow(sum, bytes, &sum)) {
            return UNKNOWN;
        }
    }
    return sum;
}

static void describe_datatype(const struct transfer *transfer, size_t index)
{
    struct call *call = transfer->call;
    const uint8_t *terms = call->signature->values[index].terms;
    const struct datatype *datatype =
        is_array(call, index) ? NULL : datatypes_find(call->record->values[index]);
    int64_t bytes = terms[0] != NO_VALUE && is_array(call, terms[0])
                        ? sum_of_bytes(transfer, index, terms[0])
                        : bytes_of(datatype, product(factor(call, terms[0]), factor(call, terms[1])));
    uint64_t *details = &call->record->values[plan_of(call)->details[index]];
    details[0] = datatype == NULL ? JOURNAL_ABSENT : datatype->signature;
    details[1] = bytes < 0 ? JOURNAL_ABSENT : (uint64_t)bytes;
}

/* Widens a span by `count` elements from a byte offset. An extent can be negative. */
static inline void cover(struct span *span, const struct datatype *datatype, int64_t offset, int64_t count)
{
    if (count == 0 || (count > 0 && datatype != NULL && datatype->size == 0)) {
        return;
    }
    int64_t reach = 0;
    int64_t low = 0;
    int64_t high = 0;
    if (count < 0 || datatype == NULL || __builtin_mul_overflow(count - 1, datatype->extent, &reach) ||
        __builtin_add_overflow(offset, datatype->true_lower_bound, &low) ||
        __builtin_add_overflow(low, datatype->true_extent, &high) ||
        __builtin_add_overflow(low, MIN(reach, 0), &low) ||
        __builtin_add_overflow(high, MAX(reach, 0), &high)) {
        span->is_unknown = true;
        return;
    }
    bool is_empty = span->low == span->high;
    span->low = is_empty ? low : MIN(span->low, low);
    span->high = is_empty ? high : MAX(span->high, high);
}

/* Without displacements the blocks follow one another. With a datatype for each block they are in bytes. */
static struct span vector_span(const struct transfer *transfer, const uint8_t *terms)
{
    const struct call *call = transfer->call;
    struct span span = {0};
    for (size_t i = 0; i < EXTENT_TERMS; i++) {
        span.is_unknown |=
            terms[i] != NO_VALUE && is_array(call, terms[i]) && array_length(transfer, terms[i]) < 0;
    }
    int64_t length = array_length(transfer, terms[COUNT_TERM]);
    uint64_t position = 0;
    for (size_t i = 0; !span.is_unknown && i < (size_t)length; i++) {
        uint64_t count = plan_load(call, terms[COUNT_TERM], i);
        position = terms[LAST_TERM] == NO_VALUE ? position : plan_load(call, terms[LAST_TERM], i);
        if (count != 0) {
            const struct datatype *datatype = datatype_at(call, terms[DATATYPE_TERM], i);
            uint64_t unit =
                datatype == NULL || is_array(call, terms[DATATYPE_TERM]) ? 1 : (uint64_t)datatype->extent;
            cover(&span, datatype, (int64_t)(position * unit), (int64_t)count);
        }
        position += count;
    }
    return span;
}

static struct span span_of(const struct transfer *transfer, size_t index)
{
    const struct call *call = transfer->call;
    const struct value *value = &call->signature->values[index];
    const uint8_t *terms = value->terms;
    int64_t count = UNKNOWN;
    switch (value->parameter->shape) {
    case EXTENT_MPI_ONE:
        count = product(factor(call, terms[COUNT_TERM]), factor(call, terms[LAST_TERM]));
        break;
    case EXTENT_MPI_VECTOR:
        return vector_span(transfer, terms);
    case EXTENT_MPI_OWN:
        if (array_length(transfer, terms[COUNT_TERM]) > 0) {
            count = (int64_t)plan_load(call, terms[COUNT_TERM], (size_t)transfer->comm->rank);
        }
        break;
    default:
        count = product(factor(call, terms[COUNT_TERM]), rank_count(transfer, value->parameter->shape));
    }
    struct span span = {0};
    cover(&span, datatypes_find(call->record->values[terms[DATATYPE_TERM]]), 0, count);
    return span;
}

static bool goes_nowhere(const struct call *call, enum role peer)
{
    return plan_value(call, peer) == abi.constants[MPI_PROC_NULL];
}

/* What is left of a buffer's access once the root and the peers are known. */
static inline enum buffer_access access_of(const struct transfer *transfer, enum buffer_access declared)
{
    const struct call *call = transfer->call;
    if (call_has_class(call, CLASS_COLLECTIVE)) {
        if (declared == ACCESS_READ_WRITE) {
            return transfer->is_root ? ACCESS_READ : ACCESS_WRITE;
        }
        return declared == ACCESS_WRITE && transfer->in_place != 0 ? ACCESS_READ_WRITE : declared;
    }
    bool reads = declared != ACCESS_WRITE && !goes_nowhere(call, ROLE_DEST);
    bool writes = declared != ACCESS_READ && !goes_nowhere(call, ROLE_SOURCE);
    if (goes_nowhere(call, ROLE_TARGET) || (!reads && !writes)) {
        return ACCESS_NAMED;
    }
    return reads && writes ? ACCESS_READ_WRITE : reads ? ACCESS_READ : ACCESS_WRITE;
}

/* In place, the output of a reduce-scatter holds the whole input first. */
static size_t sized_like(const struct transfer *transfer, size_t index)
{
    value_set in_place = transfer->in_place;
    if (in_place == 0 || !plan_has(transfer->call, ROLE_OP)) {
        return index;
    }
    return plan_take(&in_place);
}

static void describe_buffer(const struct transfer *transfer, size_t index)
{
    struct call *call = transfer->call;
    if (transfer->in_place == plan_only(index)) {
        call_add_in_place(call, index);
        return;
    }
    enum buffer_access access = access_of(transfer, call->signature->values[index].parameter->access);
    struct span span = {0};
    if (access != ACCESS_NAMED) {
        span = span_of(transfer, sized_like(transfer, index));
    }
    uint64_t address = call->record->values[index] + (span.is_unknown ? 0 : (uint64_t)span.low);
    call_add_buffer_at(call, index, access, address,
                       span.is_unknown ? JOURNAL_UNKNOWN_SIZE : (uint64_t)span.high - (uint64_t)span.low);
}

/* A short cut for most sends, receives and reductions: every buffer holds one block with no gaps. */
static bool describe_plain_block(const struct transfer *transfer)
{
    struct call *call = transfer->call;
    const struct plan *plan = plan_of(call);
    const struct value *values = call->signature->values;
    uint64_t *words = call->record->values;
    value_set data = plan->data;
    size_t type_index = plan_take(&data);
    const struct datatype *datatype = transfer->ignored == 0 ? datatypes_find(words[type_index]) : NULL;
    if (datatype == NULL || !datatype->is_plain) {
        return false;
    }
    int64_t bytes = product((int64_t)words[values[type_index].terms[0]], datatype->size);
    if (bytes < 0) {
        return false;
    }
    words[plan->details[type_index]] = datatype->signature;
    words[plan->details[type_index] + 1] = (uint64_t)bytes;
    for (value_set rest = plan->buffers; rest != 0;) {
        size_t index = plan_take(&rest);
        enum buffer_access access = access_of(transfer, values[index].parameter->access);
        if (transfer->in_place == plan_only(index)) {
            call_add_in_place(call, index);
        } else {
            call_add_buffer_at(call, index, access, words[index],
                               access == ACCESS_NAMED ? 0 : (uint64_t)bytes);
        }
    }
    return true;
}

void transfer_describe_data(const struct transfer *transfer)
{
    const struct plan *plan = plan_of(transfer->call);
    if (plan->has_one_block && describe_plain_block(transfer)) {
        return;
    }
    for (value_set rest = plan->data & ~transfer->ignored; rest != 0;) {
        describe_datatype(transfer, plan_take(&rest));
    }
    for (value_set rest = plan->buffers & ~transfer->ignored; rest != 0;) {
        describe_buffer(transfer, plan_take(&rest));
    }
}

/* Polls come through here. */
static void copy_requests(const struct call *call, size_t index, uint64_t *elements, size_t count)
{
    const void *handles = (const void *)*plan_argument(call, index);
    const bool is_narrow = abi.constants[HANDLE_BYTES] == sizeof(uint32_t);
    const uint64_t null = abi.constants[MPI_REQUEST_NULL];
    for (size_t i = 0; i < count; i++) {
        uint64_t handle = is_narrow ? ((const uint32_t *)handles)[i] : ((const uint64_t *)handles)[i];
        elements[i] = handle == null ? names.of_constant[MPI_REQUEST_NULL] : handle;
    }
}

void transfer_describe_arrays(const struct transfer *transfer)
{
    struct call *call = transfer->call;
    for (value_set rest = plan_of(call)->arrays & ~transfer->ignored; rest != 0;) {
        size_t index = plan_take(&rest);
        int64_t length = array_length(transfer, index);
        size_t count = 0;
        uint64_t *elements = length < 0 ? NULL : call_add_array(call, index, (size_t)length, &count);
        enum value_type type = call->signature->values[index].type;
        if (elements != NULL && type == TYPE_MPI_REQUEST) {
            copy_requests(call, index, elements, count);
            continue;
        }
        for (size_t i = 0; elements != NULL && i < count; i++) {
            uint64_t element = plan_load(call, index, i);
            elements[i] = type >= TYPE_MPI_BUFFER ? names_show(type, element) : element;
        }
    }
}
