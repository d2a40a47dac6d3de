#include "analyze/base/duration.h"
#include "analyze/base/text.h"
#include "analyze/commands/output_file.h"
#include "analyze/commands/selecting.h"
#include "analyze/export/timeline.h"

#include <inttypes.h>

enum {
    MANY_CALLS = 1000000
};

struct export
{
    const char *output;
    struct call_selection *selection;
    struct trace *trace;
    struct timeline_totals totals;
    int status;
};

static const char *take_option(int option, const char *value, void *data)
{
    struct export *export = data;
    if (option != 'o') {
        return selecting_take_option(export->selection, option, value);
    }
    export->output = value;
    return *value ? NULL : "a file name";
}

static bool print_timeline(FILE *out, void *data)
{
    struct export *export = data;
    export->totals = timeline_print(out, export->trace, export->selection);
    /* After a failed write, nothing more was read. */
    export->status = ferror(out) ? STATUS_CLEAN
                                 : selecting_conclude(export->trace, export->totals.calls_read > 0,
                                                      export->totals.any_process_read);
    return export->status == STATUS_CLEAN;
}

static void print_caveats(const struct timeline_totals *totals)
{
    int64_t unmatched = totals->sends - totals->arrows - totals->backward_arrows;
    if (totals->calls == 0) {
        print_diagnostic("the filters match none of the %" PRId64 " calls", totals->calls_read);
    } else if (totals->calls > MANY_CALLS) {
        print_diagnostic("%" PRId64
                         " calls may be too many for a browser; choose fewer with --rank, --depth or --since",
                         totals->calls);
    }
    if (unmatched > 0) {
        print_diagnostic("no arrow for %" PRId64 " of %" PRId64
                         " send%s: the receive is unfinished, filtered out or not known for certain",
                         unmatched, totals->sends, plural(totals->sends));
    }
    if (totals->backward_arrows > 0) {
        print_diagnostic(
            "no arrow for %" PRId64 " of %" PRId64
            " send%s: the ranks' clocks drift apart; try a shorter period, with --since and --until",
            totals->backward_arrows, totals->sends, plural(totals->sends));
    }
    if (totals->longest_delay_ns > 0) {
        g_autofree char *delay = duration_describe(totals->longest_delay_ns);
        print_diagnostic("the ranks' clocks disagree: some are drawn up to %s later, so that no message "
                         "arrives before it is sent",
                         delay);
    }
}

static int run(struct invocation *invocation)
{
    g_auto(selection_handle) selection = selection_of_all();
    struct export export = {.selection = &selection};
    if (!command_parse(invocation, take_option, &export)) {
        return invocation->status;
    }
    if (!export.output) {
        return command_misused(invocation, "export needs -o FILE.json");
    }
    g_autoptr(trace_handle) trace = selecting_open_trace(invocation, &selection);
    export.trace = trace;
    if (!trace || !output_print(export.output, print_timeline, &export)) {
        return export.status == STATUS_CLEAN ? STATUS_UNUSABLE : export.status;
    }
    print_caveats(&export.totals);
    return STATUS_CLEAN;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a timeline for Perfetto, with arrows for messages",
    .help = "Usage: p2ptrace export [OPTION]... [TRACE] -o FILE.json\n"
            "Writes the calls as a timeline to open at ui.perfetto.dev, with an arrow from each send to\n"
            "the call that received it. It never replaces a trace.\n"
            "\n"
            "  -o, --output FILE   the file to write; - is standard output\n" SELECTION_HELP LAUNCH_HELP
            "\n" SELECTION_TIME_HELP "\n"
            "Examples:\n"
            "  p2ptrace export -o run.json\n"
            "  p2ptrace export --rank 0-7 --depth 0 --since 90s --until 91s -o step.json\n"
            "  p2ptrace export -o - | gzip > run.json.gz\n",
    .short_options = ":ho:" SELECTION_LETTERS,
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'}, SELECTION_OPTIONS, LAUNCH_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
