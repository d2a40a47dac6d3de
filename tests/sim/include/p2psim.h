/* Simulated kernels: host functions that stand in for what nvcc would compile. See docs/simulator.md. */
#ifndef P2PSIM_H
#define P2PSIM_H

#include "cuda_runtime.h"

#define P2PSIM_IMAGE_MAGIC "p2psim"
#define P2PSIM_MAX_PARAMETERS 160

/* A kernel runs once per launch, not once per thread. */
struct p2psim_launch {
    dim3 grid, block;
    void **arguments;
    /* Makes GPU memory readable and writable. If this GPU cannot reach it, the kernel ends with error 700. */
    void *(*memory)(const void *address, size_t bytes);
};

/* What cuModuleLoadData and cuLibraryLoadData take: a module of one kernel. */
struct p2psim_image {
    char magic[sizeof P2PSIM_IMAGE_MAGIC];
    const char *name;
    void (*run)(const struct p2psim_launch *launch);
    size_t parameter_sizes[P2PSIM_MAX_PARAMETERS + 1]; /* ends at the first zero */
};

/* Inside a kernel: the value of one of its parameters. */
#define P2PSIM_ARGUMENT(index, type) (*(type *)launch->arguments[index])

#define P2PSIM_IMAGE(function, name, ...)                                                                    \
    void function(const struct p2psim_launch *launch);                                                       \
    static const struct p2psim_image function##_image = {P2PSIM_IMAGE_MAGIC, name, function, {__VA_ARGS__}}

/* Starts a kernel's definition, given its parameters' sizes. The driver API loads it from &function_image. */
#define P2PSIM_DRIVER_KERNEL(function, ...)                                                                  \
    P2PSIM_IMAGE(function, #function, __VA_ARGS__);                                                          \
    void function(const struct p2psim_launch *launch __attribute__((unused)))

/* The same, and registers it with the runtime before main. The name can be a mangled one. */
#define P2PSIM_NAMED_KERNEL(function, name, ...)                                                             \
    P2PSIM_IMAGE(function, name, __VA_ARGS__);                                                               \
    __attribute__((constructor)) static void function##_register(void)                                       \
    {                                                                                                        \
        void **binary = __cudaRegisterFatBinary((void *)&function##_image);                                  \
        __cudaRegisterFunction(binary, (const char *)(function), name, name, -1, 0, 0, 0, 0, 0);             \
        __cudaRegisterFatBinaryEnd(binary);                                                                  \
    }                                                                                                        \
    void function(const struct p2psim_launch *launch __attribute__((unused)))

#define P2PSIM_KERNEL(function, ...) P2PSIM_NAMED_KERNEL(function, #function, __VA_ARGS__)

#if CUDART_VERSION >= 13000
#define P2PSIM_LAUNCH_CALL(function, ...)                                                                    \
    static cudaKernel_t p2psim_kernel;                                                                       \
    if (!p2psim_kernel) {                                                                                    \
        __cudaGetKernel(&p2psim_kernel, (const void *)(function));                                           \
    }                                                                                                        \
    __cudaLaunchKernel(p2psim_kernel, __VA_ARGS__)
#else
#define P2PSIM_LAUNCH_CALL(function, ...) cudaLaunchKernel((const void *)(function), __VA_ARGS__)
#endif

/* Makes the calls of function<<<blocks, threads, 0, stream>>>(...), given the arguments' addresses. */
#define P2PSIM_LAUNCH(function, blocks, threads, stream, ...)                                                \
    __extension__({                                                                                          \
        void *p2psim_arguments[P2PSIM_MAX_PARAMETERS] = {__VA_ARGS__};                                       \
        dim3 p2psim_grid = {(blocks), 1, 1};                                                                 \
        dim3 p2psim_block = {(threads), 1, 1};                                                               \
        P2PSIM_LAUNCH_CALL(function, p2psim_grid, p2psim_block, p2psim_arguments, 0, (stream));              \
    })

#endif
