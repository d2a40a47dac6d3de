/* Findings that were made apart, as on several threads, add up to what one report would have held. */
#include "analyze/model/trail.h"
#include "analyze/output/check_text.h"
#include "analyze/rules/rule.h"
#include "analyze/rules/suppressions.h"

#include "tests/unit/analyze_test.h"

#include <inttypes.h>

struct flag {
    int rank;
    const char *cause;
    int line;
    enum severity severity;
    const char *subject;
};

static const struct policy everything = {.fail_on = SEVERITY_WARNING};

static void raise_flag(struct report *report, const struct flag *flag, guint index)
{
    const struct inquiry inquiry = {.rule = &hang_rule, .report = report};
    const struct quote call = {
        .cause = flag->cause, .rank = flag->rank, .place.frame = {.file = "a.c", .line = flag->line}};
    struct finding *finding = inquiry_flag(&inquiry, &call, flag->severity, flag->subject);
    if (finding) {
        finding_say(finding, "said %u", index);
        finding_quote(finding, NULL, "cited %u", index);
        finding_advise(finding, "advised %u", index);
    }
}

static char *describe(struct report *report)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < report->findings->len; i++) {
        const struct finding *finding = report->findings->pdata[i];
        g_autofree char *who = finding_describe_who(finding);
        assert_int_equal(finding->evidence->len, 1);
        g_string_append_printf(text, "%s at %d: %" PRId64 " %s, %s, %s, %s", who,
                               finding->entry.place.frame.line, finding->entry.count,
                               severity_name(finding->severity), finding->entry.message,
                               ((const struct evidence *)finding->evidence->pdata[0])->text, finding->advice);
        for (guint j = 0; j < finding->others->len; j++) {
            g_string_append_printf(text, " +%s", (const char *)finding->others->pdata[j]);
        }
        g_string_append_c(text, '\n');
    }
    report_free(report);
    return g_string_free(text, FALSE);
}

/* In one report, and in one for each rank. */
static void assert_found(const struct flag *flags, guint count, const char *expected)
{
    struct report *direct = report_new(&everything);
    struct report *folded = report_new(&everything);
    for (guint i = 0; i < count;) {
        struct report *part = report_new(&everything);
        for (int rank = flags[i].rank; i < count && flags[i].rank == rank; i++) {
            raise_flag(direct, &flags[i], i);
            raise_flag(part, &flags[i], i);
        }
        report_absorb(folded, part);
        report_free(part);
    }
    g_autofree char *of_direct = describe(direct);
    g_autofree char *of_folded = describe(folded);
    assert_string_equal(of_direct, expected);
    assert_string_equal(of_folded, expected);
}

TEST(the_first_of_the_gravest_gives_the_words)
{
    const struct flag flags[] = {{0, "a", 1, SEVERITY_NOTE, "x"},  {1, "b", 2, SEVERITY_NOTE, NULL},
                                 {1, "a", 1, SEVERITY_NOTE, "z"},  {1, "a", 1, SEVERITY_ERROR, "y"},
                                 {2, "a", 1, SEVERITY_ERROR, "x"}, {2, "b", 2, SEVERITY_NOTE, NULL}};
    assert_found(flags, G_N_ELEMENTS(flags),
                 "ranks 0-2 at 1: 4 error, said 3, cited 3, advised 3 +z +y\n"
                 "ranks 1-2 at 2: 2 note, said 1, cited 1, advised 1\n");
}

TEST(ranks_at_different_lines_are_not_all_put_at_one)
{
    const struct flag flags[] = {{0, "a", 1, SEVERITY_NOTE, NULL},
                                 {0, "b", 3, SEVERITY_NOTE, NULL},
                                 {0, "b", 4, SEVERITY_NOTE, NULL},
                                 {1, "a", 2, SEVERITY_ERROR, NULL}};
    assert_found(flags, G_N_ELEMENTS(flags),
                 "ranks 0-1, with rank 1 at 2: 2 error, said 3, cited 3, advised 3\n"
                 "rank 0 at 3: 2 note, said 1, cited 1, advised 1\n");
}

TEST(ranks_that_all_pass_one_line_are_put_at_it)
{
    const struct flag flags[] = {{0, "a", 1, SEVERITY_NOTE, NULL},
                                 {0, "a", 2, SEVERITY_NOTE, NULL},
                                 {1, "a", 3, SEVERITY_NOTE, NULL},
                                 {1, "a", 2, SEVERITY_ERROR, NULL}};
    assert_found(flags, G_N_ELEMENTS(flags), "ranks 0-1 at 2: 4 error, said 3, cited 3, advised 3\n");
}

enum {
    THREADS = 4,
    TRAILS = 50000,
};

/* Every other call comes through "legacy". */
static void *flag_many_trails(void *report)
{
    g_autoptr(GPtrArray) trails = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < TRAILS; i++) {
        const struct trail_step step = {.function = i % 2 ? "legacy" : "modern"};
        g_ptr_array_add(trails, g_bytes_new(&step, sizeof step));
        inquiry_flag(&(struct inquiry){.rule = &hang_rule, .report = report},
                     &(struct quote){.cause = "a", .trail = trails->pdata[i]}, SEVERITY_NOTE, NULL);
    }
    return g_steal_pointer(&trails);
}

TEST(reports_on_several_threads_share_the_suppressions)
{
    g_autoptr(GPtrArray) suppressions = suppressions_new();
    const struct suppression legacy = {.function = g_strdup("legacy")};
    g_ptr_array_add(suppressions, g_memdup2(&legacy, sizeof legacy));
    const struct policy policy = {.suppressions = suppressions};
    struct report *reports[THREADS];
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        reports[i] = report_new(&policy);
        threads[i] = g_thread_new(NULL, flag_many_trails, reports[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        g_ptr_array_unref(g_thread_join(threads[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        report_apply_policy(reports[i]);
        assert_int_equal(reports[i]->suppressed_count, 1);
        assert_int_equal(reports[i]->findings->len, 1);
        assert_int_equal(((const struct finding *)reports[i]->findings->pdata[0])->entry.count, TRAILS / 2);
        report_free(reports[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_of_the_gravest_gives_the_words),
        cmocka_unit_test(ranks_at_different_lines_are_not_all_put_at_one),
        cmocka_unit_test(ranks_that_all_pass_one_line_are_put_at_it),
        cmocka_unit_test(reports_on_several_threads_share_the_suppressions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
