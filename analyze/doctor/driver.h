/* The CUDA driver, loaded at run time. Only for a child process. */
#ifndef P2PTRACE_DOCTOR_DRIVER_H
#define P2PTRACE_DOCTOR_DRIVER_H

#include <stddef.h>
#include <stdint.h>

/* Each function's name, the ending of its symbol, and its parameters. */
#define DRIVER_FUNCTIONS(FUNCTION)                                                                           \
    FUNCTION(cuInit, , unsigned flags)                                                                       \
    FUNCTION(cuDriverGetVersion, , int *version)                                                             \
    FUNCTION(cuDeviceGetCount, , int *count)                                                                 \
    FUNCTION(cuDeviceGetName, , char *name, int capacity, int device)                                        \
    FUNCTION(cuDeviceGetPCIBusId, , char *id, int capacity, int device)                                      \
    FUNCTION(cuDeviceCanAccessPeer, , int *can, int device, int peer)                                        \
    FUNCTION(cuDevicePrimaryCtxRetain, , void **context, int device)                                         \
    FUNCTION(cuCtxSetCurrent, , void *context)                                                               \
    FUNCTION(cuCtxSynchronize, , void)                                                                       \
    FUNCTION(cuCtxEnablePeerAccess, , void *peer, unsigned flags)                                            \
    FUNCTION(cuMemAlloc, _v2, uint64_t *address, size_t bytes)                                               \
    FUNCTION(cuMemcpyHtoD, _v2, uint64_t to, const void *from, size_t bytes)                                 \
    FUNCTION(cuMemcpyDtoH, _v2, void *to, uint64_t from, size_t bytes)                                       \
    FUNCTION(cuMemcpyPeer, , uint64_t to, void *to_context, uint64_t from, void *from_context, size_t bytes) \
    FUNCTION(cuModuleLoadData, , void **module, const void *image)                                           \
    FUNCTION(cuModuleGetFunction, , void **function, void *module, const char *name)                         \
    FUNCTION(cuLaunchKernel, , void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,            \
             unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,      \
             void **arguments, void **extra)

struct driver {
#define MEMBER(name, suffix, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
};

extern struct driver driver;

/* Returns null, or the loader's complaint. */
const char *driver_load(void);

/* As in "CUDA_ERROR_NO_DEVICE (100)". This one needs no driver. The text is to be freed. */
char *driver_describe_result(int result);

#endif
