/* Finds the elements that two sequences have in common, in time that is linear in their length. */
#ifndef P2PTRACE_ANALYZE_ALIGN_H
#define P2PTRACE_ANALYZE_ALIGN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum side {
    SIDE_A,
    SIDE_B,
    SIDES
};

static inline enum side other_side(enum side side)
{
    return side == SIDE_A ? SIDE_B : SIDE_A;
}

static inline const char *side_name(enum side side)
{
    return side == SIDE_A ? "A" : "B";
}

struct sequence {
    const uint64_t *keys;
    size_t length;
    bool is_open; /* it was cut short, so whatever the other has beyond its end costs nothing */
};

typedef void match_handler(size_t a, size_t b, void *data);

/* Reports pairs of equal keys, ascending on both sides. Up to 256 edits, none could be saved. */
void align(struct sequence a, struct sequence b, match_handler *match, void *data);

#endif
