/* Where an arranged picture's boxes and arrows lie, in pixels. */
#ifndef P2PTRACE_ANALYZE_GEOMETRY_H
#define P2PTRACE_ANALYZE_GEOMETRY_H

#include "analyze/report/picture.h"

enum {
    BOX_WIDTH = 200,
    BOX_HEIGHT = 86,
};

struct point {
    double x;
    double y;
};

/* A quadratic Bézier curve. */
struct curve {
    struct point from;
    struct point control;
    struct point to;
};

struct point middle_of(const struct box *box);
struct point size_of(const struct box *box);
struct point extent_of(const struct picture *picture);

/* From the edge of one box to that of another, or back to its own. */
struct curve arrow_between(const struct picture *picture, int from, int to);

#endif
