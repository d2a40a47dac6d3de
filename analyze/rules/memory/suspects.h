/* Calls that an observer finds at fault. They wait for the end of the process, when their outcome is known.
 */
#ifndef P2PTRACE_ANALYZE_SUSPECTS_H
#define P2PTRACE_ANALYZE_SUSPECTS_H

#include "analyze/rules/triage.h"

/* A rule's own struct begins with this. It stands for the calls that ended alike at one site. */
struct suspect {
    struct call call; /* the first of them */
    enum severity severity;
    bool needs_crash;  /* it is innocent unless the process crashed inside it */
    struct call later; /* or inside this one, if it has returned and left a request pending */
    int64_t count;
};

/* A rule's state for a process is, or begins with, this. */
struct suspects {
    GPtrArray *all;
    GHashTable *by_key;
};

void suspects_init(void *suspects);
void suspects_clear(void *suspects);

/* Copies so many bytes. A CUDA call that a library made for itself is let off. */
void suspects_add(const struct inquiry *inquiry, const struct suspect *suspect, size_t size);

/* Gives the finding its message and advice, and the evidence that follows the call itself. */
typedef void suspect_explainer(const struct inquiry *inquiry, struct finding *finding,
                               const struct suspect *suspect);

/* Reports each suspect, and claims the failure, the GPU's fault or the crash that came of it. */
void suspects_report(const struct inquiry *inquiry, suspect_explainer *explain);

#endif
