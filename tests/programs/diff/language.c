/* Stands for a language's runtime, which passes on the program's calls and adds some of its own. */
#include "tests/programs/diff/language.h"

#include <cuda_runtime.h>

int language_allocate(void **memory, size_t bytes)
{
    int device = 0;
    void *descriptor = NULL;
    cudaGetDevice(&device);
    cudaMalloc(&descriptor, 64);
    cudaError_t result = cudaMalloc(memory, bytes);
    cudaGetLastError();
    return (int)result;
}
