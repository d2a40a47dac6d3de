#include "analyze/report/picture.h"

#include "analyze/base/table.h"

/* A group whose ranks wait for each other is taken apart, or its cycle or chain would be one box. */
enum {
    LARGEST_GROUP_DISSOLVED = 8,
    RANKS_TAKEN_FROM_LARGER = 3,
};

enum {
    OTHER_GROUPS_DRAWN = 3
};

struct drafting {
    struct picture *picture;
    struct graph *graph;
    GPtrArray *nodes;        /* an array of them for each box */
    GHashTable *box_of_node; /* 1 more than its index */
};

static int box_of(const struct drafting *drafting, const struct node *node)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(drafting->box_of_node, node)) - 1;
}

static int add_box(struct drafting *drafting, struct box box)
{
    int index = drafting->picture->count++;
    drafting->picture->boxes[index] = box;
    g_ptr_array_add(drafting->nodes, g_ptr_array_new());
    return index;
}

static void put_in_box(const struct drafting *drafting, int index, struct node *node)
{
    struct box *box = &drafting->picture->boxes[index];
    ranks_add(&box->ranks, node->activity->party->process.rank);
    box->culprit |= node->activity->party->culprit;
    g_ptr_array_add(drafting->nodes->pdata[index], node);
    g_hash_table_insert(drafting->box_of_node, node, GINT_TO_POINTER(index + 1));
}

static bool waits_for_itself(const struct group *group)
{
    for (guint i = 0; group->nodes->len > 1 && i < group->nodes->len; i++) {
        const struct node *node = group->nodes->pdata[i];
        if (ranks_contain(&group->waits_for, node->activity->party->process.rank)) {
            return true;
        }
    }
    return false;
}

/* A member with no box yet: one that the last box waits for if there is any, so that they form a path. */
static struct node *next_member(const struct drafting *drafting, const struct group *group, int last)
{
    g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) reached =
        last < 0 ? g_ptr_array_new()
                 : graph_walk(drafting->graph, drafting->nodes->pdata[last], node_is_not_host, NULL);
    for (guint i = 0; i < reached->len; i++) {
        const struct node *node = reached->pdata[i];
        g_hash_table_add(awaited, node->is_host ? node->party : NULL);
    }
    struct node *first = NULL;
    for (guint i = 0; i < group->nodes->len; i++) {
        struct node *node = group->nodes->pdata[i];
        if (box_of(drafting, node) < 0 && g_hash_table_contains(awaited, node->activity->party)) {
            return node;
        }
        first = first || box_of(drafting, node) >= 0 ? first : node;
    }
    return first;
}

static void put_rest_in_box(const struct drafting *drafting, int index, const struct group *group)
{
    for (guint i = 0; i < group->nodes->len; i++) {
        if (box_of(drafting, group->nodes->pdata[i]) < 0) {
            put_in_box(drafting, index, group->nodes->pdata[i]);
        }
    }
}

static void add_group(struct drafting *drafting, const struct group *group, guint index)
{
    struct box box = {.kind = BOX_THREADS, .group = index};
    int wanted =
        group->nodes->len <= LARGEST_GROUP_DISSOLVED ? (int)group->nodes->len - 1 : RANKS_TAKEN_FROM_LARGER;
    int singles = waits_for_itself(group) ? MIN(wanted, MOST_THREAD_BOXES - drafting->picture->count - 1) : 0;
    for (int last = -1; singles > 0; singles--) {
        struct node *node = next_member(drafting, group, last);
        last = add_box(drafting, box);
        put_in_box(drafting, last, node);
    }
    put_rest_in_box(drafting, add_box(drafting, box), group);
}

