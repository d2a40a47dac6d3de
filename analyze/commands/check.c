#include "analyze/rules/check.h"
#include "analyze/base/nearest.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/output/report_json.h"
#include "analyze/output/report_text.h"
#include "analyze/rules/rule_set.h"
#include "analyze/rules/suppressions.h"

enum {
    OPTION_JSON = OPTION_FIRST_OWN,
    OPTION_RULE,
    OPTION_IGNORE,
    OPTION_FAIL_ON,
    OPTION_SUPPRESSIONS,
};

struct settings {
    bool json;
    bool everything;
    struct policy policy;
    GHashTable *ignored;
    GError *misuse;     /* the first */
    GError *unreadable; /* the first file of suppressions that is */
};

static void take_severity(const char *text, enum severity *severity, GError **error)
{
    const char *names[SEVERITY_ERROR + 2] = {NULL};
    for (enum severity each = SEVERITY_NOTE; each <= SEVERITY_ERROR; each++) {
        names[each] = severity_name(each);
        if (g_ascii_strcasecmp(text, names[each]) == 0) {
            *severity = each;
            return;
        }
    }
    set_error(error, "--fail-on needs note, warning or error, not '%s' (the nearest is '%s')", text,
              nearest_name(text, names));
}

static const char *take_option(int option, const char *value, void *data)
{
    struct settings *settings = data;
    settings->json |= option == OPTION_JSON;
    settings->everything |= option == 'a';
    if (settings->misuse || settings->unreadable) {
        return NULL;
    }
    if (option == OPTION_RULE || option == OPTION_IGNORE) {
        rule_set_add(option == OPTION_RULE ? settings->policy.rules : settings->ignored, value,
                     &settings->misuse);
    } else if (option == OPTION_FAIL_ON) {
        take_severity(value, &settings->policy.fail_on, &settings->misuse);
    } else if (option == OPTION_SUPPRESSIONS) {
        suppressions_read(settings->policy.suppressions, value, &settings->unreadable);
    }
    return NULL;
}

static gboolean is_in_set(void *rule, void *value __attribute__((unused)), void *set)
{
    return g_hash_table_contains(set, rule);
}

/* Returns whether any rule is left. */
static bool settle_rules(const struct settings *settings)
{
    GHashTable *rules = settings->policy.rules;
    if (g_hash_table_size(rules) == 0) {
        rule_set_add(rules, "*", NULL);
    }
    g_hash_table_foreach_remove(rules, is_in_set, settings->ignored);
    return g_hash_table_size(rules) > 0;
}

static int check(const struct invocation *invocation, const struct settings *settings)
{
    static const int statuses[] = {[VERDICT_CLEAN] = STATUS_CLEAN,
                                   [VERDICT_FINDINGS] = STATUS_FINDINGS,
                                   [VERDICT_UNKNOWN] = STATUS_UNKNOWN};
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    if (!trace) {
        return STATUS_UNUSABLE;
    }
    struct report *report = check_trace_under(trace, &settings->policy);
    int status = statuses[report_verdict(report)];
    if (report->process_count == 0) {
        command_warn_of_missing(trace);
        status = STATUS_UNUSABLE;
    } else if (settings->json) {
        report_print_json(stdout, report, trace->path);
    } else {
        print_line(stdout, "Trace: %s", trace->path);
        report_print_text(stdout, report, settings->everything);
    }
    report_free(report);
    return status;
}

static int run(struct invocation *invocation)
{
    g_autoptr(GHashTable) rules = rule_set_new();
    g_autoptr(GHashTable) ignored = rule_set_new();
    g_autoptr(GPtrArray) suppressions = suppressions_new();
    struct settings settings = {.policy = {rules, suppressions, SEVERITY_WARNING}, .ignored = ignored};
    bool parsed = command_parse(invocation, take_option, &settings);
    g_autoptr(GError) misuse = settings.misuse;
    g_autoptr(GError) unreadable = settings.unreadable;
    if (!parsed) {
        return invocation->status;
    }
    if (unreadable) {
        print_diagnostic("%s", unreadable->message);
        return STATUS_UNUSABLE;
    }
    if (misuse || !settle_rules(&settings)) {
        return command_misused(invocation, "%s",
                               misuse ? misuse->message : "--ignore leaves no rule to apply");
    }
    return check(invocation, &settings);
}

const struct command check_command = {
    .name = "check",
    .summary = "Tell what went wrong in a trace",
    .help =
        "Usage: p2ptrace check [OPTION]... [TRACE]\n"
        "Applies every rule, and says what is wrong, where, on what evidence, and what to try.\n"
        "\n"
        "  -a, --all           print everything, not only what fits a screen\n"
        "      --json          print one JSON object\n"
        "      --rule RULES    report only these: names or globs, with commas; 'p2ptrace explain' lists "
        "them\n"
        "      --ignore RULES  report all but these\n"
        "      --fail-on LEVEL the least severity that exits with 1: note, warning (the default) or error\n"
        "      --suppressions FILE\n"
        "                      hide the findings that match a line of FILE. A line holds any of rule=RULES,\n"
        "                      function=GLOB and path=GLOB; the last two may match any frame of the "
        "stack\n" LAUNCH_HELP "\n"
        "--rule, --ignore and --suppressions can be repeated.\n"
        "Exits with 1 for a finding as grave as --fail-on, and otherwise with 3 if a process did not\n"
        "finish, a rank's trace is missing, or there are no calls.\n"
        "\n"
        "Examples:\n"
        "  p2ptrace check\n"
        "  p2ptrace check --ignore 'peer-*' --fail-on error --suppressions known.txt\n"
        "  p2ptrace check --json run.db | jq '.findings[].rule'\n",
    .short_options = ":ha",
    .options = (const struct option[]){{"all", no_argument, NULL, 'a'},
                                       {"json", no_argument, NULL, OPTION_JSON},
                                       {"rule", required_argument, NULL, OPTION_RULE},
                                       {"ignore", required_argument, NULL, OPTION_IGNORE},
                                       {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
                                       {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
                                       LAUNCH_OPTION,
                                       HELP_OPTION,
                                       {0}},
    .most_operands = 1,
    .run = run,
};
