#include "analyze/rules/report.h"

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
    spread_clear(&finding->spread);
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
    report->by_trail = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return report;
}

void report_free(struct report *report)
{
    g_hash_table_unref(report->by_trail);
    g_hash_table_unref(report->by_key);
    g_ptr_array_unref(report->unused_suppressions);
    g_ptr_array_unref(report->omissions);
    g_ptr_array_unref(report->stops);
    g_ptr_array_unref(report->findings);
    g_free(report);
}

/* Keys hold text from the trace, so each begins with its entry's type, which that text cannot change. */
static void *claim_entry(struct report *report, GPtrArray *list, size_t size, const char *key)
{
    struct entry *entry = g_hash_table_lookup(report->by_key, key);
    if (!entry) {
        char *copy = g_strdup(key);
        entry = g_malloc0(size);
        entry->key = copy;
        g_ptr_array_add(list, entry);
        g_hash_table_insert(report->by_key, copy, entry);
    }
    return entry;
}

static struct finding *claim_finding(struct report *report, const char *key)
{
    struct finding *finding = claim_entry(report, report->findings, sizeof *finding, key);
    if (!finding->evidence) {
        finding->evidence = g_ptr_array_new_with_free_func(free_evidence);
        finding->subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        finding->later_causes = g_hash_table_new(NULL, NULL);
        finding->others = g_ptr_array_new();
    }
    return finding;
}

static void hide(void *suppression, void *data)
{
    struct finding *finding = data;
    if (!finding->suppressions) {
        finding->suppressions = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_add(finding->suppressions, suppression);
}

struct finding *report_finding(struct report *report, const char *rule, GBytes *trail, char *key)
{
    g_autoptr(GPtrArray) matches = report_match_suppressions(report, rule, trail);
    g_autofree char *full_key = g_strconcat(matches->len ? "hidden " : "shown ", key, NULL);
    g_free(key);
    struct finding *finding = claim_finding(report, full_key);
    g_ptr_array_foreach(matches, hide, finding);
    return finding;
}

bool finding_is_scattered(const struct finding *finding)
{
    return ranks_count(&finding->entry.ranks) > 1 &&
           !spread_meets_at(&finding->spread, &finding->entry.place);
}

void finding_add_subject(struct finding *finding, const char *subject)
{
    if (!subject || g_hash_table_contains(finding->subjects, subject)) {
        return;
    }
    char *copy = g_strdup(subject);
    g_hash_table_add(finding->subjects, copy);
    if (finding->subject) {
        g_ptr_array_add(finding->others, copy);
    } else {
        finding->subject = copy;
    }
}

struct stop *report_stop(struct report *report, char *key)
{
    g_autofree char *full_key = g_strconcat("stop ", key, NULL);
    g_free(key);
    return claim_entry(report, report->stops, sizeof(struct stop), full_key);
}

struct omission *report_omission(struct report *report, const char *job, const char *reason)
{
    g_autofree char *key = g_strdup_printf("omission %s %s", job ? job : "", reason);
    struct omission *omission = claim_entry(report, report->omissions, sizeof *omission, key);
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

static void absorb_entry(struct entry *entry, const struct entry *other)
{
    ranks_add_all(&entry->ranks, &other->ranks);
    entry->count += other->count;
}

static void take_words(struct finding *finding, struct finding *other)
{
    g_free(finding->entry.message);
    g_free(finding->advice);
    g_ptr_array_set_size(finding->evidence, 0);
    g_ptr_array_extend_and_steal(finding->evidence, g_ptr_array_ref(other->evidence));
    finding->entry.message = g_steal_pointer(&other->entry.message);
    finding->advice = g_steal_pointer(&other->advice);
    finding->entry.job = other->entry.job;
    finding->entry.place = other->entry.place;
    finding->rule = other->rule;
    finding->severity = other->severity;
    finding->reaction |= other->reaction;
    finding->explains_end |= other->explains_end;
    finding->cause = other->cause;
    finding->evidence_rank = other->evidence_rank;
    finding->mark = other->mark;
}

static void absorb_finding(struct finding *finding, struct finding *other)
{
    absorb_entry(&finding->entry, &other->entry);
    spread_add_all(&finding->spread, &other->spread);
    finding_add_subject(finding, other->subject);
    for (guint i = 0; i < other->others->len; i++) {
        finding_add_subject(finding, other->others->pdata[i]);
    }
    g_autoptr(GList) suppressions = other->suppressions ? g_hash_table_get_keys(other->suppressions) : NULL;
    g_list_foreach(suppressions, hide, finding);
    if (!finding->rule || other->severity > finding->severity) {
        take_words(finding, other);
    }
}

void report_absorb(struct report *report, const struct report *other)
{
    for (guint i = 0; i < other->findings->len; i++) {
        struct finding *finding = other->findings->pdata[i];
        absorb_finding(claim_finding(report, finding->entry.key), finding);
    }
    for (guint i = 0; i < other->omissions->len; i++) {
        const struct omission *theirs = other->omissions->pdata[i];
        struct omission *omission = report_omission(report, theirs->entry.job, theirs->entry.message);
        absorb_entry(&omission->entry, &theirs->entry);
        for (guint j = 0; j < theirs->rules->len; j++) {
            omission_add_rule(omission, theirs->rules->pdata[j]);
        }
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
