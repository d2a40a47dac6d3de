/* Stands in for a vendor's library that takes liberties with the driver. */
#include "buffers.h"

#include <cuda.h>

void library_misuse_memory(void)
{
    CUdeviceptr memory = 0;
    MUST(cuMemAlloc(&memory, BYTES));
    MUST(cuMemcpyDtoH((void *)memory, memory + 8, 8));
    cuMemsetD8(memory, 0, BYTES + 1);
    MUST(cuMemFree(memory));
    cuMemFree(memory);
}
