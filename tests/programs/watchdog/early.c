/* A library with much thread-local data, whose constructor makes a call before any of the tracer's has run.
 */
#include <cuda_runtime.h>

_Thread_local char early_workspace[1 << 20];

__attribute__((constructor)) static void call_early(void)
{
    cudaDeviceSynchronize();
}
