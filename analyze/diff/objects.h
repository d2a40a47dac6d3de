/* Handles differ between runs, so an object is known by the call that made it. */
#ifndef P2PTRACE_ANALYZE_OBJECTS_H
#define P2PTRACE_ANALYZE_OBJECTS_H

#include "analyze/trace/call.h"

/* A call names at most one object of each sort. */
enum sort {
    SORT_STREAM_OR_DATATYPE,
    SORT_EVENT_OR_REQUEST, /* or an executable graph */
    SORT_COMMUNICATOR,
    SORTS
};

struct handles {
    uint64_t used[SORTS]; /* 0 for none */
    const char *parameters[SORTS];
    uint64_t made;
    enum sort made_sort;
};

struct object {
    struct call maker;
    int64_t number;          /* from 1, among its sort */
    int64_t shared_until_ns; /* until then several live requests have this handle */
    bool is_shared;
};

struct objects {
    GHashTable *by_handle;
    int64_t counts[SORTS];
};

struct handles handles_of_call(const struct call *call);

/* A test that parses nothing. */
bool call_may_make_object(const struct call *call);

void objects_init(struct objects *objects);
void objects_clear(struct objects *objects);
void objects_feed(struct objects *objects, const struct call *call, const struct handles *handles);

/* The object of that sort which the call uses. Null if there is none, or it is not known which. */
const struct object *objects_used(const struct objects *objects, const struct call *call,
                                  const struct handles *handles, enum sort sort);

#endif
