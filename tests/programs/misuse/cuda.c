/* Sound values for CUDA and NCCL. */
#include "misuse.h"
#include "tests/programs/recorder/scenarios.h"

#include <nccl.h>
#include <string.h>

static CUdeviceptr memory;

void library_start(void)
{
    OK(cuInit(0));
    library_recover();
}

void library_recover(void)
{
    CUcontext context = NULL;
    while (cuCtxPopCurrent(&context) == CUDA_SUCCESS) {
    }
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    if (cuMemsetD8(memory, 0, 1) != CUDA_SUCCESS) {
        OK(cuMemAlloc(&memory, 4096));
    }
}

static uint64_t communicator(void)
{
    ncclComm_t comm = NULL;
    OK(ncclCommInitAll(&comm, 1, NULL));
    return (uintptr_t)comm;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's has a use for it */
uint64_t library_value(const char *symbol, const struct argument *argument, uint64_t fallback, size_t *bytes)
{
    (void)symbol;
    (void)bytes;
    const char *name = argument->name;
    if (strcmp(name, "comm") == 0 && argument->passing == PASS_VALUE) {
        return communicator();
    }
    if (argument->type == TYPE_POINTER && (strstr(name, "buff") != NULL || strstr(name, "Device") != NULL)) {
        return memory;
    }
    const char *const zeros[] = {"stream", "hStream", "root", "peer", "rank", "myrank", "flags", "Flags"};
    for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++) {
        if (strcmp(name, zeros[i]) == 0) {
            return 0;
        }
    }
    return fallback;
}

int library_result(int result)
{
    return result;
}
