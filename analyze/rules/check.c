#include "analyze/rules/check.h"

#include "analyze/hang/hang.h"
#include "analyze/rules/coverage.h"
#include "analyze/trace/digest.h"

enum {
#define RULE(id) id##_position,
#include "analyze/rules/rules.def"
#undef RULE
    RULE_COUNT
};

/* While processes are observed, on other threads, only the report, the hang and the rules' states change. */
struct job_check {
    struct report *report;
    const struct companion *companion;
    const char *job;
    struct hang hang;
    struct inquiry inquiries[RULE_COUNT];
};

/* A process, from its first call until its turn has come. */
struct process_check {
    struct model model;
    struct arrival *arrival;
    struct report *report; /* of the observers */
    const struct companion *companion;
    void *companion_state;
    struct inquiry inquiries[RULE_COUNT];
    const struct inquiry *observers[RULE_COUNT + 1]; /* those that look at each call, up to a null */
};

static void *make_state(const struct rule_state *kind)
{
    void *state = g_malloc0(kind->size);
    if (kind->init) {
        kind->init(state);
    }
    return state;
}

static void free_state(const struct rule_state *kind, void *state)
{
    if (kind->clear) {
        kind->clear(state);
    }
    g_free(state);
}

static void begin_inquiries(struct inquiry inquiries[RULE_COUNT], struct report *report, const char *job)
{
    for (size_t i = 0; i < RULE_COUNT; i++) {
        inquiries[i] = (struct inquiry){.rule = all_rules[i], .report = report, .job = job};
        for (size_t earlier = 0; all_rules[i]->base && earlier < i; earlier++) {
            if (all_rules[earlier] == all_rules[i]->base) {
                inquiries[i].base = &inquiries[earlier];
            }
        }
    }
}

static void observe(const struct model *model, const struct call *call, void *data)
{
    const struct process_check *check = data;
    for (const struct inquiry *const *inquiry = check->observers; *inquiry; inquiry++) {
        (*inquiry)->rule->observe(*inquiry, call);
    }
    if (check->companion) {
        check->companion->observe(model, call, check->companion_state);
    }
}

static void *observe_process(struct reader *reader, const void *data)
{
    const struct job_check *job = data;
    struct process_check *check = g_new0(struct process_check, 1);
    check->report = report_new(job->report->policy);
    check->companion = job->companion;
    check->companion_state = job->companion ? job->companion->new_state() : NULL;
    begin_inquiries(check->inquiries, check->report, job->job);
    for (size_t i = 0, found = 0; i < RULE_COUNT; i++) {
        check->inquiries[i].model = &check->model;
        check->inquiries[i].process_state = make_state(&all_rules[i]->per_process);
        if (all_rules[i]->observe) {
            check->observers[found++] = &check->inquiries[i];
        }
    }
    model_build(&check->model, reader, observe, check);
    check->arrival = arrival_new(&check->model);
    return check;
}

static void free_process_check(void *data)
{
    struct process_check *check = data;
    for (size_t i = 0; i < RULE_COUNT; i++) {
        free_state(&all_rules[i]->per_process, check->inquiries[i].process_state);
    }
    if (check->companion) {
        check->companion->free_state(check->companion_state);
    }
    g_clear_pointer(&check->arrival, arrival_free);
    model_clear(&check->model);
    report_free(check->report);
    g_free(check);
}

static void check_process(void *digest, void *data)
{
    struct process_check *check = digest;
    struct job_check *job = data;
    report_absorb(job->report, check->report);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        struct inquiry *inquiry = &check->inquiries[i];
        inquiry->report = job->report;
        inquiry->job_state = job->inquiries[i].job_state;
        if (inquiry->rule->check) {
            inquiry->rule->check(inquiry);
        }
    }
    hang_admit(g_steal_pointer(&check->arrival), &job->hang);
    coverage_check_process(job->report, &check->model, job->job);
    job->report->call_count += check->model.threads.call_count;
    job->report->process_count++;
    if (job->companion) {
        job->companion->end_process(&check->model, check->companion_state, job->companion->data);
    }
    free_process_check(check);
}

static void check_job(struct report *report, const struct companion *companion, struct trace *trace,
                      guint first, guint end)
{
    struct job_check check = {
        .report = report, .companion = companion, .job = trace_job_label(trace, trace_process(trace, first))};
    begin_inquiries(check.inquiries, report, check.job);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        check.inquiries[i].job_state = make_state(&all_rules[i]->per_job);
    }
    hang_init(&check.hang);
    digest_processes(
        trace, first, end,
        &(struct digester){observe_process, check_process, free_process_check, .needs_reader = true}, &check);
    hang_conclude(&check.hang);
    for (struct inquiry *inquiry = check.inquiries; inquiry < check.inquiries + RULE_COUNT; inquiry++) {
        inquiry->hang = &check.hang;
        if (inquiry->rule->conclude) {
            inquiry->rule->conclude(inquiry);
        }
    }
    for (size_t i = 0; i < RULE_COUNT; i++) {
        free_state(&all_rules[i]->per_job, check.inquiries[i].job_state);
    }
    coverage_check_job(report, &check.hang, check.job);
    if (companion) {
        check.hang.job = check.job;
        companion->end_job(&check.hang, companion->data);
    } else {
        hang_clear(&check.hang);
    }
}

struct report *check_trace(struct trace *trace)
{
    static const struct policy everything = {.fail_on = SEVERITY_WARNING};
    return check_trace_under(trace, &everything);
}

struct report *check_trace_under(struct trace *trace, const struct policy *policy)
{
    return check_trace_with(trace, policy, NULL);
}

struct report *check_trace_with(struct trace *trace, const struct policy *policy,
                                const struct companion *companion)
{
    struct report *report = report_new(policy);
    for (guint first = 0, end = 0; first < trace->processes->len; first = end) {
        end = trace_job_end(trace, first);
        check_job(report, companion, trace, first, end);
    }
    coverage_check_trace(report, trace);
    report_demote_reactions(report);
    report_sort(report);
    report_apply_policy(report);
    return report;
}
