#include "analyze/rules/rule.h"

#include "analyze/trace/call_text.h"

#include <inttypes.h>

const struct rule *const all_rules[] = {
#define RULE(id) &id##_rule,
#include "analyze/rules/rules.def"
#undef RULE
    NULL,
};

static void add_subject(struct finding *finding, const char *subject)
{
    if (!subject || g_hash_table_contains(finding->subjects, subject)) {
        return;
    }
    char *copy = g_strdup(subject);
    g_hash_table_add(finding->subjects, copy);
    if (g_hash_table_size(finding->subjects) > 1) {
        g_ptr_array_add(finding->others, copy);
    }
}

/* Equal for calls that failed alike at one line, whatever the rank. */
static char *name_cause(const struct inquiry *inquiry, const struct call *call)
{
    struct place place = model_place(inquiry->model, call);
    g_autofree char *where = place_key(&place);
    return g_strdup_printf("%s %" PRId64 " %s", call->site->name, call_result_kind(call), where);
}

bool inquiry_same_cause(const struct inquiry *inquiry, const struct call *left, const struct call *right)
{
    g_autofree char *left_cause = name_cause(inquiry, left);
    g_autofree char *right_cause = name_cause(inquiry, right);
    return g_str_equal(left_cause, right_cause);
}

struct finding *inquiry_find(const struct inquiry *inquiry, struct failure *failure, enum severity severity,
                             const char *subject)
{
    g_autofree char *cause = name_cause(inquiry, &failure->call);
    struct finding *finding =
        report_finding(inquiry->report, g_strdup_printf("%s %d %s %s", inquiry->rule->name, severity, cause,
                                                        inquiry->job ? inquiry->job : ""));
    failure->finding = finding;
    ranks_add(&finding->entry.ranks, inquiry->model->process->rank);
    finding->entry.count += failure->count;
    add_subject(finding, subject);
    if (finding->rule) {
        return NULL;
    }
    finding->rule = inquiry->rule->name;
    finding->severity = severity;
    finding->evidence_rank = inquiry->model->process->rank;
    finding->entry.job = inquiry->job;
    finding->entry.place = model_place(inquiry->model, &failure->call);
    return finding;
}

void finding_say(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding->entry.message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void finding_advise(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding->advice = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void finding_cite(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                  const char *format, ...)
{
    struct evidence *evidence = g_new0(struct evidence, 1);
    va_list arguments;
    va_start(arguments, format);
    evidence->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (call) {
        evidence->call = call_describe(call);
        evidence->place = model_place(inquiry->model, call);
    }
    g_ptr_array_add(finding->evidence, evidence);
}

void finding_cite_later(const struct inquiry *inquiry, struct finding *finding, const struct call *call)
{
    if (!g_hash_table_add(finding->later_causes, name_cause(inquiry, call))) {
        return;
    }
    int rank = inquiry->model->process->rank;
    if (rank == finding->evidence_rank) {
        finding_cite(inquiry, finding, call, "later, perhaps as a consequence");
    } else {
        finding_cite(inquiry, finding, call, "later on rank %d, perhaps as a consequence", rank);
    }
    ((struct evidence *)finding->evidence->pdata[finding->evidence->len - 1])->later = true;
}
