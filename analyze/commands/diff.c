#include "analyze/diff/diff.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/output/diff_json.h"
#include "analyze/output/diff_text.h"

enum {
    OPTION_RANKS = OPTION_FIRST_OWN,
    OPTION_LAUNCHES,
};

struct settings {
    struct diff_options options;
    int launches[SIDES];
};

static bool parse_pair(const char *text, int least, int pair[SIDES])
{
    g_auto(GStrv) parts = g_strsplit(text, ",", SIDES);
    return g_strv_length(parts) == SIDES && parse_count(parts[SIDE_A], least, &pair[SIDE_A]) &&
           parse_count(parts[SIDE_B], least, &pair[SIDE_B]);
}

static const char *take_option(int option, const char *value, void *data)
{
    struct settings *settings = data;
    settings->options.across_ranks |= option == OPTION_RANKS;
    if (option == OPTION_RANKS && !parse_pair(value, 0, settings->options.ranks)) {
        return "two ranks, such as 0,3";
    }
    if (option == OPTION_LAUNCHES && !parse_pair(value, 1, settings->launches)) {
        return "two numbers from 1, such as 1,2";
    }
    return NULL;
}

static bool has_rank(const struct trace *trace, int rank)
{
    for (guint i = 0; i < trace->processes->len; i++) {
        if (g_array_index(trace->processes, struct process, i).rank == rank) {
            return true;
        }
    }
    print_diagnostic("%s has no trace of rank %d", trace->path, rank);
    return false;
}

static struct trace *open_side(struct invocation invocation, const struct settings *settings, enum side side)
{
    struct trace *trace = command_open_one_of_two(invocation, side == SIDE_B, settings->launches[side]);
    if (trace && settings->options.across_ranks && !has_rank(trace, settings->options.ranks[side])) {
        g_clear_pointer(&trace, trace_close);
    }
    return trace;
}

static int report(const struct diff *diff, bool json)
{
    if (ranks_range_count(&diff->compared) == 0) {
        command_warn_of_missing(diff->traces[SIDE_A]);
        command_warn_of_missing(diff->traces[SIDE_B]);
        print_diagnostic(
            "no rank can be read in both traces; --ranks X,Y compares two that differ in number");
        return STATUS_UNUSABLE;
    }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (diff->recorded_calls[side] == 0) {
            print_diagnostic("%s has no calls to compare", diff->traces[side]->path);
            return STATUS_UNKNOWN;
        }
    }
    (json ? diff_print_json : diff_print_text)(stdout, diff);
    return diff->differences ? STATUS_FINDINGS : STATUS_CLEAN;
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.launches = {NEWEST_LAUNCH, NEWEST_LAUNCH}};
    if (!command_parse(invocation, take_option, &settings)) {
        return invocation->status;
    }
    if (invocation->argc < SIDES && !settings.options.across_ranks &&
        settings.launches[SIDE_A] == NEWEST_LAUNCH) {
        return command_misused(invocation, "two traces are needed, or --ranks X,Y");
    }
    g_autoptr(trace_handle) a = open_side(*invocation, &settings, SIDE_A);
    g_autoptr(trace_handle) b = a ? open_side(*invocation, &settings, SIDE_B) : NULL;
    if (!b) {
        return STATUS_UNUSABLE;
    }
    settings.options.everything = invocation->all;
    struct diff *diff = diff_traces(a, b, settings.options);
    int status = report(diff, invocation->json);
    diff_free(diff);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show two runs side by side",
    .help =
        "Usage: p2ptrace diff [OPTION]... A B\n"
        "   or: p2ptrace diff [OPTION]... --ranks X,Y [TRACE]\n"
        "Shows what differs in the set-up of two runs, where their calls part, and the calls around that.\n"
        "\n"
        "      --ranks X,Y     compare rank X with rank Y, leaving out their peers and devices\n" ALL_HELP
            JSON_HELP
        "      --launch M,N    where a launcher's id recurred: the Mth launch and the Nth, not the newest\n"
        "\n"
        "Exits with 0 if the calls agree, 1 if they differ, 2 for trouble, and 3 if a trace has no calls.\n"
        "COLUMNS sets the width, and NO_COLOR turns the colours off.\n"
        "\n"
        "Examples:\n"
        "  p2ptrace diff good/ hung/\n"
        "  p2ptrace diff --ranks 0,3\n"
        "  p2ptrace diff --json c.db fortran.db | jq .first_divergence\n",
    .short_options = ":ha",
    .options = (const struct option[]){{"ranks", required_argument, NULL, OPTION_RANKS},
                                       ALL_OPTION,
                                       JSON_OPTION,
                                       {"launch", required_argument, NULL, OPTION_LAUNCHES},
                                       HELP_OPTION,
                                       {0}},
    .most_operands = 2,
    .run = run,
};
