/* Which step of one process stands for which of the other. */
#ifndef P2PTRACE_ANALYZE_PAIRING_H
#define P2PTRACE_ANALYZE_PAIRING_H

#include "analyze/diff/script.h"

#define NO_STEP UINT32_MAX

enum role {
    ROLE_NONE, /* not compared at all */
    ROLE_OWN,
    ROLE_FOREIGN, /* made by a library that the other run does not have, perhaps for the program */
    ROLE_LIBRARY, /* made by one of the system's, CUDA's or MPI's */
    ROLE_TIMED,   /* a poll or a wait that another run of the same program need not make */
};

enum fate {
    FATE_ALONE,
    FATE_PAIRED,
    FATE_MOVED,  /* the other side has it too, in a place that differs without meaning */
    FATE_BEYOND, /* the other side's record does not reach it */
};

struct mark {
    uint32_t partner; /* if paired */
    uint8_t role;
    uint8_t fate;
    uint8_t other_objects; /* on A: a bit for each sort of which the partner uses another */
};

/* A thread of each side. */
struct lane {
    GArray *steps[SIDES];   /* their indices; empty for a thread that the side lacks */
    int64_t threads[SIDES]; /* 0 for such a thread */
    bool shares_work;       /* some of its calls are another thread's on the other side */
};

struct pairing {
    const struct script *scripts[SIDES];
    struct mark *marks[SIDES]; /* for each step */
    GArray *lanes;
    bool at_driver_level;
};

void pairing_build(struct pairing *pairing, const struct script *a, const struct script *b);
void pairing_clear(struct pairing *pairing);

enum role pairing_role(const struct pairing *pairing, enum side side, const struct step *step);

static inline const struct step *pairing_step(const struct pairing *pairing, enum side side, uint32_t index)
{
    return script_step(pairing->scripts[side], index);
}

static inline bool pairing_has_disorder(const struct pairing *pairing)
{
    return pairing->scripts[SIDE_A]->has_disorder || pairing->scripts[SIDE_B]->has_disorder;
}

/* Whether that side was killed, crashed, or gave up with an exit code that the other does not have. */
bool pairing_stops_short(const struct pairing *pairing, enum side side);

/* The parts of pairing_build. */
void lanes_build(struct pairing *pairing);
void moves_find_unordered(struct pairing *pairing, const struct lane *lane);
void moves_find_across_threads(struct pairing *pairing);
void moves_find_in_libraries(struct pairing *pairing);
void uses_compare(struct pairing *pairing);

#endif
