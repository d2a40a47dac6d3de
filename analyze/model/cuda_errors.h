/* The results that the analysis treats specially. The runtime and the driver give them the same numbers. */
#ifndef P2PTRACE_ANALYZE_CUDA_ERRORS_H
#define P2PTRACE_ANALYZE_CUDA_ERRORS_H

#include "analyze/trace/call.h"

enum cuda_error {
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALIZED = 3,
    CUDA_UNLOADING = 4,
    CUDA_STUB_LIBRARY = 34,
    CUDA_INSUFFICIENT_DRIVER = 35,
    CUDA_CALL_NEEDS_NEWER_DRIVER = 36,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_INVALID_CONTEXT = 201,
    CUDA_UNSUPPORTED_PTX = 222,
    CUDA_INVALID_HANDLE = 400,
    CUDA_NOT_FOUND = 500,
    CUDA_NOT_READY = 600,
    CUDA_ILLEGAL_ADDRESS = 700,
    CUDA_PEER_ALREADY_ENABLED = 704,
    CUDA_PEER_NOT_ENABLED = 705,
    CUDA_CONTEXT_DESTROYED = 709,
    CUDA_TOO_MANY_PEERS = 711,
    CUDA_ALREADY_REGISTERED = 712,
    CUDA_NOT_REGISTERED = 713,
    CUDA_NOT_PERMITTED = 800,
    CUDA_NOT_SUPPORTED = 801,
    CUDA_SYSTEM_NOT_READY = 802,
    CUDA_DRIVER_MISMATCH = 803,
    CUDA_COMPAT_UNSUPPORTED = 804,
};

bool call_is_cuda(const struct call *call);
bool call_returned_cuda_error(const struct call *call, enum cuda_error error);

/* Whether it failed for want of a GPU or of a driver. */
bool call_found_no_gpu(const struct call *call);

/* Whether it returned the error of a faulting kernel, which every later call returns too. */
bool call_returned_sticky_error(const struct call *call);

/* What to try when cuInit gives this result on a node that has GPUs. */
const char *cuda_start_advice(int result);

#endif
