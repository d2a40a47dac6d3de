/* The options that choose which findings to report, and the exit status that those give. */
#ifndef P2PTRACE_ANALYZE_POLICY_OPTIONS_H
#define P2PTRACE_ANALYZE_POLICY_OPTIONS_H

#include "analyze/commands/command.h"
#include "analyze/rules/report.h"

enum {
    OPTION_RULE = OPTION_FIRST_OWN,
    OPTION_IGNORE,
    OPTION_FAIL_ON,
    OPTION_SUPPRESSIONS,
    OPTION_FIRST_AFTER_POLICY
};

/* clang-format off */
#define POLICY_OPTIONS \
    {"rule", required_argument, NULL, OPTION_RULE}, \
    {"ignore", required_argument, NULL, OPTION_IGNORE}, \
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON}, \
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS}
#define POLICY_HELP \
    "      --rule RULES    report only these: names or globs, with commas; 'p2ptrace explain' lists them\n" \
    "      --ignore RULES  report all but these\n" \
    "      --fail-on LEVEL the least severity that exits with 1: note, warning (the default) or error\n" \
    "      --suppressions FILE\n" \
    "                      hide the findings that match a line of FILE. A line holds any of rule=RULES,\n" \
    "                      function=GLOB and path=GLOB; the last two may match any frame of the stack\n"
/* clang-format on */

struct policy_options {
    struct policy policy;
    GHashTable *ignored;
    GError *misuse;     /* the first */
    GError *unreadable; /* the first file of suppressions that is */
};

struct policy_options policy_options_new(void);
void policy_options_clear(struct policy_options *options);

typedef struct policy_options policy_options_handle;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(policy_options_handle, policy_options_clear);

/* An option_handler whose settings are a struct policy_options. It passes over other options. */
const char *policy_options_take(int option, const char *value, void *data);

/* After parsing. Returns false, having said why, if they cannot be used. */
bool policy_options_settle(const struct policy_options *options, const struct invocation *invocation);

enum exit_status status_of_report(const struct report *report);

#endif
