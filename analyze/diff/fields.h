/* A call's arguments and outcome, in a form that two runs can agree on. */
#ifndef P2PTRACE_ANALYZE_FIELDS_H
#define P2PTRACE_ANALYZE_FIELDS_H

#include "analyze/model/devices.h"

/* What stands for any address or handle. */
#define SOME_ADDRESS "<address>"
/* And for a value that is not on record. */
#define NO_VALUE "?"

enum field_kind {
    FIELD_ARGUMENT,
    FIELD_BUFFER,
    FIELD_KERNEL_POINTER, /* which not every trace has */
    FIELD_DEVICE,
    FIELD_RESULT,
    FIELD_STATE,        /* not of the call, but of what it found */
    FIELD_REMOTE_STATE, /* the same, and worth showing only if it differs */
};

struct field {
    enum field_kind kind;
    char *name;
    char *shown;
    char *key; /* what is compared; null if that is the text shown */
};

/* An array of struct field, which owns their texts. */
GArray *fields_new(void);

/* Across ranks, what depends on the rank has an empty key. */
GArray *fields_of_call(const struct call *call, const struct devices *devices, bool across_ranks);

const char *field_key(const struct field *field);

/* Null if there is none of that name. */
struct field *fields_find(const GArray *fields, const char *name);

/* The hash that stands for a datatype of several basic types, or 0 for any other. */
uint64_t call_mixed_datatype(const struct call *call);

#endif
