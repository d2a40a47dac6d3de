/* Puts the boxes on a grid: those that wait before those that they wait for, and each cycle as a ring. */
#include "analyze/report/picture.h"

enum {
    MOST_COLUMNS = 4,
    SMALLEST_FRAMED_RING = 3,
};

struct layout {
    struct picture *picture;
    uint32_t reach[MOST_BOXES]; /* the boxes that each leads to, itself included */
    uint32_t placed;
    int length; /* in rows so far; the whole is turned at the end if it then fits */
    int breadth;
};

static void find_reach(struct layout *layout)
{
    int count = layout->picture->count;
    for (int i = 0; i < count; i++) {
        layout->reach[i] = layout->picture->boxes[i].targets | box_bit(i);
    }
    for (int through = 0; through < count; through++) {
        for (int i = 0; i < count; i++) {
            layout->reach[i] |= layout->reach[i] & box_bit(through) ? layout->reach[through] : 0;
        }
    }
}

static uint32_t leading_to(const struct layout *layout, int box)
{
    uint32_t sources = 0;
    for (int i = 0; i < layout->picture->count; i++) {
        sources |= layout->reach[i] & box_bit(box) ? box_bit(i) : 0;
    }
    return sources;
}

/* The boxes on a cycle with this one, or else it alone. */
static uint32_t ring_of(const struct layout *layout, int box)
{
    return layout->reach[box] & leading_to(layout, box);
}

/* Down one column and up the next, in the order of the arrows. Returns its length. */
static int place_ring(struct layout *layout, uint32_t ring, int column)
{
    int size = __builtin_popcount(ring);
    int length = (size + 1) / 2;
    uint32_t next = ring;
    for (int step = 0; ring; step++) {
        int index = __builtin_ctz(next & ring ? next & ring : ring);
        struct box *box = &layout->picture->boxes[index];
        bool returns = step >= length;
        bool is_apex = size > 1 && size % 2 == 1 && step == length - 1;
        box->column = column + (is_apex ? 0.5 : returns);
        box->row = layout->length + (returns ? size - 1 - step : step);
        layout->placed |= box_bit(index);
        ring &= ~box_bit(index);
        next = box->targets;
    }
    return length;
}

/* As many as fit side by side, of the rings that only boxes in earlier rows wait for. */
static void place_row(struct layout *layout)
{
    uint32_t earlier = layout->placed;
    int breadth = 0;
    int length = 0;
    for (int i = 0; i < layout->picture->count; i++) {
        uint32_t ring = ring_of(layout, i);
        int needed = ring == box_bit(i) ? 1 : 2;
        if (!(layout->placed & ring) && !(leading_to(layout, i) & ~ring & ~earlier) &&
            breadth + needed <= MOST_COLUMNS) {
            int own_length = place_ring(layout, ring, breadth);
            length = MAX(length, own_length);
            breadth += needed;
        }
    }
    for (int i = 0; i < layout->picture->count; i++) {
        layout->picture->boxes[i].column -= layout->placed & ~earlier & box_bit(i) ? (breadth - 1) / 2.0 : 0;
    }
    layout->length += length;
    layout->breadth = MAX(layout->breadth, breadth);
}

/* A long chain goes to and fro. */
static void wind(struct box *box)
{
    int turn = (int)box->row / MOST_COLUMNS;
    int step = (int)box->row % MOST_COLUMNS;
    box->column = turn % 2 ? MOST_COLUMNS - 1 - step : step;
    box->row = turn;
}

static struct box frame_around(const struct picture *picture, uint32_t ring)
{
    struct box frame = {.kind = BOX_FRAME, .members = ring};
    struct box least = picture->boxes[__builtin_ctz(ring)];
    struct box most = least;
    for (; ring; ring &= ring - 1) {
        const struct box *box = &picture->boxes[__builtin_ctz(ring)];
        least = (struct box){.column = MIN(least.column, box->column), .row = MIN(least.row, box->row)};
        most = (struct box){.column = MAX(most.column, box->column), .row = MAX(most.row, box->row)};
        ranks_add_all(&frame.ranks, &box->ranks);
    }
    frame.column = (least.column + most.column) / 2;
    frame.row = (least.row + most.row) / 2;
    frame.extra_columns = most.column - least.column;
    frame.extra_rows = most.row - least.row;
    return frame;
}

/* Ranks in a collective wait for every rank of a cycle, and so many arrows would hide it. */
static void frame_if_awaited(struct picture *picture, uint32_t ring)
{
    bool awaited = false;
    for (int i = 0; i < picture->count; i++) {
        struct box *box = &picture->boxes[i];
        if (!(ring & box_bit(i)) && (box->targets & ring) == ring) {
            box->targets ^= ring | box_bit(picture->count);
            awaited = true;
        }
    }
    if (awaited) {
        picture->boxes[picture->count] = frame_around(picture, ring);
        picture->count++;
    }
}

static void add_frames(const struct layout *layout)
{
    for (int i = 0, count = layout->picture->count; i < count; i++) {
        uint32_t ring = ring_of(layout, i);
        if (__builtin_popcount(ring) >= SMALLEST_FRAMED_RING && __builtin_ctz(ring) == i) {
            frame_if_awaited(layout->picture, ring);
        }
    }
}

void picture_arrange(struct picture *picture)
{
    struct layout layout = {.picture = picture};
    find_reach(&layout);
    while (__builtin_popcount(layout.placed) < picture->count) {
        place_row(&layout);
    }
    for (struct box *box = picture->boxes; box < picture->boxes + picture->count; box++) {
        box->deadlock &= ring_of(&layout, (int)(box - picture->boxes));
        double across = box->column + (layout.breadth - 1) / 2.0;
        if (layout.breadth == 1) {
            wind(box);
        } else if (layout.length <= MOST_COLUMNS && layout.length >= layout.breadth) {
            box->column = box->row;
            box->row = across;
        } else {
            box->column = across;
        }
    }
    add_frames(&layout);
}
