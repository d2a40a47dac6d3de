#include "analyze/trace/process.h"
#include "analyze/trace/recurrence.h"

#include "tests/unit/analyze_test.h"

#include <inttypes.h>

static struct process process(const char *job, int rank, int64_t pid, int64_t start, int64_t end)
{
    return (struct process){.job = g_intern_string(job),
                            .host = "node",
                            .rank = rank,
                            .pid = pid,
                            .start_ns = start,
                            .last_ns = end};
}

/* The expected text is the number of launches, then the pids that are kept. */
static void assert_selected(const struct process *all, guint count, int wanted, const char *expected)
{
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof *all);
    g_array_append_vals(processes, all, count);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d:", recurrence_select(processes, wanted));
    for (guint i = 0; i < processes->len; i++) {
        const struct process *kept = &g_array_index(processes, struct process, i);
        g_string_append_printf(text, " %" PRId64 "%s", kept->pid, kept->replaced ? " exec" : "");
    }
    assert_string_equal(text->str, expected);
}

TEST(a_larger_second_launch_keeps_its_new_ranks)
{
    const struct process all[] = {process("j", 0, 10, 1, 5), process("j", 1, 21, 7, 9),
                                  process("j", 0, 20, 8, 9)};
    assert_selected(all, G_N_ELEMENTS(all), NEWEST_LAUNCH, "2: 20 21");
    assert_selected(all, G_N_ELEMENTS(all), 1, "2: 10");
}

TEST(an_exec_a_child_and_a_contemporary_belong_to_the_launch)
{
    struct process all[] = {process("j", 0, 10, 1, 2), process("j", 0, 10, 3, 4), process("j", 0, 11, 5, 8),
                            process("j", 0, 12, 6, 7)};
    all[2].parent_pid = 10;
    assert_selected(all, G_N_ELEMENTS(all), NEWEST_LAUNCH, "1: 10 exec 10 11 12");
}

TEST(ranks_with_one_pid_in_containers_of_their_own_are_no_exec)
{
    struct process all[] = {process("j", 0, 1, 1, 8), process("j", 1, 1, 2, 9)};
    all[0].pid_namespace = 100;
    all[1].pid_namespace = 101;
    assert_selected(all, G_N_ELEMENTS(all), NEWEST_LAUNCH, "1: 1 1");
}

TEST(an_exec_is_found_among_ranks_with_one_pid_and_no_known_namespace)
{
    struct process all[] = {process("j", 0, 1, 1, 2), process("j", 1, 1, 3, 4), process("j", 0, 1, 5, 9),
                            process("j", 1, 1, 6, 9)};
    all[1].launcher_rank = all[3].launcher_rank = 1;
    assert_selected(all, G_N_ELEMENTS(all), NEWEST_LAUNCH, "1: 1 exec 1 1 exec 1");
}

TEST(other_jobs_and_programs_without_a_launcher_are_all_kept)
{
    const struct process all[] = {process("z", 0, 10, 1, 2), process("a", 0, 11, 3, 4),
                                  process(NULL, 0, 12, 5, 6), process(NULL, 0, 13, 7, 8)};
    assert_selected(all, G_N_ELEMENTS(all), NEWEST_LAUNCH, "1: 10 11 12 13");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_larger_second_launch_keeps_its_new_ranks),
        cmocka_unit_test(an_exec_a_child_and_a_contemporary_belong_to_the_launch),
        cmocka_unit_test(ranks_with_one_pid_in_containers_of_their_own_are_no_exec),
        cmocka_unit_test(an_exec_is_found_among_ranks_with_one_pid_and_no_known_namespace),
        cmocka_unit_test(other_jobs_and_programs_without_a_launcher_are_all_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
