#include "analyze/commands/command.h"
#include "analyze/summary/print.h"

static int run(struct invocation *invocation)
{
    g_autoptr(trace_handle) trace = command_parse_and_open(invocation);
    if (!trace) {
        return invocation->status;
    }
    g_autoptr(GPtrArray) summaries = summaries_make(trace);
    if (summaries->len == 0) {
        command_warn_of_missing(trace);
        return STATUS_UNUSABLE;
    }
    if (invocation->json) {
        summaries_print_json(stdout, summaries, trace);
    } else {
        summaries_print_text(&(struct summary_printer){.out = stdout, .everything = invocation->all},
                             summaries, trace);
    }
    for (guint i = 0; i < summaries->len; i++) {
        if (((const struct summary *)summaries->pdata[i])->call_count > 0) {
            return STATUS_CLEAN;
        }
    }
    return STATUS_UNKNOWN;
}

const struct command summary_command = {
    .name = "summary",
    .summary = "Tell which ranks used which GPUs, and what they moved",
    .help =
        "Usage: p2ptrace summary [OPTION]... [TRACE]\n"
        "Prints the ranks' nodes and GPUs, the peer matrix, bytes and time by kind of buffer, the busiest\n"
        "sites, and each thread's device and allocations.\n"
        "\n" ALL_HELP JSON_HELP LAUNCH_HELP "\n"
        "It judges nothing: it exits with 0, or with 3 if there are no calls.\n"
        "\n"
        "Examples:\n"
        "  p2ptrace summary\n"
        "  p2ptrace summary --json run.db | jq -c '.ranks[] | [.rank, .host, .gpus[].gpu]'\n",
    .short_options = ":ha",
    .options = (const struct option[]){ALL_OPTION, JSON_OPTION, LAUNCH_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
