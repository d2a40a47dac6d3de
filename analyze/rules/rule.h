/* What a rule is, and the means that it has to report. To add one, write its file and list it in rules.def.
 */
#ifndef P2PTRACE_ANALYZE_RULE_H
#define P2PTRACE_ANALYZE_RULE_H

#include "analyze/model/quote.h"
#include "analyze/rules/report.h"

/* The layers of a trace, as bits. */
enum layer {
    LAYER_RUNTIME = 1 << 0,
    LAYER_DRIVER = 1 << 1,
    LAYER_MPI = 1 << 2,
    LAYER_MPI_MATCHING = 1 << 3, /* every communicator, request and count of messages */
    LAYER_NCCL = 1 << 4,
    LAYER_KERNEL_ARGUMENTS = 1 << 5,
    LAYER_CALLS = 1 << 6, /* none was dropped, and each has its stack. Every rule needs this */
    LAYER_DEVICE_QUERIES = 1 << 7,
    LAYER_ANY = LAYER_RUNTIME | LAYER_DRIVER | LAYER_MPI | LAYER_CALLS,
};

/* One rule at work on one job. */
struct inquiry {
    const struct rule *rule;
    struct report *report;
    const char *job;            /* as in struct entry */
    const struct inquiry *base; /* that of the rule's base */
    void *job_state;            /* null in observe */
    /* Null in conclude. */
    const struct model *model;
    void *process_state;
    const struct hang *hang; /* null except in conclude */
};

/* So many zero bytes, which the optional functions set up and release. */
struct rule_state {
    size_t size;
    void (*init)(void *state);
    void (*clear)(void *state);
};

/* Each function is optional. */
struct rule {
    const char *name;
    const char *summary;     /* one line */
    const char *explanation; /* Markdown that also reads well as it is: for explain and docs/rules.md */
    unsigned layers;         /* it is listed as not checked when one of these was not seen */
    struct rule_state per_process;
    struct rule_state per_job;
    const struct rule *base; /* an earlier rule whose states this one reads too; or null */

    /*
     * For each call, as a model_observer. The model has no failure for that call yet. Several processes are
     * observed at once, so it has no job state, and its findings join the others' just before check:
     * a pointer to one must not be kept until then, nor may it use inquiry_find.
     */
    void (*observe)(const struct inquiry *inquiry, const struct call *call);
    /* After a process's last call. Processes come one at a time, in the order of their ranks. */
    void (*check)(const struct inquiry *inquiry);
    /* After the job's last process. */
    void (*conclude)(const struct inquiry *inquiry);
};

#define RULE(id) extern const struct rule id##_rule;
#include "analyze/rules/rules.def"
#undef RULE

/* Ends with a null. */
extern const struct rule *const all_rules[];

/*
 * Counts a call towards this rule's finding for its cause. Returns that finding if it needs its words, being
 * new or graver than before, else null. The subject, if any, tells apart the cases that one line covers.
 */
struct finding *inquiry_flag(const struct inquiry *inquiry, const struct quote *call, enum severity severity,
                             const char *subject);

/* The same for a call, of any rank and line, that counts towards the finding of the lead. */
struct finding *inquiry_flag_with(const struct inquiry *inquiry, const struct quote *lead,
                                  const struct quote *call, enum severity severity, const char *subject);

/* The finding that a call, or a lead, has been flagged for, whether or not that needed words. */
struct finding *inquiry_flagged(const struct inquiry *inquiry, const struct quote *call);

/* In conclude: whether a finding so far says why the job hung or died. */
bool inquiry_end_is_explained(const struct inquiry *inquiry);

enum {
    ANY_RANK = -1
};

/* In conclude: whether another rule has a finding so far on that rank of the job. */
bool inquiry_has_finding(const struct inquiry *inquiry, const struct rule *rule, int rank);

/* The same as inquiry_flag for a failure, which no later rule will then report. Each severity has a finding
 * of its own. */
struct finding *inquiry_find(const struct inquiry *inquiry, struct failure *failure, enum severity severity,
                             const char *subject);

/* The same, with the finding at the line of an earlier call that is to blame. */
struct finding *inquiry_find_at(const struct inquiry *inquiry, struct failure *failure,
                                const struct call *culprit, enum severity severity, const char *subject);

/* In conclude: withdraws what other rules said of a call that this one explains better. */
void inquiry_overrule(const struct inquiry *inquiry, const struct quote *call);

/* Lists the rule as not checked, on the present process's rank if there is one. */
void inquiry_omit(const struct inquiry *inquiry, const char *reason);

/* Whether the calls failed alike at one line. */
bool inquiry_same_cause(const struct inquiry *inquiry, const struct call *left, const struct call *right);

void finding_say(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));
void finding_advise(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds evidence, which quotes the call with its line unless that is null. */
void finding_cite(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                  const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The same for a call of any process. */
void finding_quote(struct finding *finding, const struct quote *call, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Quotes a failure that came after the finding's own, unless another rank's like it is there already. */
void finding_cite_later(const struct inquiry *inquiry, struct finding *finding, const struct call *call);

#endif
