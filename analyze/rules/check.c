#include "analyze/rules/check.h"

#include "analyze/hang/hang.h"
#include "analyze/rules/coverage.h"

enum {
#define RULE(id) id##_position,
#include "analyze/rules/rules.def"
#undef RULE
    RULE_COUNT
};

struct job_check {
    struct report *report;
    const struct companion *companion;
    const char *job;
    struct hang hang;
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

static void observe(const struct model *model, const struct call *call, void *data)
{
    const struct job_check *check = data;
    for (const struct inquiry *const *inquiry = check->observers; *inquiry; inquiry++) {
        (*inquiry)->rule->observe(*inquiry, call);
    }
    if (check->companion) {
        check->companion->observe(model, call, check->companion->data);
    }
}

static void check_process(struct reader *reader, void *data)
{
    struct job_check *check = data;
    struct model model;
    for (size_t i = 0; i < RULE_COUNT; i++) {
        check->inquiries[i].model = &model;
        check->inquiries[i].process_state = make_state(&all_rules[i]->per_process);
    }
    if (check->companion) {
        check->companion->begin_process(reader, check->companion->data);
    }
    model_build(&model, reader, observe, check);
    for (struct inquiry *inquiry = check->inquiries; inquiry < check->inquiries + RULE_COUNT; inquiry++) {
        if (inquiry->rule->check) {
            inquiry->rule->check(inquiry);
        }
        free_state(&inquiry->rule->per_process, g_steal_pointer(&inquiry->process_state));
        inquiry->model = NULL;
    }
    hang_add(&check->hang, &model);
    coverage_check_process(check->report, &model, check->job);
    check->report->call_count += model.threads.call_count;
    check->report->process_count++;
    if (check->companion) {
        check->companion->end_process(&model, check->companion->data);
    }
    model_clear(&model);
}

static void check_job(struct report *report, const struct companion *companion, struct trace *trace,
                      struct process *processes, guint count)
{
    struct job_check check = {
        .report = report, .companion = companion, .job = trace_job_label(trace, processes)};
    for (size_t i = 0; i < RULE_COUNT; i++) {
        check.inquiries[i] = (struct inquiry){.rule = all_rules[i],
                                              .report = report,
                                              .job = check.job,
                                              .job_state = make_state(&all_rules[i]->per_job)};
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (all_rules[earlier] == all_rules[i]->base) {
                check.inquiries[i].base_state = check.inquiries[earlier].job_state;
            }
        }
    }
    for (size_t i = 0, found = 0; i < RULE_COUNT; i++) {
        if (all_rules[i]->observe) {
            check.observers[found++] = &check.inquiries[i];
        }
    }
    hang_init(&check.hang);
    for (guint i = 0; i < count; i++) {
        reader_visit(trace, &processes[i], check_process, &check);
    }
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
        check_job(report, companion, trace, &g_array_index(trace->processes, struct process, first),
                  end - first);
    }
    coverage_check_trace(report, trace);
    report_demote_reactions(report);
    report_sort(report);
    report_apply_policy(report);
    return report;
}
