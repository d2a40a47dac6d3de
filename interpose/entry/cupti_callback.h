/* Records the runtime calls that CUPTI reports. */
#ifndef P2PTRACE_CUPTI_CALLBACK_H
#define P2PTRACE_CUPTI_CALLBACK_H

#include <stdbool.h>
#include <stdint.h>

/* More than CUDA 13 uses. */
enum {
    CUPTI_CALLBACK_IDS = 1024
};

struct cupti_callback_data;

/* Takes a callback's name, such as cudaMemcpy_ptds_v7000, and is true if the tables have that call. */
bool cupti_callback_learn(uint32_t id, const char *name);

void cupti_callback(void *context, int domain, uint32_t id, const struct cupti_callback_data *data);

#endif
