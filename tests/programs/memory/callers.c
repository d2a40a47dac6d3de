/* Mistakes that are reached through different functions and files, for suppressions to tell apart. */
#include "callers.h"

void copy_sloppily(char *gpu)
{
    MUST(cudaMemcpy(gpu, gpu + 8, 8, cudaMemcpyHostToDevice));
}

static void new_upload(char *gpu)
{
    copy_sloppily(gpu);
}

static void release_twice(char *gpu)
{
    MUST(cudaFree(gpu));
    cudaFree(gpu);
}

SCENARIO(several_mistakes)
{
    char *gpu = on_gpu(BYTES);
    legacy_upload(gpu);
    legacy_upload(gpu);
    new_upload(gpu);
    release_twice(gpu);
    return 0;
}

static void probe_flags(void)
{
    cudaStream_t stream = NULL;
    cudaStreamCreateWithFlags(&stream, 0xff);
}

SCENARIO(two_failures)
{
    probe_flags();
    return cudaEventCreate(NULL) != cudaSuccess;
}
