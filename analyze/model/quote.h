/* A call in words, which outlasts the reader of its process. */
#ifndef P2PTRACE_ANALYZE_QUOTE_H
#define P2PTRACE_ANALYZE_QUOTE_H

#include "analyze/model/model.h"

/* Strings are interned, so a copy needs no freeing. Zeroed memory quotes nothing: test the text. */
struct quote {
    const char *text; /* as call_describe gives it */
    const char *name;
    const char *cause; /* equal for calls of one function with one outcome at one line, whatever the rank */
    struct place place;
    GBytes *trail; /* as in trail.h */
    int rank;
    struct call_mark mark;
};

/* It resolves symbols and its strings are never freed, so keep it for the few calls that a report may need.
 */
struct quote quote_call(const struct model *model, const struct call *call);

/* The same without the text, which is cheap enough for every call that a rule counts. */
struct quote quote_cause(const struct model *model, const struct call *call);

#endif
