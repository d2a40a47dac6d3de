/* Passes a planted text through every kind of buffer, and leaves its journal behind. */
#include "guest.h"

#include <mpi.h>
#include <nccl.h>
#include <p2psim.h>

struct text {
    char letters[64];
};

P2PSIM_KERNEL(ignore, sizeof(void *), sizeof(struct text))
{
    (void)launch;
}

static struct text planted;

static void pass_through_gpu(void)
{
    void *device = NULL;
    void *pinned = NULL;
    ncclComm_t comm = NULL;
    OK(cudaMalloc(&device, sizeof planted));
    OK(cudaMallocHost(&pinned, sizeof planted));
    OK(cudaMemcpy(device, &planted, sizeof planted, cudaMemcpyHostToDevice));
    OK(cudaMemcpyAsync(pinned, device, sizeof planted, cudaMemcpyDefault, NULL));
    OK(cudaLaunchKernel(ignore, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){&device, &planted}, 0, NULL));
    OK(ncclCommInitAll(&comm, 1, NULL));
    OK(ncclAllReduce(device, device, sizeof planted, ncclInt8, ncclMax, comm, NULL));
    OK(cudaDeviceSynchronize());
    OK(memcmp(pinned, &planted, sizeof planted));
}

static void pass_through_mpi(void)
{
    struct text copy;
    OK(MPI_Sendrecv(&planted, sizeof planted, MPI_BYTE, 0, 0, &copy, sizeof copy, MPI_BYTE, 0, 0,
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Allreduce(MPI_IN_PLACE, &copy, sizeof copy, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD));
    OK(memcmp(&copy, &planted, sizeof planted));
}

/* The text is on the stack too, which is copied when the process ends. */
SCENARIO(handles_private_data)
{
    volatile struct text on_stack;
    for (size_t i = 0; i < sizeof planted; i++) {
        on_stack.letters[i] = planted.letters[i] = "qzjx"[i % 4];
    }
    api_start();
    pass_through_gpu();
    pass_through_mpi();
    api_end();
    _exit(on_stack.letters[0] != 'q');
}
