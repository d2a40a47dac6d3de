/* The result of a check, as data. output/ prints it. */
#ifndef P2PTRACE_ANALYZE_REPORT_H
#define P2PTRACE_ANALYZE_REPORT_H

#include "analyze/rules/spread.h"
#include "analyze/trace/process.h"

enum severity {
    SEVERITY_NOTE,    /* worth knowing */
    SEVERITY_WARNING, /* likely */
    SEVERITY_ERROR,   /* proved by the trace */
};

/* What the user wants reported. Every rule runs all the same, so that none takes over what another hides. */
struct policy {
    GHashTable *rules;       /* as in rule_set.h; null for all */
    GPtrArray *suppressions; /* of struct suppression; may be null */
    enum severity fail_on;
};

/* What every entry of a report begins with. Entries with one key are one entry, whatever the rank. */
struct entry {
    const char *key; /* the report owns it */
    char *message;
    const char *job; /* null unless the trace holds several */
    struct ranks ranks;
    struct place place;
    int64_t count;
};

struct evidence {
    char *text;
    char *call; /* null if it quotes none */
    struct place place;
    struct call_mark mark;
    bool later; /* a failure after the finding's own; these come last */
};

/* Its count is of the calls that share its cause. */
struct finding {
    struct entry entry;
    const char *rule;
    enum severity severity;
    bool reaction;     /* it may only be how the program answered another finding, on any rank */
    bool explains_end; /* the job hung or died for this cause, which then needs no finding of its own */
    bool withdrawn;
    struct spread spread;
    GHashTable *suppressions; /* the set of those that hide it; null if none does */
    const char *cause;        /* as in struct quote */
    int evidence_rank;
    struct call_mark mark;
    GPtrArray *evidence;      /* of struct evidence */
    GHashTable *later_causes; /* the set of those that the evidence quotes */
    char *advice;
    GHashTable *subjects; /* the set of things that it is about, such as pairs of devices */
    const char *subject;  /* the first of them */
    GPtrArray *others;    /* the rest, which the message does not name, in order */
};

/* Where processes were that did not come to an orderly end. */
struct stop {
    struct entry entry;
    char *call; /* null if there was none */
};

/* Evidence that is missing. Its ranks may be empty, and its count is 0 if nothing can be counted. */
struct omission {
    struct entry entry;
    GPtrArray *rules; /* the names of those that lack it */
};

struct report {
    const struct policy *policy;
    GPtrArray *findings; /* the gravest first, once the check is complete */
    GPtrArray *stops;
    GPtrArray *omissions;
    GHashTable *by_key;
    GHashTable *by_trail; /* -> array of the suppressions that match it */
    int64_t call_count;
    int64_t process_count;
    bool lacks_processes;
    int suppressed_count; /* these two are of findings that the policy removed */
    int ignored_count;
    GPtrArray *unused_suppressions;
};

enum verdict {
    VERDICT_CLEAN,
    VERDICT_FINDINGS, /* one as grave as the policy's fail_on */
    VERDICT_UNKNOWN,  /* none, but the run is not all there */
};

struct report *report_new(const struct policy *policy);
void report_free(struct report *report);

/* Each returns the entry with that key, which it takes. A new entry has no message yet. */
struct stop *report_stop(struct report *report, char *key);
/* The calls that a suppression matches, by the rule and their trail, have an entry apart from the others. */
struct finding *report_finding(struct report *report, const char *rule, GBytes *trail, char *key);

/* Whether some of its ranks are only at other lines than its place, which is the evidence rank's. */
bool finding_is_scattered(const struct finding *finding);

/* The subject may be null. */
void finding_add_subject(struct finding *finding, const char *subject);

struct omission *report_omission(struct report *report, const char *job, const char *reason);
void omission_add_rule(struct omission *omission, const char *rule);

/* Adds the findings and omissions of another report, as if they had been made in this one. The other is then
 * fit only to be freed. */
void report_absorb(struct report *report, const struct report *other);

/* Makes a note of each reaction whose job has a warning or an error that is no reaction. */
void report_demote_reactions(struct report *report);

/* Also removes the findings that were withdrawn. */
void report_sort(struct report *report);

/* A new array of the policy's suppressions that hide a call with this trail from that rule. */
GPtrArray *report_match_suppressions(const struct report *report, const char *rule, GBytes *trail);

/* Comes last, and removes the findings and the omissions that are not wanted. */
void report_apply_policy(struct report *report);

int report_count(const struct report *report, enum severity severity);
enum verdict report_verdict(const struct report *report);
const char *severity_name(enum severity severity);

#endif
