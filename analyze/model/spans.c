#include "analyze/model/spans.h"

/* A group is the number of bits in its sizes, plus this for those that are only read. */
enum {
    READ_ONLY = 64
};

struct span span_of(const struct buffer *buffer, const void *owner)
{
    if (buffer->access == ACCESS_NAMED || buffer->bytes <= 0 || buffer->kind == MEMORY_IN_PLACE) {
        return (struct span){0};
    }
    uint64_t bytes = (uint64_t)buffer->bytes;
    int group = (int)g_bit_storage(bytes) + (buffer->access == ACCESS_READ ? READ_ONLY : 0);
    return (struct span){owner, buffer, group, buffer->address,
                         buffer->address + MIN(bytes - 1, UINT64_MAX - buffer->address)};
}

bool spans_clash(const struct span *left, const struct span *right)
{
    return left->buffer && right->buffer && left->first <= right->last && right->first <= left->last &&
           MIN(left->group, right->group) < READ_ONLY;
}

/* Of those that start together, the longest comes first. */
static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->group != b->group) {
        return a->group - b->group;
    }
    if (a->first != b->first) {
        return a->first < b->first ? -1 : 1;
    }
    if (a->last != b->last) {
        return a->last > b->last ? -1 : 1;
    }
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

GTree *spans_new(void)
{
    return g_tree_new(compare_spans);
}

static GTreeNode *seek(GTree *spans, int group, uint64_t first)
{
    return g_tree_lower_bound(spans, &(struct span){.group = group, .first = first, .last = UINT64_MAX});
}

void spans_visit_clashes(GTree *spans, const struct span *used, span_visitor *visit, void *data)
{
    GTreeNode *node = used->buffer ? g_tree_node_first(spans) : NULL;
    while (node) {
        const struct span *span = g_tree_node_key(node);
        uint64_t earliest = used->first - MIN(used->first, UINT64_C(1) << span->group % READ_ONLY);
        if (MIN(span->group, used->group) >= READ_ONLY) {
            return;
        }
        if (span->first > used->last) {
            node = seek(spans, span->group + 1, 0);
        } else if (span->last < used->first) {
            node = seek(spans, span->group, MAX(earliest, span->first + 1));
        } else {
            node = visit(span, data) ? g_tree_node_next(node) : NULL;
        }
    }
}
