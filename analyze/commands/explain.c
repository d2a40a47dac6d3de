#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/rules/rule.h"

static void print_manual(const struct rule *rule)
{
    printf("## %s\n\n%s.\n\n%s", rule->name, rule->summary, rule->explanation);
}

static void print_all_manuals(void)
{
    puts("# Rules\n"
         "\n"
         "What `p2ptrace check` looks for, in order of precedence. An error is proved by the trace, a\n"
         "warning is likely, and a note is worth knowing. One cause gives one finding, whatever the\n"
         "number of ranks or repeats. This page is the output of `p2ptrace explain --all`.");
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        putchar('\n');
        print_manual(*rule);
    }
}

static int run(struct invocation *invocation)
{
    if (!command_parse(invocation, NULL, NULL)) {
        return invocation->status;
    }
    const char *name = invocation->argv[0];
    if (invocation->all && name) {
        return command_misused(invocation, "give either --all or a rule");
    }
    if (invocation->all) {
        print_all_manuals();
        return STATUS_CLEAN;
    }
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        if (!name) {
            printf("%-28s %s\n", (*rule)->name, (*rule)->summary);
        } else if (g_str_equal(name, (*rule)->name)) {
            print_manual(*rule);
            return STATUS_CLEAN;
        }
    }
    if (name) {
        print_diagnostic("there is no rule '%s'; 'p2ptrace explain' lists them", name);
        return STATUS_UNUSABLE;
    }
    return STATUS_CLEAN;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "List the rules, or print one's manual",
    .help = "Usage: p2ptrace explain [RULE]\n"
            "Says when a rule fires, when it stays quiet, and what to do. Without RULE, lists the rules.\n"
            "\n"
            "  -a, --all           print every rule's manual\n"
            "\n"
            "Examples:\n"
            "  p2ptrace explain\n"
            "  p2ptrace explain peer-enable-contradiction\n",
    .short_options = ":ha",
    .options = (const struct option[]){ALL_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
