/* Two ranks that pass GPU memory through the stand-in, and long runs. */
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "common.h"

#include <p2psim.h>

P2PSIM_KERNEL(produce, sizeof(char *))
{
}

/* In this file the null stream is the thread's own. */
SCENARIO(hasty_exchange)
{
    int rank = start_mpi();
    cudaSetDevice(rank);
    char *data = device_memory();
    cudaStream_t stream = NULL;
    cudaStreamCreate(&stream);
    for (int i = 0; i < 3; i++) {
        P2PSIM_LAUNCH(produce, 1, 1, stream, &data); /* PRODUCE */
        cudaStreamSynchronize(NULL);
        if (rank == 0) {
            MPI_Send(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD); /* SEND */
        } else {
            MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}

SCENARIO(timed_work)
{
    start_mpi();
    char *data = device_memory();
    cudaEvent_t event = NULL;
    float milliseconds = 0;
    cudaEventCreate(&event);
    P2PSIM_LAUNCH(produce, 1, 1, NULL, &data);
    cudaEventRecord(event, NULL);
    if (cudaEventElapsedTime(&milliseconds, event, event) == cudaSuccess) {
        MPI_READS(data, BYTES);
    }
    return MPI_Finalize();
}

SCENARIO(event_of_another_stream)
{
    start_mpi();
    char *data = device_memory();
    cudaStream_t stream = NULL;
    cudaEvent_t event = NULL;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    P2PSIM_LAUNCH(produce, 1, 1, stream, &data);
    cudaEventRecord(event, cudaStreamLegacy);
    cudaEventSynchronize(event);
    MPI_READS(data, BYTES);
    return MPI_Finalize();
}

SCENARIO(faulty_work)
{
    start_mpi();
    char *data = device_memory();
    P2PSIM_LAUNCH(produce, 1, 1, NULL, &data);
    cudaStreamSynchronize(NULL);
    MPI_READS(data, BYTES);
    return MPI_Finalize();
}

/* The one wait is among the calls that a small journal drops. */
SCENARIO(wait_in_the_gap)
{
    start_mpi();
    char *data = device_memory();
    char *other = device_memory();
    cudaMemsetAsync(data, 0, BYTES, NULL);
    for (int i = 0; i < 40000; i++) {
        cudaMemsetAsync(other, i, 1, NULL);
        if (i == 20000) {
            cudaStreamSynchronize(NULL);
        }
    }
    MPI_READS(data, BYTES);
    return MPI_Finalize();
}

SCENARIO(capture_often)
{
    start_mpi();
    char *data = device_memory();
    for (int round = 0; round < 40; round++) {
        cudaStreamBeginCapture(NULL, cudaStreamCaptureModeRelaxed);
        for (int i = 0; i < 1000; i++) {
            cudaMemsetAsync(data, i, 1, NULL);
        }
        cudaStreamEndCapture(NULL, &(cudaGraph_t){NULL});
        MPI_READS(data, BYTES);
    }
    return MPI_Finalize();
}

SCENARIO(leave_a_rank_waiting)
{
    if (start_mpi() == 1) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return 1;
    }
    return MPI_Sendrecv(NULL, 0, MPI_BYTE, 1, 0, NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Two ranks in a line. Each pending copy or fill is of one half of the buffer. */
SCENARIO(spared_blocks)
{
    enum {
        HALF = BYTES / 2
    };
    int rank = start_mpi();
    cudaSetDevice(rank);
    char *data = managed_memory();
    char *own = rank ? data + HALF : data;
    char *others = rank ? data : data + HALF;
    cudaMemcpyAsync(device_memory(), own, HALF, cudaMemcpyDefault, NULL);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, HALF, MPI_BYTE, MPI_COMM_WORLD);
    cudaMemcpyAsync(device_memory(), others, HALF, cudaMemcpyDefault, NULL);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, HALF, MPI_BYTE, MPI_COMM_WORLD); /* OTHER_BLOCK */
    cudaDeviceSynchronize();
    MPI_Comm line = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    cudaMemsetAsync(own, 0, HALF, NULL);
    MPI_Neighbor_alltoall(pinned_memory(), HALF, MPI_BYTE, data, HALF, MPI_BYTE, line); /* NO_NEIGHBOUR */
    return MPI_Finalize();
}
