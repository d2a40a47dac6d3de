#include "analyze/commands/policy_options.h"

#include "analyze/base/nearest.h"
#include "analyze/base/text.h"
#include "analyze/rules/rule_set.h"
#include "analyze/rules/suppressions.h"

struct policy_options policy_options_new(void)
{
    return (struct policy_options){.policy = {rule_set_new(), suppressions_new(), SEVERITY_WARNING},
                                   .ignored = rule_set_new()};
}

void policy_options_clear(struct policy_options *options)
{
    g_clear_error(&options->unreadable);
    g_clear_error(&options->misuse);
    g_hash_table_unref(options->ignored);
    g_ptr_array_unref(options->policy.suppressions);
    g_hash_table_unref(options->policy.rules);
}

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

const char *policy_options_take(int option, const char *value, void *data)
{
    struct policy_options *options = data;
    if (options->misuse || options->unreadable) {
        return NULL;
    }
    if (option == OPTION_RULE || option == OPTION_IGNORE) {
        rule_set_add(option == OPTION_RULE ? options->policy.rules : options->ignored, value,
                     &options->misuse);
    } else if (option == OPTION_FAIL_ON) {
        take_severity(value, &options->policy.fail_on, &options->misuse);
    } else if (option == OPTION_SUPPRESSIONS) {
        suppressions_read(options->policy.suppressions, value, &options->unreadable);
    }
    return NULL;
}

static gboolean is_in_set(void *rule, void *value __attribute__((unused)), void *set)
{
    return g_hash_table_contains(set, rule);
}

/* Returns whether any rule is left. */
static bool settle_rules(const struct policy_options *options)
{
    GHashTable *rules = options->policy.rules;
    if (g_hash_table_size(rules) == 0) {
        rule_set_add(rules, "*", NULL);
    }
    g_hash_table_foreach_remove(rules, is_in_set, options->ignored);
    return g_hash_table_size(rules) > 0;
}

bool policy_options_settle(const struct policy_options *options, const struct invocation *invocation)
{
    if (options->unreadable) {
        print_diagnostic("%s", options->unreadable->message);
        return false;
    }
    if (options->misuse || !settle_rules(options)) {
        command_misused(invocation, "%s",
                        options->misuse ? options->misuse->message : "--ignore leaves no rule to apply");
        return false;
    }
    return true;
}

enum exit_status status_of_report(const struct report *report)
{
    static const enum exit_status statuses[] = {[VERDICT_CLEAN] = STATUS_CLEAN,
                                                [VERDICT_FINDINGS] = STATUS_FINDINGS,
                                                [VERDICT_UNKNOWN] = STATUS_UNKNOWN};
    return report->process_count == 0 ? STATUS_UNUSABLE : statuses[report_verdict(report)];
}
