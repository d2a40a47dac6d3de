/* Questions to the CUDA driver. None of them starts CUDA, makes a context, waits or sets an error. */
#ifndef P2PTRACE_GPU_H
#define P2PTRACE_GPU_H

#include "include/journal.h"

/* Finds the driver, if the program has loaded it. Not under the lock. */
void gpu_attach(void);

/* Puts on record, once, which driver is attached and whether a parent process had started it. */
void gpu_record_driver(void);

extern bool gpu_attached;

static inline bool gpu_is_attached(void)
{
    return __atomic_load_n(&gpu_attached, __ATOMIC_ACQUIRE);
}

/* The id of the fact that describes this thread's current context, or 0 if it has none. It needs a writer. */
uint16_t gpu_ask_context(void);

static inline uint16_t gpu_current_context(void)
{
    return gpu_is_attached() ? gpu_ask_context() : 0;
}

/*
 * Corrects a host buffer's kind and device, and is true if it also filled in its allocation. Once attached,
 * on a thread that has a writer, and not for address 0.
 */
bool gpu_classify(struct journal_buffer *buffer);

/* Null if the driver does not know the handle, or is too old to say. */
const char *gpu_kernel_name(uint64_t handle);

/* False if the driver does not say. Once attached. */
bool gpu_can_access_peer(int device, int peer, bool *can);

enum gpu_answer {
    GPU_ANSWERED,
    GPU_NO_MORE, /* the index is past the last */
    GPU_REFUSED,
    GPU_TOO_OLD,
};

/* Once attached. */
enum gpu_answer gpu_kernel_parameter(uint64_t handle, size_t index, size_t *offset, size_t *size);

#endif
