#include "analyze/rules/check.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/commands/policy_options.h"
#include "analyze/output/check_json.h"
#include "analyze/output/check_text.h"

static int check(const struct invocation *invocation, const struct policy *policy)
{
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    if (!trace) {
        return STATUS_UNUSABLE;
    }
    struct report *report = check_trace_under(trace, policy);
    int status = status_of_report(report);
    if (report->process_count == 0) {
        command_warn_of_missing(trace);
        status = STATUS_UNUSABLE;
    } else if (invocation->json) {
        report_print_json(stdout, report, trace->path);
    } else {
        print_line(stdout, "Trace: %s", trace->path);
        report_print_text(stdout, report, invocation->all);
    }
    report_free(report);
    return status;
}

static int run(struct invocation *invocation)
{
    g_auto(policy_options_handle) options = policy_options_new();
    if (!command_parse(invocation, policy_options_take, &options)) {
        return invocation->status;
    }
    return policy_options_settle(&options, invocation) ? check(invocation, &options.policy) : STATUS_UNUSABLE;
}

const struct command check_command = {
    .name = "check",
    .summary = "Tell what went wrong in a trace",
    .help = "Usage: p2ptrace check [OPTION]... [TRACE]\n"
            "Applies every rule, and says what is wrong, where, on what evidence, and what to try.\n"
            "\n" ALL_HELP JSON_HELP POLICY_HELP LAUNCH_HELP "\n"
            "--rule, --ignore and --suppressions can be repeated.\n"
            "Exits with 1 for a finding as grave as --fail-on, and otherwise with 3 if a process did not\n"
            "finish, a rank's trace is missing, or there are no calls.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace check\n"
            "  p2ptrace check --ignore 'peer-*' --fail-on error --suppressions known.txt\n"
            "  p2ptrace check --json run.db | jq '.findings[].rule'\n",
    .short_options = ":ha",
    .options =
        (const struct option[]){ALL_OPTION, JSON_OPTION, POLICY_OPTIONS, LAUNCH_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
