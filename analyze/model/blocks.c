#include "analyze/model/blocks.h"

#include "analyze/base/name.h"
#include "analyze/base/text.h"

#include <inttypes.h>
#include <string.h>

static struct block read_block(const struct call *call, const char *bytes_key, const char *signature_key)
{
    bool own = detail_value(call, bytes_key) != NULL;
    int64_t bytes = detail_int(call, own ? bytes_key : "bytes", UNKNOWN_SIZE);
    const char *signature = detail_string(call, own ? signature_key : "signature");
    bool untyped =
        bytes <= 0 || g_strcmp0(signature, "MPI_BYTE") == 0 || g_strcmp0(signature, "MPI_PACKED") == 0;
    return (struct block){untyped ? NULL : name_intern(signature), MAX(bytes, UNKNOWN_SIZE)};
}

struct block block_sent(const struct call *call)
{
    return read_block(call, "send_bytes", "send_signature");
}

struct block block_received(const struct call *call)
{
    return read_block(call, "recv_bytes", "recv_signature");
}

static uint64_t length_of(const json_t *shape, const char *runtime_name, const char *driver_name)
{
    const json_t *length = json_object_get(shape, runtime_name);
    length = length ? length : json_object_get(shape, driver_name);
    return length ? (uint64_t)json_integer_value(length) : 1;
}

int64_t block_copied_bytes(const struct call *call, int64_t span)
{
    const json_t *args = call_args(call);
    const json_t *shapes[] = {args, json_object_get(args, "extent"),
                              json_object_get(json_object_get(args, "p"), "extent"),
                              json_object_get(args, "pCopy")};
    const char *fill = strstr(call->site->name, "MemsetD2D"); /* its width counts elements of so many bits */
    uint64_t bytes = (uint64_t)MAX(span, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        if (fill || json_object_get(shapes[i], "width") || json_object_get(shapes[i], "WidthInBytes")) {
            uint64_t row = fill ? length_of(args, "width", "Width") *
                                      g_ascii_strtoull(fill + strlen("MemsetD2D"), NULL, 10) / 8
                                : length_of(shapes[i], "width", "WidthInBytes");
            return (int64_t)MIN(bytes, row * length_of(shapes[i], "height", "Height") *
                                           length_of(shapes[i], "depth", "Depth"));
        }
    }
    return (int64_t)bytes;
}

/* The standard tells these apart, but programs that mix C and Fortran rely on their being the same. */
static const char *representation(const char *signature)
{
    static const char *const families[][9] = {
        {"MPI_CHAR", "MPI_CHARACTER", "MPI_SIGNED_CHAR", "MPI_INT8_T", "MPI_INTEGER1"},
        {"MPI_SHORT", "MPI_INT16_T", "MPI_INTEGER2"},
        {"MPI_INT", "MPI_INT32_T", "MPI_INTEGER", "MPI_INTEGER4"},
        {"MPI_LONG", "MPI_LONG_LONG", "MPI_INT64_T", "MPI_INTEGER8", "MPI_AINT", "MPI_OFFSET", "MPI_COUNT"},
        {"MPI_UNSIGNED_CHAR", "MPI_UINT8_T"},
        {"MPI_UNSIGNED_SHORT", "MPI_UINT16_T"},
        {"MPI_UNSIGNED", "MPI_UINT32_T"},
        {"MPI_UNSIGNED_LONG", "MPI_UNSIGNED_LONG_LONG", "MPI_UINT64_T"},
        {"MPI_C_BOOL", "MPI_CXX_BOOL", "MPI_LOGICAL1"},
        {"MPI_LOGICAL", "MPI_LOGICAL4"},
        {"MPI_FLOAT", "MPI_REAL", "MPI_REAL4"},
        {"MPI_DOUBLE", "MPI_DOUBLE_PRECISION", "MPI_REAL8"},
        {"MPI_C_FLOAT_COMPLEX", "MPI_CXX_FLOAT_COMPLEX", "MPI_COMPLEX", "MPI_COMPLEX8"},
        {"MPI_C_DOUBLE_COMPLEX", "MPI_CXX_DOUBLE_COMPLEX", "MPI_DOUBLE_COMPLEX", "MPI_COMPLEX16"},
        {"MPI_C_LONG_DOUBLE_COMPLEX", "MPI_CXX_LONG_DOUBLE_COMPLEX"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (g_strv_contains(families[i], signature)) {
            return families[i][0];
        }
    }
    return signature;
}

bool signatures_differ(const char *left, const char *right)
{
    return left && right && left != right && strcmp(representation(left), representation(right)) != 0;
}

bool signature_is_mixed(const char *signature)
{
    return signature && g_str_has_prefix(signature, "0x");
}

char *block_describe(struct block block)
{
    const char *type = signature_is_mixed(block.signature) ? "mixed types" : block.signature;
    return g_strdup_printf("%" PRId64 " byte%s%s%s", block.bytes, plural(block.bytes), type ? " of " : "",
                           type ? type : "");
}
