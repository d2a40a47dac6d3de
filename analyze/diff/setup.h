/* What a process ran on and with, and how that differs between two runs. */
#ifndef P2PTRACE_ANALYZE_SETUP_H
#define P2PTRACE_ANALYZE_SETUP_H

#include "analyze/base/ranks.h"
#include "analyze/diff/align.h"
#include "analyze/trace/reader.h"

/* In the order in which they are shown. */
enum topic {
    TOPIC_PROGRAM,
    TOPIC_VERSION,
    TOPIC_LIBRARY,
    TOPIC_SETTING,
    TOPIC_GPU,
    TOPICS
};

/* Names and values are interned. */
struct facts {
    GHashTable *values[TOPICS];
    GHashTable *builds;   /* a library's stem -> what tells its builds apart */
    struct ranks devices; /* that it gave work to */
};

struct setup_change {
    enum topic topic;
    const char *name;
    const char *values[SIDES]; /* null where it is absent */
    struct ranks ranks;
};

void facts_init(struct facts *facts);
void facts_clear(struct facts *facts);

/* Before the calls, with each, and after them. */
void facts_read(struct facts *facts, struct reader *reader);
void facts_note_call(struct facts *facts, const struct call *call);
void facts_finish(struct facts *facts, const struct reader *reader);

/* Null if the process had not loaded it. */
const char *facts_library_build(const struct facts *facts, const char *stem);

/* "libmpi" for /usr/lib/libmpi.so.40.30.4. Interned. */
const char *library_stem(const char *path);

/* A set of struct setup_change. */
GHashTable *setup_changes_new(void);
void setup_compare(GHashTable *changes, const struct facts *a, const struct facts *b, int rank);

/* The set's members, the likeliest causes first. */
GPtrArray *setup_sorted(GHashTable *changes);

/* Whether it is a library that one run did not load at all. */
bool setup_change_is_presence(const struct setup_change *change);

#endif
