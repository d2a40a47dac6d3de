/* The live test of one ordered pair of GPUs, or of one GPU by itself. */
#ifndef P2PTRACE_DOCTOR_TRIAL_H
#define P2PTRACE_DOCTOR_TRIAL_H

#include "analyze/doctor/isolation.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    TRIAL_BYTES = 16 << 20
};

/* In the order in which they run. */
enum step {
    STEP_START,
    STEP_QUERY,
    STEP_PREPARE,
    STEP_COPY, /* without peer access */
    STEP_ENABLE,
    STEP_PEER_COPY,
    STEP_LOAD_KERNEL,
    STEP_KERNEL_WRITE,
    STEP_KERNEL_READ,
    STEP_COUNT,
};

struct transfer {
    bool is_compared;
    int64_t wrong_bytes;
    double bytes_per_second; /* 0 unless measured */
};

struct trial {
    int from;
    int to;
    enum step step; /* the last one begun */
    int error;      /* with which that failed, or 0 */
    bool can_access;
    struct transfer transfers[STEP_COUNT];
    struct isolation isolation;
};

struct trial trial_run(int from, int to, double seconds);

#endif
