#include "analyze/rules/messages/footprint.h"

#include "analyze/base/text.h"
#include "analyze/model/spans.h"

#include <string.h>

static uint64_t last_byte(const struct buffer *buffer)
{
    return buffer->address + (uint64_t)buffer->bytes - 1;
}

bool footprints_may_clash(const struct buffer *left, const struct buffer *right)
{
    const struct span spans[] = {span_of(left, NULL), span_of(right, NULL)};
    return spans_clash(&spans[0], &spans[1]);
}

static bool is_dense_for_mpi(const struct call *call, const struct buffer *buffer)
{
    static const char *const keys[][3] = {{"sendbuf", "send_bytes", "sendtype"},
                                          {"recvbuf", "recv_bytes", "recvtype"},
                                          {"origin_addr", "origin_bytes", "origin_datatype"},
                                          {"result_addr", "result_bytes", "result_datatype"}};
    /* These leave out blocks: between displacements, or for neighbours that do not exist. */
    static const char *const varied[] = {"*v", "*v_init", "*w", "*w_init", NULL};
    int64_t bytes = detail_int(call, "bytes", UNKNOWN_SIZE);
    const char *type = "datatype";
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (strcmp(buffer->role, keys[i][0]) == 0 &&
            detail_int(call, keys[i][1], UNKNOWN_SIZE) != UNKNOWN_SIZE) {
            bytes = detail_int(call, keys[i][1], UNKNOWN_SIZE);
            type = keys[i][2];
        }
    }
    bool predefined = call_string(call, type) && !call_handle(call, type);
    return bytes == buffer->bytes || (predefined && !call_has_class(call, CLASS_NEIGHBOR) &&
                                      !text_matches_any(call->site->name, varied));
}

bool footprint_is_dense(const struct call *call, const struct buffer *buffer)
{
    return call->site->api == API_MPI ? is_dense_for_mpi(call, buffer)
                                      : !strstr(call->site->name, "2D") && !strstr(call->site->name, "3D");
}

static bool holds_an_end(const struct buffer *outer, const struct buffer *inner)
{
    return (inner->address >= outer->address && inner->address <= last_byte(outer)) ||
           (last_byte(inner) >= outer->address && last_byte(inner) <= last_byte(outer));
}

/* Whatever the gaps, the first and the last byte of a span are touched. */
bool footprints_share_a_byte(const struct call *left_call, const struct buffer *left,
                             const struct call *right_call, const struct buffer *right)
{
    return left->address == right->address || last_byte(left) == last_byte(right) ||
           (holds_an_end(left, right) && footprint_is_dense(left_call, left)) ||
           (holds_an_end(right, left) && footprint_is_dense(right_call, right));
}
