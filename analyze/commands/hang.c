#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/output/hang_report.h"

enum {
    OPTION_JSON = OPTION_FIRST_OWN
};

struct settings {
    bool json;
    bool everything;
};

static const char *take_option(int option, const char *value __attribute__((unused)), void *data)
{
    struct settings *settings = data;
    settings->json |= option == OPTION_JSON;
    settings->everything |= option == 'a';
    return NULL;
}

static int run(struct invocation *invocation)
{
    struct settings settings = {0};
    if (!command_parse(invocation, take_option, &settings)) {
        return invocation->status;
    }
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    if (!trace) {
        return STATUS_UNUSABLE;
    }
    struct hang hang;
    hang_of_trace(&hang, trace);
    command_warn_of_missing(trace);
    int status = hang.verdict == HANG_NONE      ? STATUS_CLEAN
                 : hang.verdict == HANG_UNKNOWN ? STATUS_UNKNOWN
                                                : STATUS_FINDINGS;
    if (hang.parties->len == 0) {
        status = STATUS_UNUSABLE;
    } else if (settings.json) {
        hang_print_json(stdout, &hang, trace);
    } else {
        print_line(stdout, "Trace: %s", trace->path);
        hang_print_text(stdout, &hang, settings.everything);
    }
    hang_clear(&hang);
    return status;
}

const struct command hang_command = {
    .name = "hang",
    .summary = "Tell who waits for whom, in a dead or a running job",
    .help = "Usage: p2ptrace hang [OPTION]... [TRACE]\n"
            "Names the ranks to look at, marked with *, and their lines. The job may still be running.\n"
            "\n"
            "  -a, --all           print every group of ranks, with its whole stacks\n"
            "      --json          print one JSON object\n" LAUNCH_HELP "\n"
            "The verdict is deadlock, missing-rank, rank-died, all-arrived or gpu-stuck (exit code 1),\n"
            "no-hang (0) or unknown (3). 'p2ptrace explain hang' says what each means.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace hang\n"
            "  p2ptrace hang --json /scratch/traces | jq .culprits\n",
    .short_options = ":ha",
    .options = (const struct option[]){{"all", no_argument, NULL, 'a'},
                                       {"json", no_argument, NULL, OPTION_JSON},
                                       LAUNCH_OPTION,
                                       HELP_OPTION,
                                       {0}},
    .most_operands = 1,
    .run = run,
};
