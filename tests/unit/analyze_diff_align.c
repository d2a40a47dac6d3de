#include "analyze/diff/align.h"
#include "tests/unit/analyze_test.h"

struct result {
    const GArray *a;
    const GArray *b;
    size_t next_a;
    size_t next_b;
    size_t matches;
    size_t edits;
};

static uint64_t key_at(const GArray *keys, size_t index)
{
    return g_array_index(keys, uint64_t, index);
}

static void skip_to(struct result *result, size_t a, size_t b)
{
    assert_true(a >= result->next_a && b >= result->next_b);
    result->edits += MAX(a - result->next_a, b - result->next_b);
    result->next_a = a + 1;
    result->next_b = b + 1;
}

static void check_match(size_t a, size_t b, void *data)
{
    struct result *result = data;
    assert_true(a < result->a->len && b < result->b->len);
    assert_true(key_at(result->a, a) == key_at(result->b, b));
    skip_to(result, a, b);
    result->matches++;
}

static struct result aligned(const GArray *a, const GArray *b, bool b_is_open)
{
    struct result result = {.a = a, .b = b};
    align((struct sequence){(const void *)a->data, a->len, false},
          (struct sequence){(const void *)b->data, b->len, b_is_open}, check_match, &result);
    if (!b_is_open) {
        skip_to(&result, a->len, b->len);
    }
    return result;
}

static GArray *random_keys(GRand *dice, int length, int least, int variety)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (int i = 0; i < length; i++) {
        uint64_t key = (uint64_t)g_rand_int_range(dice, least, least + variety);
        g_array_append_val(keys, key);
    }
    return keys;
}

/* By the whole table, one row at a time. */
static size_t edit_distance(const GArray *a, const GArray *b)
{
    g_autofree size_t *row = g_new(size_t, b->len + 1);
    for (size_t i = 0; i <= a->len; i++) {
        size_t diagonal = 0;
        for (size_t j = 0; j <= b->len; j++) {
            size_t above = i ? row[j] : 0;
            size_t replaced = i && j ? diagonal + (key_at(a, i - 1) != key_at(b, j - 1)) : 0;
            row[j] = i && j ? MIN(replaced, MIN(above, row[j - 1]) + 1) : i + j;
            diagonal = above;
        }
    }
    return row[b->len];
}

TEST(short_sequences_get_the_fewest_edits)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        int variety = g_rand_int_range(dice, 1, 6);
        g_autoptr(GArray) a = random_keys(dice, g_rand_int_range(dice, 0, 60), 0, variety);
        g_autoptr(GArray) b = random_keys(dice, g_rand_int_range(dice, 0, 60), 0, variety);
        assert_int_equal(aligned(a, b, false).edits, edit_distance(a, b));
    }
}

TEST(thousands_of_scattered_changes_cost_no_match)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    g_autoptr(GArray) a = random_keys(dice, 100000, 0, 20);
    g_autoptr(GArray) b = g_array_copy(a);
    for (guint i = 0; i < 2000; i++) {
        g_array_remove_index(b, i * 48);
        g_array_index(b, uint64_t, i * 48 + 20) = 99;
    }
    assert_int_equal(aligned(a, b, false).matches, 96000);
}

TEST(blocks_far_longer_than_the_search_are_crossed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    g_autoptr(GArray) a = random_keys(dice, 30000, 0, 1000);
    g_autoptr(GArray) b = g_array_copy(a);
    g_autoptr(GArray) block = random_keys(dice, 5000, 1000, 1000);
    g_array_remove_range(b, 20000, 3000);
    g_array_insert_vals(b, 10000, block->data, block->len);
    assert_int_equal(aligned(a, b, false).matches, 27000);
    assert_int_equal(aligned(b, a, false).matches, 27000);
}

TEST(an_open_sequence_is_matched_from_the_start_of_a_loop)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(4);
    g_autoptr(GArray) a = random_keys(dice, 5000, 0, 1);
    g_autoptr(GArray) b = random_keys(dice, 100, 0, 1);
    g_array_index(b, uint64_t, 50) = 1;
    struct result result = aligned(a, b, true);
    assert_int_equal(result.matches, 99);
    assert_int_equal(result.next_a, 100);
}

TEST(unrelated_sequences_have_no_match)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(5);
    g_autoptr(GArray) a = random_keys(dice, 20000, 0, 50);
    g_autoptr(GArray) b = random_keys(dice, 30000, 50, 50);
    assert_int_equal(aligned(a, b, false).matches, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_sequences_get_the_fewest_edits),
        cmocka_unit_test(thousands_of_scattered_changes_cost_no_match),
        cmocka_unit_test(blocks_far_longer_than_the_search_are_crossed),
        cmocka_unit_test(an_open_sequence_is_matched_from_the_start_of_a_loop),
        cmocka_unit_test(unrelated_sequences_have_no_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