/* Culprits come first. Many other groups would bury them in arrows, so those share a box. */
static void add_groups(struct drafting *drafting, const GPtrArray *groups)
{
    guint next = 0;
    for (int others = 0;
         next < groups->len && drafting->picture->count < MOST_THREAD_BOXES && others < OTHER_GROUPS_DRAWN;
         next++) {
        const struct group *group = groups->pdata[next];
        add_group(drafting, group, next);
        others += !group->first->party->culprit;
    }
    if (next == groups->len) {
        return;
    }
    int rest = add_box(drafting, (struct box){.kind = next + 1 < groups->len ? BOX_MORE_GROUPS : BOX_THREADS,
                                              .group = next});
    for (; next < groups->len; next++) {
        put_rest_in_box(drafting, rest, groups->pdata[next]);
    }
}

static bool is_blamed(const struct picture *picture, const struct node *end)
{
    return end->kind == END_GPU && end->party->culprit && picture->hang->verdict == HANG_GPU_STUCK;
}

/* Ends of one kind share a box. So do all unknown ones, whose reasons are in the verdict. */
static int claim_end(struct drafting *drafting, const struct node *end)
{
    const struct picture *picture = drafting->picture;
    for (int i = 0; i < picture->count; i++) {
        const struct box *box = &picture->boxes[i];
        if (box->end && box->end->kind == end->kind && box->culprit == is_blamed(picture, end)) {
            return i;
        }
    }
    return add_box(drafting, (struct box){.kind = BOX_END, .end = end, .culprit = is_blamed(picture, end)});
}

static void link_to_end(struct drafting *drafting, int from, const struct node *end)
{
    int to = claim_end(drafting, end);
    drafting->picture->boxes[from].targets |= box_bit(to);
    if (end->party) {
        ranks_add(&drafting->picture->boxes[to].ranks, end->party->process.rank);
    }
}

static void link_to_threads(const struct drafting *drafting, int from, const struct node *host,
                            bool from_cycle)
{
    struct box *box = &drafting->picture->boxes[from];
    for (guint i = 0; i < host->party->activities->len; i++) {
        const struct node *node = ((const struct activity *)host->party->activities->pdata[i])->node;
        int to = box_of(drafting, node);
        if (to >= 0) {
            box->targets |= box_bit(to);
            box->deadlock |= from_cycle && node->on_cycle ? box_bit(to) : 0;
        }
    }
}

static void link_box(struct drafting *drafting, int from)
{
    const GPtrArray *nodes = drafting->nodes->pdata[from];
    bool on_cycle = false;
    for (guint i = 0; i < nodes->len; i++) {
        on_cycle |= ((const struct node *)nodes->pdata[i])->on_cycle;
    }
    g_autoptr(GPtrArray) reached = graph_walk(drafting->graph, nodes, node_is_not_host, NULL);
    for (guint i = 0; i < reached->len; i++) {
        const struct node *node = reached->pdata[i];
        if (node->is_host) {
            link_to_threads(drafting, from, node,
                            on_cycle && drafting->picture->hang->verdict == HANG_DEADLOCK);
        } else if (node->kind == END_GPU || node->kind == END_ARRIVED || node->kind == END_UNKNOWN) {
            link_to_end(drafting, from, node);
        }
    }
    /* A wildcard could be met by the rank itself, which is worth an arrow only if nobody else could meet it.
     */
    uint32_t *targets = &drafting->picture->boxes[from].targets;
    if (nodes->len == 1 && *targets != box_bit(from)) {
        *targets &= ~box_bit(from);
    }
}

void picture_make(struct picture *picture, struct hang *hang)
{
    *picture = (struct picture){.hang = hang};
    g_autoptr(GHashTable) box_of_node = table_new(NULL);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    struct drafting drafting = {picture, &hang->graph, nodes, box_of_node};
    add_groups(&drafting, hang->groups);
    for (int i = 0; i < picture->count; i++) {
        link_box(&drafting, i);
    }
}

void picture_clear(struct picture *picture)
{
    for (int i = 0; i < picture->count; i++) {
        ranks_clear(&picture->boxes[i].ranks);
    }
}
