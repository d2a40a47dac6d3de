#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/output/hang_report.h"

static int run(struct invocation *invocation)
{
    g_autoptr(trace_handle) trace = command_parse_and_open(invocation);
    if (!trace) {
        return invocation->status;
    }
    struct hang hang;
    hang_of_trace(&hang, trace);
    command_warn_of_missing(trace);
    int status = hang.verdict == HANG_NONE      ? STATUS_CLEAN
                 : hang.verdict == HANG_UNKNOWN ? STATUS_UNKNOWN
                                                : STATUS_FINDINGS;
    if (hang.parties->len == 0) {
        status = STATUS_UNUSABLE;
    } else if (invocation->json) {
        hang_print_json(stdout, &hang, trace);
    } else {
        print_line(stdout, "Trace: %s", trace->path);
        hang_print_text(stdout, &hang, invocation->all);
    }
    hang_clear(&hang);
    return status;
}

const struct command hang_command = {
    .name = "hang",
    .summary = "Tell who waits for whom, in a dead or a running job",
    .help =
        "Usage: p2ptrace hang [OPTION]... [TRACE]\n"
        "Names the ranks to look at, marked with *, and their lines. The job may still be running.\n"
        "\n"
        "  -a, --all           print every group of ranks, with its whole stacks\n" JSON_HELP LAUNCH_HELP "\n"
        "The verdict is deadlock, missing-rank, rank-died, all-arrived or gpu-stuck (exit code 1),\n"
        "no-hang (0) or unknown (3). 'p2ptrace explain hang' says what each means.\n"
        "\n"
        "Examples:\n"
        "  p2ptrace hang\n"
        "  p2ptrace hang --json /scratch/traces | jq .culprits\n",
    .short_options = ":ha",
    .options = (const struct option[]){ALL_OPTION, JSON_OPTION, LAUNCH_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
