/* Moments that a whole program meets too seldom to be tested on. */
#include "interpose/base/loader_walk.h"
#include "interpose/recorder/call.h"
#include "tests/unit/cmocka_all.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

static bool comes_to(struct loader_walk *walk, const char *name)
{
    while (loader_walk_on(walk)) {
        if (strstr(walk->path, name) != NULL) {
            return true;
        }
    }
    return false;
}

static void a_walk_misses_no_file_when_an_earlier_one_goes(void **state)
{
    (void)state;
    void *earlier = dlopen("libBrokenLocale.so.1", RTLD_NOW);
    assert_non_null(earlier);
    assert_non_null(dlopen("libresolv.so.2", RTLD_NOW));
    struct loader_walk walk = {0};
    assert_true(comes_to(&walk, "libBrokenLocale"));
    assert_int_equal(dlclose(earlier), 0);
    assert_true(comes_to(&walk, "libresolv"));
    assert_false(loader_walk_on(&walk));
}

static void a_record_that_truncation_has_zeroed_has_no_array(void **state)
{
    (void)state;
    enum {
        WORDS = 32,
        SECONDS_TO_SPIN = 60
    };
    static const struct signature signature;
    uint64_t zeros[WORDS] = {0};
    const struct call call = {
        .signature = &signature, .record = (struct journal_call *)zeros, .filled = WORDS};
    const uint64_t *elements = zeros;
    alarm(SECONDS_TO_SPIN);
    assert_int_equal(call_array(&call, "any", &elements), 0);
    assert_null(elements);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_misses_no_file_when_an_earlier_one_goes),
        cmocka_unit_test(a_record_that_truncation_has_zeroed_has_no_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
