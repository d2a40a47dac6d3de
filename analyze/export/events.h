/* Chrome's JSON trace events, one a line, in the forms that Perfetto reads without loss. */
#ifndef P2PTRACE_ANALYZE_EVENTS_H
#define P2PTRACE_ANALYZE_EVENTS_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

struct events {
    FILE *out;
    int64_t count;
    GHashTable *taken; /* the set of the ids of processes and tracks */
    int64_t spare_id;
};

struct track {
    int64_t pid;
    int64_t tid;
    int64_t origin_ns; /* the time, by its process's clock, at which the timeline starts */
};

struct events events_begin(FILE *out);
void events_end(struct events *events);

/* The kernel's id, unless another node has it too or it is 0: then one that no kernel gives. */
int64_t events_claim_id(struct events *events, int64_t wanted);

void events_name_process(struct events *events, const struct track *track, const char *name, int64_t order);
void events_name_track(struct events *events, const struct track *track, const char *name, int64_t order);

/* Adds the track and the times to an object with the rest, prints that, and releases it. */
void events_print_slice(struct events *events, const struct track *track, int64_t start_ns, int64_t end_ns,
                        json_t *slice);

#endif
