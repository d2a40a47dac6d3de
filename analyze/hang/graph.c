#include "analyze/hang/graph.h"

static void free_node(void *data)
{
    struct node *node = data;
    g_ptr_array_unref(node->targets);
    g_ptr_array_unref(node->sources);
    g_free(node);
}

void graph_init(struct graph *graph)
{
    *graph = (struct graph){.nodes = g_ptr_array_new_with_free_func(free_node)};
}

void graph_clear(struct graph *graph)
{
    g_ptr_array_unref(graph->nodes);
}

struct node *graph_add(struct graph *graph, enum node_kind kind, struct party *party)
{
    struct node *node = g_new(struct node, 1);
    *node = (struct node){
        .kind = kind, .party = party, .targets = g_ptr_array_new(), .sources = g_ptr_array_new()};
    g_ptr_array_add(graph->nodes, node);
    return node;
}

void graph_take_nodes(struct graph *graph, struct graph *from)
{
    g_ptr_array_extend_and_steal(graph->nodes, from->nodes);
    graph_init(from);
}

void graph_link(struct node *from, struct node *to)
{
    g_ptr_array_add(from->targets, to);
    g_ptr_array_add(to->sources, from);
}

/* Takes the array. */
static void release(GPtrArray *released)
{
    for (guint i = 0; i < released->len; i++) {
        ((struct node *)released->pdata[i])->stuck = false;
    }
    for (guint i = 0; i < released->len; i++) {
        const GPtrArray *sources = ((const struct node *)released->pdata[i])->sources;
        for (guint j = 0; j < sources->len; j++) {
            struct node *source = sources->pdata[j];
            if (source->stuck && --source->unreleased == 0) {
                source->stuck = false;
                g_ptr_array_add(released, source);
            }
        }
    }
    g_ptr_array_unref(released);
}

void graph_reduce(struct graph *graph, node_test *is_released, const void *data)
{
    GPtrArray *released = g_ptr_array_new();
    for (guint i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];
        node->stuck = true;
        node->unreleased = node->kind == NODE_ANY ? 1 : node->targets->len;
        if ((!node_is_end(node) && node->targets->len == 0) || is_released(node, data)) {
            g_ptr_array_add(released, node);
        }
    }
    release(released);
}

/* Tarjan's strongly connected components, without recursion: a chain of waits is as long as the job is large.
 */
struct search {
    GArray *path;    /* of struct step */
    GPtrArray *open; /* nodes that have no component yet */
    guint count;
    GPtrArray *cycles; /* the nodes of components that lead to no other */
};

struct step {
    struct node *node;
    guint next_target;
};

static void enter(struct search *search, struct node *node)
{
    node->order = node->lowest = ++search->count;
    g_array_append_val(search->path, (struct step){.node = node});
    g_ptr_array_add(search->open, node);
}

static bool leads_out(const struct node *node)
{
    for (guint i = 0; i < node->targets->len; i++) {
        const struct node *target = node->targets->pdata[i];
        if (target->stuck && target->component != node->component) {
            return true;
        }
    }
    return false;
}

static void close_component(struct search *search, const struct node *root)
{
    guint first = search->open->len;
    do {
        ((struct node *)search->open->pdata[--first])->component = root->order;
    } while (search->open->pdata[first] != root);
    bool is_last = true;
    for (guint i = first; i < search->open->len; i++) {
        is_last &= !leads_out(search->open->pdata[i]);
    }
    for (guint i = first; is_last && i < search->open->len; i++) {
        g_ptr_array_add(search->cycles, search->open->pdata[i]);
    }
    g_ptr_array_set_size(search->open, (int)first);
}

static void search_from(struct search *search, struct node *start)
{
    enter(search, start);
    while (search->path->len > 0) {
        struct step *step = &g_array_index(search->path, struct step, search->path->len - 1);
        struct node *node = step->node;
        if (step->next_target == node->targets->len) {
            g_array_set_size(search->path, search->path->len - 1);
            if (node->lowest == node->order) {
                close_component(search, node);
            }
            continue;
        }
        struct node *target = node->targets->pdata[step->next_target];
        if (target->stuck && !target->order) {
            enter(search, target);
            continue;
        }
        if (target->stuck && !target->component) {
            node->lowest = MIN(node->lowest, target->lowest);
        }
        step->next_target++;
    }
}

static GPtrArray *find_last_cycles(const struct graph *graph)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    struct search search = {.path = path, .open = open, .cycles = g_ptr_array_new()};
    for (guint i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];
        node->order = node->component = 0;
    }
    for (guint i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];
        if (node->stuck && !node->order) {
            search_from(&search, node);
        }
    }
    return search.cycles;
}

/* A cycle that leads to another counts only if it would still be stuck with that one gone. */
bool graph_mark_cycles(struct graph *graph)
{
    for (bool found = false;; found = true) {
        GPtrArray *cycles = find_last_cycles(graph);
        guint count = cycles->len;
        for (guint i = 0; i < count; i++) {
            ((struct node *)cycles->pdata[i])->on_cycle = true;
        }
        release(cycles);
        if (count == 0) {
            return found;
        }
    }
}

static void reach(const struct graph *graph, GPtrArray *reached, const GPtrArray *nodes)
{
    for (guint i = 0; i < nodes->len; i++) {
        struct node *node = nodes->pdata[i];
        if (node->visit != graph->walks) {
            node->visit = graph->walks;
            g_ptr_array_add(reached, node);
        }
    }
}

GPtrArray *graph_walk(struct graph *graph, const GPtrArray *starts, node_test *goes_on, const void *data)
{
    GPtrArray *reached = g_ptr_array_new();
    graph->walks++;
    reach(graph, reached, starts);
    for (guint i = 0; i < reached->len; i++) {
        const struct node *node = reached->pdata[i];
        if (goes_on(node, data)) {
            reach(graph, reached, node->targets);
        }
    }
    return reached;
}

struct node *unknown_end(struct graph *graph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct node *node = graph_add(graph, END_UNKNOWN, NULL);
    node->reason = g_intern_string(reason);
    return node;
}

bool node_is_not_host(const struct node *node, const void *data __attribute__((unused)))
{
    return !node->is_host;
}
