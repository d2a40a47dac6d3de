/* Tests every pair of this node's GPUs, and judges the results. */
#ifndef P2PTRACE_DOCTOR_DIAGNOSIS_H
#define P2PTRACE_DOCTOR_DIAGNOSIS_H

#include "analyze/doctor/inventory.h"
#include "analyze/doctor/trial.h"

/* From best to worst. */
enum health {
    HEALTH_OK,
    HEALTH_NO_PEER_ACCESS,
    HEALTH_UNTESTED,
    HEALTH_FAILED,
    HEALTH_HUNG,
    HEALTH_WRONG_DATA,
    HEALTH_COUNT,
};

struct pair {
    struct trial trial;
    enum health health;
    char *message; /* null if all is well. Neither names a GPU, so that pairs can be grouped by them. */
    char *advice;
};

struct diagnosis {
    struct inventory inventory;
    GArray *pairs; /* of struct pair: each GPU by itself, and every ordered pair */
    enum health worst;
};

struct diagnosis diagnosis_make(double seconds);
void diagnosis_clear(struct diagnosis *diagnosis);

const char *health_name(enum health health);

#endif
