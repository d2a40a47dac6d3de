/* What the scenarios of tests/programs/memory/ need from nvcc, and those that the simulator cannot run. */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" {
#include "../programs/memory/buffers.h"
}

__device__ int table[64];

__global__ void idle()
{
}

void launch_idle(cudaStream_t stream)
{
    idle<<<1, 1, 0, stream>>>();
}

/* Each launch makes the memory anew at one address, so using it after the earlier free is right. */
SCENARIO(graph_memory_and_symbols)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    void *memory = NULL;
    int host[64] = {0};
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(cudaMallocAsync(&memory, sizeof host, stream));
    MUST(cudaMemsetAsync(memory, 0, sizeof host, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 2; i++) {
        MUST(cudaGraphLaunch(executable, stream));
        MUST(cudaMemcpyAsync(host, memory, sizeof host, cudaMemcpyDeviceToHost, stream));
        MUST(cudaFreeAsync(memory, stream));
        MUST(cudaStreamSynchronize(stream));
    }
    MUST(cudaMemcpyToSymbol(table, host, sizeof host));
    MUST(cudaMemcpyFromSymbol(on_gpu(sizeof host), table, sizeof host, 0, cudaMemcpyDeviceToDevice));
    return 0;
}
