/* Finds what the user does not want in a report, and removes it. */
#include "analyze/rules/report.h"
#include "analyze/rules/suppressions.h"

/* Remembered, since a loop brings the same trail over and over. */
static const GPtrArray *suppressions_of_trail(const struct report *report, GBytes *trail)
{
    GPtrArray *matches = g_hash_table_lookup(report->by_trail, trail);
    if (matches) {
        return matches;
    }
    matches = g_ptr_array_new();
    g_hash_table_insert(report->by_trail, trail, matches);
    const GPtrArray *all = report->policy->suppressions;
    for (guint i = 0; all && i < all->len; i++) {
        if (suppression_matches_trail(all->pdata[i], trail)) {
            g_ptr_array_add(matches, all->pdata[i]);
        }
    }
    return matches;
}

GPtrArray *report_match_suppressions(const struct report *report, const char *rule, GBytes *trail)
{
    const GPtrArray *suppressions = suppressions_of_trail(report, trail);
    GPtrArray *matches = g_ptr_array_new();
    for (guint i = 0; i < suppressions->len; i++) {
        if (suppression_matches_rule(suppressions->pdata[i], rule)) {
            g_ptr_array_add(matches, suppressions->pdata[i]);
        }
    }
    return matches;
}

static bool wants_rule(const struct policy *policy, const char *rule)
{
    return !policy->rules || g_hash_table_contains(policy->rules, rule);
}

static void mark_used(void *suppression, void *value __attribute__((unused)),
                      void *data __attribute__((unused)))
{
    ((struct suppression *)suppression)->used = true;
}

static void remove_unwanted_findings(struct report *report)
{
    for (guint i = report->findings->len; i-- > 0;) {
        const struct finding *finding = report->findings->pdata[i];
        bool ignored = !wants_rule(report->policy, finding->rule);
        if (finding->suppressions) {
            g_hash_table_foreach(finding->suppressions, mark_used, NULL);
        }
        if (ignored || finding->suppressions) {
            (*(ignored ? &report->ignored_count : &report->suppressed_count))++;
            g_ptr_array_remove_index(report->findings, i);
        }
    }
}

static void remove_unwanted_omissions(struct report *report)
{
    for (guint i = report->omissions->len; i-- > 0;) {
        GPtrArray *rules = ((struct omission *)report->omissions->pdata[i])->rules;
        for (guint j = rules->len; j-- > 0;) {
            if (!wants_rule(report->policy, rules->pdata[j])) {
                g_ptr_array_remove_index(rules, j);
            }
        }
        if (rules->len == 0) {
            g_ptr_array_remove_index(report->omissions, i);
        }
    }
}

void report_apply_policy(struct report *report)
{
    remove_unwanted_findings(report);
    remove_unwanted_omissions(report);
    const GPtrArray *suppressions = report->policy->suppressions;
    for (guint i = 0; suppressions && i < suppressions->len; i++) {
        if (!((const struct suppression *)suppressions->pdata[i])->used) {
            g_ptr_array_add(report->unused_suppressions, suppressions->pdata[i]);
        }
    }
}
