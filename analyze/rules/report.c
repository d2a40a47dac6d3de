#include "analyze/rules/report.h"

#include "analyze/rules/suppressions.h"

static void free_entry(struct entry *entry)
{
    ranks_clear(&entry->ranks);
    g_free(entry->message);
    g_free(entry);
}

static void free_evidence(void *data)
{
    struct evidence *evidence = data;
    g_free(evidence->text);
    g_free(evidence->call);
    g_free(evidence);
}

static void free_finding(void *data)
{
    struct finding *finding = data;
    g_ptr_array_unref(finding->evidence);
    g_ptr_array_unref(finding->others);
    g_hash_table_unref(finding->subjects);
    g_hash_table_unref(finding->later_causes);
    g_clear_pointer(&finding->suppressions, g_hash_table_unref);
    g_free(finding->advice);
    free_entry(&finding->entry);
}

static void free_stop(void *data)
{
    struct stop *stop = data;
    g_free(stop->call);
    free_entry(&stop->entry);
}

static void free_omission(void *data)
{
    struct omission *omission = data;
    g_ptr_array_unref(omission->rules);
    free_entry(&omission->entry);
}

struct report *report_new(const struct policy *policy)
{
    struct report *report = g_new0(struct report, 1);
    report->policy = policy;
    report->unused_suppressions = g_ptr_array_new();
    report->findings = g_ptr_array_new_with_free_func(free_finding);
    report->stops = g_ptr_array_new_with_free_func(free_stop);
    report->omissions = g_ptr_array_new_with_free_func(free_omission);
    report->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return report;
}

void report_free(struct report *report)
{
    g_hash_table_unref(report->by_key);
    g_ptr_array_unref(report->unused_suppressions);
    g_ptr_array_unref(report->omissions);
    g_ptr_array_unref(report->stops);
    g_ptr_array_unref(report->findings);
    g_free(report);
}

static void *claim_entry(struct report *report, GPtrArray *list, size_t size, char *key)
{
    /* Keys hold text from the trace, which must not be able to reach an entry of another type. */
    g_autofree char *full_key = g_strdup_printf("%p %s", (void *)list, key);
    g_free(key);
    struct entry *entry = g_hash_table_lookup(report->by_key, full_key);
    if (!entry) {
        entry = g_malloc0(size);
        g_ptr_array_add(list, entry);
        g_hash_table_insert(report->by_key, g_steal_pointer(&full_key), entry);
    }
    return entry;
}

struct finding *report_finding(struct report *report, const char *rule, GBytes *trail, char *key)
{
    const GPtrArray *suppressions = report->policy->suppressions;
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    for (guint i = 0; suppressions && i < suppressions->len; i++) {
        if (suppression_matches(suppressions->pdata[i], rule, trail)) {
            g_ptr_array_add(matches, suppressions->pdata[i]);
        }
    }
    struct finding *finding = claim_entry(report, report->findings, sizeof *finding,
                                          g_strconcat(matches->len ? "hidden " : "shown ", key, NULL));
    g_free(key);
    if (matches->len && !finding->suppressions) {
        finding->suppressions = g_hash_table_new(NULL, NULL);
    }
    for (guint i = 0; i < matches->len; i++) {
        g_hash_table_add(finding->suppressions, matches->pdata[i]);
    }
    if (!finding->evidence) {
        finding->evidence = g_ptr_array_new_with_free_func(free_evidence);
        finding->subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        finding->later_causes = g_hash_table_new(NULL, NULL);
        finding->others = g_ptr_array_new();
    }
    return finding;
}

struct stop *report_stop(struct report *report, char *key)
{
    return claim_entry(report, report->stops, sizeof(struct stop), key);
}

struct omission *report_omission(struct report *report, const char *job, const char *reason)
{
    struct omission *omission = claim_entry(report, report->omissions, sizeof *omission,
                                            g_strdup_printf("%s %s", job ? job : "", reason));
    if (!omission->rules) {
        omission->rules = g_ptr_array_new();
        omission->entry.message = g_strdup(reason);
        omission->entry.job = job;
    }
    return omission;
}

void omission_add_rule(struct omission *omission, const char *rule)
{
    if (!g_ptr_array_find(omission->rules, rule, NULL)) {
        g_ptr_array_add(omission->rules, (void *)rule);
    }
}

void report_demote_reactions(struct report *report)
{
    g_autoptr(GHashTable) troubled_jobs = g_hash_table_new(NULL, NULL); /* their ids are interned */
    for (guint i = 0; i < report->findings->len; i++) {
        const struct finding *finding = report->findings->pdata[i];
        if (!finding->reaction && !finding->withdrawn && finding->severity != SEVERITY_NOTE) {
            g_hash_table_add(troubled_jobs, (void *)finding->entry.job);
        }
    }
    for (guint i = 0; i < report->findings->len; i++) {
        struct finding *finding = report->findings->pdata[i];
        if (finding->reaction && g_hash_table_contains(troubled_jobs, finding->entry.job)) {
            finding->severity = SEVERITY_NOTE;
        }
    }
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    return (int)b->severity - (int)a->severity;
}

void report_sort(struct report *report)
{
    for (guint i = report->findings->len; i-- > 0;) {
        if (((const struct finding *)report->findings->pdata[i])->withdrawn) {
            g_ptr_array_remove_index(report->findings, i);
        }
    }
    g_ptr_array_sort(report->findings, compare_findings); /* stable */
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

int report_count(const struct report *report, enum severity severity)
{
    int count = 0;
    for (guint i = 0; i < report->findings->len; i++) {
        count += ((const struct finding *)report->findings->pdata[i])->severity == severity;
    }
    return count;
}

enum verdict report_verdict(const struct report *report)
{
    for (enum severity severity = report->policy->fail_on; severity <= SEVERITY_ERROR; severity++) {
        if (report_count(report, severity)) {
            return VERDICT_FINDINGS;
        }
    }
    return report->call_count == 0 || report->stops->len > 0 || report->lacks_processes ? VERDICT_UNKNOWN
                                                                                        : VERDICT_CLEAN;
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {
        [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
    return names[severity];
}
