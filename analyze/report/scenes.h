/* The stacks of chosen calls, and what led up to them. They come from a second look at those processes alone.
 */
#ifndef P2PTRACE_ANALYZE_SCENES_H
#define P2PTRACE_ANALYZE_SCENES_H

#include "analyze/trace/reader.h"

struct scene_call {
    struct call call; /* without its site and payload */
    char *text;
    struct frame frame;
    int device;
    bool failed;
    bool follows_gap; /* calls were dropped just before it */
};

struct scene {
    struct call_mark mark;
    GArray *frames; /* null if the call was not found again */
    bool stack_complete;
    GArray *calls;     /* of struct scene_call, ending with the chosen one */
    bool hides_nested; /* calls made inside those */
    int64_t earlier;   /* outermost calls before those */
};

/* A table of scenes, by the address of a mark. */
GHashTable *scenes_new(void);

/* A mark of no call gets no scene. */
void scenes_want(GHashTable *scenes, const struct call_mark *mark);
void scenes_read(GHashTable *scenes, struct trace *trace);

#endif
