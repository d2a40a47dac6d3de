#include "api.h"
#include "tests/programs/recorder/scenarios.h"

#include <nccl.h>

void api_call(void)
{
    int version = 0;
#ifdef WITH_NCCL
    OK(ncclGetVersion(&version));
#else
    OK(cudaRuntimeGetVersion(&version));
#endif
}

void api_start(void)
{
    OK(cudaSetDevice(0));
}

void api_end(void)
{
    OK(cudaDeviceReset());
}

static void run(void *function)
{
    ((void (*)(void))function)();
}

void api_call_back(void (*function)(void))
{
    OK(cudaLaunchHostFunc(NULL, run, (void *)function));
}
