/* The wait-for graph, on small cases and against a slow, obvious reading of random ones. */
#include "analyze/hang/graph.h"
#include "analyze/model/comms.h"
#include "tests/unit/analyze_test.h"

static bool is_end(const struct node *node, const void *data __attribute__((unused)))
{
    return node_is_end(node);
}

/* Each wait is a word such as "a12": all of nodes 1 and 2. "o" is any, and "e" an end. */
static void assert_cycles(const char *waits, const char *expected)
{
    g_auto(GStrv) words = g_strsplit(waits, " ", -1);
    struct graph graph;
    graph_init(&graph);
    for (char **word = words; *word; word++) {
        graph_add(&graph, **word == 'a' ? NODE_ALL : **word == 'o' ? NODE_ANY : END_OUTSIDE, NULL);
    }
    for (guint i = 0; words[i]; i++) {
        for (const char *target = words[i] + 1; *target; target++) {
            graph_link(graph.nodes->pdata[i], graph.nodes->pdata[*target - '0']);
        }
    }
    graph_reduce(&graph, is_end, NULL);
    assert_int_equal(graph_mark_cycles(&graph), *expected != '\0');
    g_autoptr(GString) marked = g_string_new(NULL);
    for (guint i = 0; words[i]; i++) {
        if (((const struct node *)graph.nodes->pdata[i])->on_cycle) {
            g_string_append_printf(marked, "%u", i);
        }
    }
    assert_string_equal(marked->str, expected);
    graph_clear(&graph);
}

TEST(only_cycles_that_nobody_can_break_are_marked)
{
    assert_cycles("a1 a0 a01 a2", "01");
    assert_cycles("a0", "0");
    assert_cycles("a1 a2 e", "");
    assert_cycles("o12 a0 e", "");
    assert_cycles("a12 a0 e", "01");
    assert_cycles("a1 a0 a3 a2 a03", "0123");
    /* A cycle with a way out through another is only queued behind it, unless it needs both ways. */
    assert_cycles("o12 a0 a3 a2", "23");
    assert_cycles("a12 a0 a3 a2", "0123");
}

static bool is_held_up(const struct node *node, GHashTable *released)
{
    guint free_targets = 0;
    for (guint i = 0; i < node->targets->len; i++) {
        free_targets += g_hash_table_contains(released, node->targets->pdata[i]) ? 1 : 0;
    }
    return free_targets < (node->kind == NODE_ANY ? MIN(1, node->targets->len) : node->targets->len);
}

TEST(reduction_agrees_with_a_fixed_point)
{
    enum {
        NODES = 12
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        struct graph graph;
        graph_init(&graph);
        for (int i = 0; i < NODES; i++) {
            graph_add(&graph, g_rand_boolean(random) ? NODE_ALL : NODE_ANY, NULL);
        }
        for (int links = g_rand_int_range(random, NODES, 3 * NODES); links > 0; links--) {
            struct node *from = graph.nodes->pdata[g_rand_int_range(random, 0, NODES)];
            graph_link(from, graph.nodes->pdata[g_rand_int_range(random, 0, NODES)]);
        }
        g_autoptr(GHashTable) released = g_hash_table_new(NULL, NULL);
        for (int i = 0; i < NODES * NODES; i++) {
            if (!is_held_up(graph.nodes->pdata[i % NODES], released)) {
                g_hash_table_add(released, graph.nodes->pdata[i % NODES]);
            }
        }
        graph_reduce(&graph, is_end, NULL);
        for (int i = 0; i < NODES; i++) {
            const struct node *node = graph.nodes->pdata[i];
            assert_int_equal(node->stuck, !g_hash_table_contains(released, node));
        }
        assert_int_equal(graph_mark_cycles(&graph), g_hash_table_size(released) < NODES);
        graph_clear(&graph);
    }
}

TEST(a_ring_of_any_length_needs_no_stack)
{
    enum {
        NODES = 300000
    };
    struct graph graph;
    graph_init(&graph);
    for (int i = 0; i < NODES; i++) {
        graph_add(&graph, NODE_ALL, NULL);
    }
    for (int i = 0; i < NODES; i++) {
        graph_link(graph.nodes->pdata[i], graph.nodes->pdata[(i + 1) % NODES]);
    }
    graph_reduce(&graph, is_end, NULL);
    assert_true(graph_mark_cycles(&graph));
    assert_true(((const struct node *)graph.nodes->pdata[NODES / 2])->on_cycle);
    graph_clear(&graph);
}

TEST(lists_of_members_are_read_or_refused)
{
    g_autoptr(GArray) ranks = rank_list_parse("0-4:2,x,9,7-6");
    assert_int_equal(ranks->len, 7);
    assert_memory_equal(ranks->data, ((int[]){0, 2, 4, -1, 9, 7, 6}), 7 * sizeof(int));
    static const char *const refused[] = {
        "", "1,", "a", "0-3:0", "-1", "0-2000000000", "1-99999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GArray) none = rank_list_parse(refused[i]);
        assert_int_equal(none->len, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_cycles_that_nobody_can_break_are_marked),
        cmocka_unit_test(reduction_agrees_with_a_fixed_point),
        cmocka_unit_test(a_ring_of_any_length_needs_no_stack),
        cmocka_unit_test(lists_of_members_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
