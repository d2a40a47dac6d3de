/* The wait-for graph, reduced to a few boxes and arrows that a reader can follow. */
#ifndef P2PTRACE_ANALYZE_PICTURE_H
#define P2PTRACE_ANALYZE_PICTURE_H

#include "analyze/hang/hang.h"

enum {
    MOST_THREAD_BOXES = 12,
    MOST_BOXES = 32, /* a set of them is one word; ends and frames add fewer than ten to the threads' */
};

enum box_kind {
    BOX_THREADS,     /* a group, or a part of one */
    BOX_MORE_GROUPS, /* all those for which there was no room */
    BOX_END,         /* something other than a thread that waits lead to */
    BOX_FRAME,       /* around a cycle, so that one arrow can go to all of it */
};

struct box {
    enum box_kind kind;
    guint group; /* its index in hang.groups; of several, the first */
    const struct node *end;
    struct ranks ranks;
    bool culprit;
    uint32_t targets;  /* a bit for each box that it waits for */
    uint32_t deadlock; /* those of them whose arrow is on a cycle that cannot be broken */

    /* The rest is set by picture_arrange, which also adds the frames. */
    double column; /* of its middle */
    double row;
    uint32_t members;     /* of a frame */
    double extra_columns; /* that it spans, beyond one */
    double extra_rows;
};

struct picture {
    const struct hang *hang;
    struct box boxes[MOST_BOXES];
    int count;
};

void picture_make(struct picture *picture, struct hang *hang);
void picture_arrange(struct picture *picture);
void picture_clear(struct picture *picture);

static inline uint32_t box_bit(int box)
{
    return UINT32_C(1) << box;
}

#endif
