#include "analyze/report/geometry.h"

enum {
    COLUMN_PITCH = 264,
    ROW_PITCH = 142,
    MARGIN = 40,
    CLEARANCE = 6,
    FRAME_PADDING = 14,
    LOOP_WIDTH = 44,
    BEND_STEP = 14,
    BENDS_TRIED = 16,
    CURVE_SAMPLES = 100,
};

struct point middle_of(const struct box *box)
{
    return (struct point){MARGIN + BOX_WIDTH / 2.0 + box->column * COLUMN_PITCH,
                          MARGIN + BOX_HEIGHT / 2.0 + box->row * ROW_PITCH};
}

struct point size_of(const struct box *box)
{
    int padding = box->kind == BOX_FRAME ? 2 * FRAME_PADDING : 0;
    return (struct point){BOX_WIDTH + padding + box->extra_columns * COLUMN_PITCH,
                          BOX_HEIGHT + padding + box->extra_rows * ROW_PITCH};
}

struct point extent_of(const struct picture *picture)
{
    struct point far = {0};
    for (int i = 0; i < picture->count; i++) {
        struct point middle = middle_of(&picture->boxes[i]);
        far = (struct point){MAX(far.x, middle.x + BOX_WIDTH / 2.0 + MARGIN),
                             MAX(far.y, middle.y + BOX_HEIGHT / 2.0 + MARGIN)};
    }
    return far;
}

static bool covers(const struct box *box, struct point point)
{
    struct point middle = middle_of(box);
    struct point size = size_of(box);
    return ABS(point.x - middle.x) < size.x / 2 + CLEARANCE &&
           ABS(point.y - middle.y) < size.y / 2 + CLEARANCE;
}

static struct point between(struct point a, struct point b, int sample)
{
    return (struct point){a.x + (b.x - a.x) * sample / CURVE_SAMPLES,
                          a.y + (b.y - a.y) * sample / CURVE_SAMPLES};
}

/* With equal samples a point of the curve; else the control point of the stretch between them. */
static struct point blossom(const struct curve *curve, int first, int second)
{
    return between(between(curve->from, curve->control, first), between(curve->control, curve->to, first),
                   second);
}

static struct curve bend(const struct box *from, const struct box *to, int pixels, int peak)
{
    struct curve curve = {.from = middle_of(from), .to = middle_of(to)};
    struct point way = {curve.to.x - curve.from.x, curve.to.y - curve.from.y};
    double scale = 2 * pixels / MAX(ABS(way.x), ABS(way.y));
    curve.control = between(curve.from, curve.to, peak);
    curve.control.x += way.y * scale;
    curve.control.y -= way.x * scale;
    return curve;
}

static int count_collisions(const struct picture *picture, const struct curve *curve, int from, int to)
{
    struct point far = extent_of(picture);
    uint32_t own = box_bit(from) | box_bit(to) | picture->boxes[to].members;
    int count = 0;
    for (int sample = 0; sample < CURVE_SAMPLES; sample++) {
        struct point point = blossom(curve, sample, sample);
        count += MIN(point.x, point.y) < 0 || point.x > far.x || point.y > far.y ? CURVE_SAMPLES : 0;
        for (int i = 0; i < picture->count; i++) {
            count += !(own & box_bit(i)) && picture->boxes[i].kind != BOX_FRAME &&
                     covers(&picture->boxes[i], point);
        }
    }
    return count;
}

/* The gentlest bend that avoids the other boxes best. Opposite arrows each keep to their own side. */
static struct curve route(const struct picture *picture, int from, int to)
{
    static const int peaks[] = {CURVE_SAMPLES / 2, CURVE_SAMPLES * 3 / 4, CURVE_SAMPLES / 4, CURVE_SAMPLES,
                                0};
    bool mutual = picture->boxes[to].targets & box_bit(from);
    struct curve best = {0};
    int fewest = INT_MAX;
    for (int i = mutual ? 3 : 0; i <= 2 * BENDS_TRIED && fewest > 0; i += 1 + mutual) {
        int pixels = (i % 2 ? 1 : -1) * (i + 1) / 2 * BEND_STEP;
        for (size_t j = 0; j < G_N_ELEMENTS(peaks); j++) {
            struct curve curve = bend(&picture->boxes[from], &picture->boxes[to], pixels, peaks[j]);
            int collisions = count_collisions(picture, &curve, from, to);
            best = collisions < fewest ? curve : best;
            fewest = MIN(fewest, collisions);
        }
    }
    return best;
}

static struct curve loop_over(const struct box *box)
{
    struct point middle = middle_of(box);
    struct point top = {middle.x + BOX_WIDTH / 4.0, middle.y - BOX_HEIGHT / 2.0 - 3};
    return (struct curve){
        {top.x - LOOP_WIDTH / 2.0, top.y}, {top.x, top.y - 1.5 * MARGIN}, {top.x + LOOP_WIDTH / 2.0, top.y}};
}

struct curve arrow_between(const struct picture *picture, int from, int to)
{
    if (from == to) {
        return loop_over(&picture->boxes[from]);
    }
    struct curve curve = route(picture, from, to);
    int first = 0;
    int last = CURVE_SAMPLES;
    while (first < last && covers(&picture->boxes[from], blossom(&curve, first, first))) {
        first++;
    }
    while (first < last && covers(&picture->boxes[to], blossom(&curve, last, last))) {
        last--;
    }
    return (struct curve){blossom(&curve, first, first), blossom(&curve, first, last),
                          blossom(&curve, last, last)};
}
