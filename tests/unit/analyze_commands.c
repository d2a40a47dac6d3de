/* Man pages and completion are made from the help texts, so those must agree with what is parsed. */
#include "analyze/commands/command.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const struct command *const commands[] = {
#define COMMAND(id) &id##_command,
#include "analyze/commands/commands.def"
#undef COMMAND
};

static void assert_documented(const struct command *command, const struct option *option)
{
    bool has_letter = option->val < OPTION_LAUNCH;
    g_autofree char *letter = has_letter ? g_strdup_printf("-%c,", option->val) : g_strdup("   ");
    g_autofree char *pattern = g_strdup_printf("^  %s --%s%s", letter, option->name,
                                               option->has_arg ? " [A-Z][^ a-z]*( |$)" : "( [ a-z]|$)");
    if (!g_regex_match_simple(pattern, command->help, G_REGEX_MULTILINE, 0)) {
        fail_msg("the help of %s has no line like '%s'", command->name, pattern);
    }
    if (has_letter) {
        const char *parsed = strchr(command->short_options, option->val);
        assert_true(parsed && (parsed[1] == ':') == (option->has_arg == required_argument));
    }
}

static void test_help_lists_exactly_the_options(void **state __attribute__((unused)))
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        guint count = 0;
        for (const struct option *option = commands[i]->options; option->name; option++) {
            if (option->val != 'h') {
                assert_documented(commands[i], option);
                count++;
            }
        }
        g_auto(GStrv) between = g_regex_split_simple("\n  (?:-.,|   ) --", commands[i]->help, 0, 0);
        assert_int_equal(g_strv_length(between) - 1, count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_help_lists_exactly_the_options)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
