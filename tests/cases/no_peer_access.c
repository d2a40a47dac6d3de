/*
 * Case B: asks whether two GPUs can reach each other, and gives up if they cannot.
 * On the simulator, P2PSIM_NO_PEER=0-1,1-0 makes the query say no.
 */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count < 2) {
        printf("this needs two GPUs, and there are %d\n", count);
        return EXIT_FAILURE;
    }
    int refusals = 0;
    for (int device = 0; device < 2; device++) {
        int can = 0;
        cudaDeviceCanAccessPeer(&can, device, 1 - device); /* QUERY */
        printf("GPU %d can reach GPU %d: %s\n", device, 1 - device, can ? "yes" : "no");
        refusals += !can;
    }
    puts(refusals ? "no peer access, so nothing to test" : "peer access is available");
    return EXIT_SUCCESS;
}
