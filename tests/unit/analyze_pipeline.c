#include "analyze/base/pipeline.h"
#include "tests/unit/cmocka_all.h"

enum {
    PIECES = 2000
};

static int alive;
static int overruns;

struct limits {
    size_t bytes;
    int most_alive; /* the result in the taker's hands included */
};

static size_t weigh(guint index __attribute__((unused)), void *limits)
{
    return ((const struct limits *)limits)->bytes;
}

static void *make(guint index, void *limits)
{
    if (g_atomic_int_add(&alive, 1) >= ((const struct limits *)limits)->most_alive) {
        g_atomic_int_inc(&overruns);
    }
    return g_memdup2(&index, sizeof index);
}

static void discard(void *result)
{
    g_atomic_int_add(&alive, -1);
    g_free(result);
}

static void take_in_order(struct limits limits, guint first, guint stop)
{
    struct pipeline *pipeline =
        pipeline_start(&(struct pipeline_work){weigh, make, discard, &limits}, first, PIECES);
    for (guint i = first; i < stop; i++) {
        guint *result = pipeline_take(pipeline);
        assert_int_equal(*result, i);
        g_usleep(i % 100 == 0 ? 1000 : 0); /* lets the others run as far ahead as they may */
        discard(result);
    }
    if (stop == PIECES) {
        assert_null(pipeline_take(pipeline));
    }
    pipeline_stop(pipeline);
    assert_int_equal(alive, 0);
    assert_int_equal(overruns, 0);
}

static void results_come_in_order_and_few_wait(void **state __attribute__((unused)))
{
    take_in_order((struct limits){1, PIPELINE_MOST_AHEAD + 1}, 7, PIECES);
}

static void large_pieces_wait_for_room(void **state __attribute__((unused)))
{
    take_in_order((struct limits){PIPELINE_MOST_BYTES / 2, 3}, 0, PIECES);
    take_in_order((struct limits){PIPELINE_MOST_BYTES + 1, 2}, 0, PIECES);
}

static void stopping_discards_what_was_not_taken(void **state __attribute__((unused)))
{
    take_in_order((struct limits){1, PIPELINE_MOST_AHEAD + 1}, 0, 101);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_come_in_order_and_few_wait),
        cmocka_unit_test(large_pieces_wait_for_room),
        cmocka_unit_test(stopping_discards_what_was_not_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
