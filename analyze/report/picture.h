/* The wait-for graph, reduced to a few boxes and arrows that a reader can follow. */
#ifndef P2PTRACE_ANALYZE_PICTURE_H
#define P2PTRACE_ANALYZE_PICTURE_H

#include "analyze/hang/hang.h"

enum {
    MOST_THREAD_BOXES = 12,
    MOST_BOXES = MOST_THREAD_BOXES + 5, /* one for the other groups, and four kinds of end */
};

enum box_kind {
    BOX_THREADS,     /* a group, or a part of one */
    BOX_MORE_GROUPS, /* all those for which there was no room */
    BOX_END,         /* something other than a thread that waits lead to */
};

struct box {
    enum box_kind kind;
    guint group; /* its index in hang.groups; of several, the first */
    const struct node *end;
    struct ranks ranks;
    bool culprit;
    uint32_t targets;  /* a bit for each box that it waits for */
    uint32_t deadlock; /* those of them whose arrow is on a cycle that cannot be broken */
    double column;     /* these two are set by picture_arrange */
    double row;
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
