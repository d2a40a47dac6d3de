#include "analyze/rules/rule.h"

#include "analyze/model/trail.h"

const struct rule *const all_rules[] = {
#define RULE(id) &id##_rule,
#include "analyze/rules/rules.def"
#undef RULE
    NULL,
};

bool inquiry_same_cause(const struct inquiry *inquiry, const struct call *left, const struct call *right)
{
    return quote_cause(inquiry->model, left).cause == quote_cause(inquiry->model, right).cause;
}

static struct finding *finding_of(const struct inquiry *inquiry, const struct quote *call,
                                  const char *variant)
{
    return report_finding(inquiry->report, inquiry->rule->name, call->trail,
                          g_strdup_printf("%s %s %s %s", inquiry->rule->name, variant,
                                          call->cause ? call->cause : "", inquiry->job ? inquiry->job : ""));
}

struct finding *inquiry_flagged(const struct inquiry *inquiry, const struct quote *call)
{
    return finding_of(inquiry, call, "");
}

static struct finding *claim(const struct inquiry *inquiry, const struct quote *call, const char *variant,
                             const char *subject)
{
    struct finding *finding = finding_of(inquiry, call, variant);
    ranks_add(&finding->entry.ranks, call->rank);
    spread_add(&finding->spread, &call->place, call->rank);
    finding_add_subject(finding, subject);
    return finding;
}

static struct finding *word_if_needed(const struct inquiry *inquiry, struct finding *finding,
                                      const struct quote *call, enum severity severity)
{
    if (finding->rule && severity <= finding->severity) {
        return NULL;
    }
    g_ptr_array_set_size(finding->evidence, 0);
    g_clear_pointer(&finding->entry.message, g_free);
    g_clear_pointer(&finding->advice, g_free);
    finding->rule = inquiry->rule->name;
    finding->severity = severity;
    finding->cause = call->cause;
    finding->evidence_rank = call->rank;
    finding->mark = call->mark;
    finding->entry.job = inquiry->job;
    finding->entry.place = call->place;
    return finding;
}

struct finding *inquiry_flag_with(const struct inquiry *inquiry, const struct quote *lead,
                                  const struct quote *call, enum severity severity, const char *subject)
{
    struct quote cause = *lead;
    cause.rank = call->rank;
    cause.place = call->place;
    struct finding *finding = claim(inquiry, &cause, "", subject);
    finding->entry.count++;
    return word_if_needed(inquiry, finding, lead, severity);
}

struct finding *inquiry_flag(const struct inquiry *inquiry, const struct quote *call, enum severity severity,
                             const char *subject)
{
    return inquiry_flag_with(inquiry, call, call, severity, subject);
}

struct finding *inquiry_find(const struct inquiry *inquiry, struct failure *failure, enum severity severity,
                             const char *subject)
{
    return inquiry_find_at(inquiry, failure, &failure->call, severity, subject);
}

struct finding *inquiry_find_at(const struct inquiry *inquiry, struct failure *failure,
                                const struct call *culprit, enum severity severity, const char *subject)
{
    struct quote call = quote_cause(inquiry->model, &failure->call);
    call.place = model_place(inquiry->model, culprit);
    call.trail = trail_of_site(inquiry->model->reader, culprit->site);
    failure->finding = claim(inquiry, &call, severity_name(severity), subject);
    failure->finding->entry.count += failure->count;
    return word_if_needed(inquiry, failure->finding, &call, severity);
}

void inquiry_overrule(const struct inquiry *inquiry, const struct quote *call)
{
    for (guint i = 0; i < inquiry->report->findings->len; i++) {
        struct finding *finding = inquiry->report->findings->pdata[i];
        finding->withdrawn |= finding->cause == call->cause && finding->entry.job == inquiry->job &&
                              finding->rule != inquiry->rule->name;
    }
}

bool inquiry_end_is_explained(const struct inquiry *inquiry)
{
    for (guint i = 0; i < inquiry->report->findings->len; i++) {
        const struct finding *finding = inquiry->report->findings->pdata[i];
        if (finding->explains_end && !finding->withdrawn && finding->entry.job == inquiry->job) {
            return true;
        }
    }
    return false;
}

bool inquiry_has_finding(const struct inquiry *inquiry, const struct rule *rule, int rank)
{
    for (guint i = 0; i < inquiry->report->findings->len; i++) {
        const struct finding *finding = inquiry->report->findings->pdata[i];
        if (finding->rule == rule->name && !finding->withdrawn && finding->entry.job == inquiry->job &&
            (rank == ANY_RANK || ranks_contain(&finding->entry.ranks, rank))) {
            return true;
        }
    }
    return false;
}

void inquiry_omit(const struct inquiry *inquiry, const char *reason)
{
    struct omission *omission = report_omission(inquiry->report, inquiry->job, reason);
    omission_add_rule(omission, inquiry->rule->name);
    if (inquiry->model) {
        ranks_add(&omission->entry.ranks, inquiry->model->process->rank);
    }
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

static __attribute__((format(printf, 3, 0))) void
add_evidence(struct finding *finding, const struct quote *call, const char *format, va_list arguments)
{
    struct evidence *evidence = g_new0(struct evidence, 1);
    evidence->text = g_strdup_vprintf(format, arguments);
    if (call) {
        evidence->call = g_strdup(call->text);
        evidence->place = call->place;
        evidence->mark = call->mark;
    }
    g_ptr_array_add(finding->evidence, evidence);
}

void finding_cite(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                  const char *format, ...)
{
    struct quote quote = call ? quote_call(inquiry->model, call) : (struct quote){0};
    va_list arguments;
    va_start(arguments, format);
    add_evidence(finding, &quote, format, arguments);
    va_end(arguments);
}

void finding_quote(struct finding *finding, const struct quote *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_evidence(finding, call, format, arguments);
    va_end(arguments);
}

void finding_cite_later(const struct inquiry *inquiry, struct finding *finding, const struct call *call)
{
    if (!g_hash_table_add(finding->later_causes, (void *)quote_cause(inquiry->model, call).cause)) {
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
