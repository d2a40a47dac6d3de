#include "analyze/base/text.h"
#include "analyze/commands/output_file.h"
#include "analyze/commands/policy_options.h"
#include "analyze/diff/diff.h"
#include "analyze/report/page.h"
#include "analyze/report/sources.h"

enum {
    OPTION_SOURCE_ROOT = OPTION_FIRST_AFTER_POLICY,
    OPTION_LAUNCHES,
};

struct settings {
    struct policy_options *choice;
    const char *output;
    const char *source_root;
    int launches[SIDES];
};

static bool parse_launches(const char *text, int launches[SIDES])
{
    g_auto(GStrv) parts = g_strsplit(text, ",", SIDES);
    return parts[SIDE_A] && parse_count(parts[SIDE_A], 1, &launches[SIDE_A]) &&
           (!parts[SIDE_B] || parse_count(parts[SIDE_B], 1, &launches[SIDE_B]));
}

static const char *take_option(int option, const char *value, void *data)
{
    struct settings *settings = data;
    switch (option) {
    case 'o':
        settings->output = value;
        return *value ? NULL : "a file name";
    case OPTION_SOURCE_ROOT:
        settings->source_root = value;
        return *value ? NULL : "a folder";
    case OPTION_LAUNCHES:
        return parse_launches(value, settings->launches) ? NULL : "a number from 1, or two such as 1,2";
    default:
        return policy_options_take(option, value, settings->choice);
    }
}

/* Null, having said why, if no process can be read. */
static struct dossier *study(struct trace *trace, const struct settings *settings)
{
    guint known_missing = trace->missing->len;
    struct dossier *dossier = dossier_make(trace, &settings->choice->policy);
    if (status_of_report(dossier->report) == STATUS_UNUSABLE) {
        command_warn_of_missing(trace);
        g_clear_pointer(&dossier, dossier_free);
    }
    /* The report has them now, and a diff would list each twice. */
    g_ptr_array_set_size(trace->missing, (int)known_missing);
    return dossier;
}

static int status_of(const struct contents *contents)
{
    bool found = contents->diff && contents->diff->differences;
    bool unknown = false;
    for (enum side side = SIDE_A; side < SIDES && contents->runs[side]; side++) {
        found |= status_of_report(contents->runs[side]->report) == STATUS_FINDINGS;
        unknown |= status_of_report(contents->runs[side]->report) == STATUS_UNKNOWN;
    }
    return found ? STATUS_FINDINGS : unknown ? STATUS_UNKNOWN : STATUS_CLEAN;
}

struct order {
    const struct settings *settings;
    struct trace *traces[SIDES];
    const char *source_root;
    int status;
};

static bool compare(struct contents *contents, struct diff **diff)
{
    const struct dossier *a = contents->runs[SIDE_A];
    const struct dossier *b = contents->runs[SIDE_B];
    if (!b || a->report->call_count == 0 || b->report->call_count == 0) {
        return true;
    }
    contents->diff = *diff = diff_traces(a->trace, b->trace, (struct diff_options){0});
    if (ranks_range_count(&contents->diff->compared) == 0) {
        print_diagnostic("no rank can be read in both traces; report on each by itself");
        return false;
    }
    return true;
}

/* The work is done once the file is open, so that a bad name costs no wait. */
static bool print_report(FILE *out, void *data)
{
    struct order *order = data;
    g_autoptr(dossier_handle) a = study(order->traces[SIDE_A], order->settings);
    g_autoptr(dossier_handle) b =
        a && order->traces[SIDE_B] ? study(order->traces[SIDE_B], order->settings) : NULL;
    struct contents contents = {.runs = {a, b}, .source_root = order->source_root};
    struct diff *diff = NULL;
    bool usable = a && (b || !order->traces[SIDE_B]) && compare(&contents, &diff);
    if (usable) {
        page_print(out, &contents);
        order->status = status_of(&contents);
    }
    g_clear_pointer(&diff, diff_free);
    return usable;
}

static int report(const struct invocation *invocation, const struct settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *root = settings->source_root ? source_root_resolve(settings->source_root, &error) : NULL;
    if (error) {
        print_diagnostic("cannot use %s as the source root: %s", settings->source_root, error->message);
        return STATUS_UNUSABLE;
    }
    bool compares = invocation->argc == SIDES || settings->launches[SIDE_B] != NEWEST_LAUNCH;
    g_autoptr(trace_handle) a = command_open_one_of_two(*invocation, false, settings->launches[SIDE_A]);
    g_autoptr(trace_handle) b =
        a && compares ? command_open_one_of_two(*invocation, true, settings->launches[SIDE_B]) : NULL;
    struct order order = {settings, {a, b}, root, STATUS_UNUSABLE};
    bool opened = compares ? b : a;
    return opened && output_print(settings->output, print_report, &order) ? order.status : STATUS_UNUSABLE;
}

static int run(struct invocation *invocation)
{
    g_auto(policy_options_handle) choice = policy_options_new();
    struct settings settings = {.choice = &choice, .launches = {NEWEST_LAUNCH, NEWEST_LAUNCH}};
    if (!command_parse(invocation, take_option, &settings)) {
        return invocation->status;
    }
    if (!settings.output) {
        return command_misused(invocation, "report needs -o FILE.html");
    }
    return policy_options_settle(&choice, invocation) ? report(invocation, &settings) : STATUS_UNUSABLE;
}

const struct command report_command = {
    .name = "report",
    .summary = "Write one HTML page to attach to a ticket",
    .help = "Usage: p2ptrace report [OPTION]... [TRACE [OTHER]] -o FILE.html\n"
            "Writes what check, hang and summary say as one page that works offline, with stacks, the calls\n"
            "before each finding and the wait-for graph. Of two traces it tells both, and their diff.\n"
            "\n"
            "  -o, --output FILE   the page to write; - is the standard output\n"
            "      --source-root FOLDER\n"
            "                      quote source lines, from files under FOLDER and no others\n" POLICY_HELP
            "      --launch M[,N]  where a launcher's id recurred: the Mth launch, not the newest; N is "
            "OTHER's,\n"
            "                      or else a second launch of TRACE to compare it with\n"
            "\n"
            "Exits as check does, and with 1 also if two traces differ. Only with 2 is no page written.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace report -o report.html\n"
            "  p2ptrace report --source-root ~/src/app run.db -o ticket.html\n"
            "  p2ptrace report good/ hung/ -o both.html\n",
    .short_options = ":ho:",
    .options = (const struct option[]){{"output", required_argument, NULL, 'o'},
                                       {"source-root", required_argument, NULL, OPTION_SOURCE_ROOT},
                                       POLICY_OPTIONS,
                                       {"launch", required_argument, NULL, OPTION_LAUNCHES},
                                       HELP_OPTION,
                                       {0}},
    .most_operands = 2,
    .run = run,
};
