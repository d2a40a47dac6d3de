/* The versions, builds and settings of a process that all the ranks of a job should share. */
#ifndef P2PTRACE_ANALYZE_RANK_TRAITS_H
#define P2PTRACE_ANALYZE_RANK_TRAITS_H

#include "analyze/model/model.h"

struct trait {
    const char *name; /* the strings are interned */
    const char *value;
    const char *identity; /* equal for values that mean the same, as one build under two paths does */
    bool is_setting;      /* so a rank differs by lacking it, which it does not by lacking a library */
};

/* A new array of struct trait. */
GArray *rank_traits(const struct model *model);

#endif
