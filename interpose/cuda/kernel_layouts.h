/* Where a kernel's parameters are, as far as they can hold pointers. */
#ifndef P2PTRACE_KERNEL_LAYOUTS_H
#define P2PTRACE_KERNEL_LAYOUTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KERNEL_MOST_PARAMETERS = 128 /* a layout with as many may lack later ones */
};

struct kernel_parameter {
    uint16_t index;
    uint16_t offset; /* among the packed parameters */
    uint16_t words;
};

/* Kernels with equal layouts share one, which is never freed. */
struct kernel_layout {
    size_t count;
    struct kernel_parameter parameters[];
};

/* By the driver's handle and the kernel's recorded name. Null if the driver does not say. */
const struct kernel_layout *kernel_layout_of(uint64_t handle, uint64_t name);

/* Whether the driver has turned out to be too old to give any. */
bool kernel_layouts_are_hidden(void);

/* For a handle that has just been given out, and may once have been another kernel's. */
void kernel_layout_forget(uint64_t handle);

#endif
