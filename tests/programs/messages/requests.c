/* Requests that leak or lose their buffers, and some that only seem to. One rank, which talks to itself. */
#include "world.h"

#include <cuda_runtime.h>

static MPI_Request receive(void *buffer, int count, MPI_Datatype type)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(buffer, count, type, 0, 0, WORLD, &request); /* PENDING */
    return request;
}

/* The message is empty, so MPI never touches a buffer that it could not reach or that is gone. */
static void satisfy(MPI_Request request)
{
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, IGNORE);
}

static MPI_Datatype column_type(void)
{
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    return column;
}

SCENARIO(leak_requests)
{
    start();
    MPI_Request request = MPI_REQUEST_NULL;
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, &request); /* OVERWRITTEN */
        MPI_Ssend(out, 1, MPI_INT, 0, 1, WORLD);
    }
    MPI_Recv_init(in + 1, 1, MPI_INT, 0, 2, WORLD, &request);
    MPI_Start(&request); /* STARTED */
    MPI_Ssend(out, 1, MPI_INT, 0, 2, WORLD);
    MPI_Irecv(in + 2, 1, MPI_INT, 0, 3, WORLD, &request); /* CANCELLED */
    MPI_Cancel(&request);
    MPI_Irecv(in + 3, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request); /* NOBODY */
    return MPI_Finalize();
}

SCENARIO(share_buffers)
{
    start();
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        requests[0] = receive(in, 8, MPI_INT);
        MPI_Irecv(in + 4, 8, MPI_INT, 0, 0, WORLD, &requests[1]); /* OVERLAP */
        satisfy(requests[0]);
        satisfy(requests[1]);
    }
    requests[0] = receive(in, 1, column_type());
    MPI_Allreduce(in + 10, out, 4, MPI_INT, MPI_SUM, WORLD); /* COLUMN_END */
    satisfy(requests[0]);
    MPI_Recv_init(in, 2, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Recv_init(in + 1, 2, MPI_INT, 0, 0, WORLD, &requests[1]);
    MPI_Startall(2, requests); /* TOGETHER */
    satisfy(requests[0]);
    satisfy(requests[1]);
    return MPI_Finalize();
}

enum {
    CROWD = 1500 /* more than a wait's record lists, and than one buffer is compared with */
};
static int crowd[2 * CROWD];
static MPI_Request crowd_requests[CROWD];

static void satisfy_crowd(int count)
{
    for (int i = 0; i < count; i++) {
        satisfy(crowd_requests[i]);
    }
}

SCENARIO(crowd_buffers)
{
    MPI_Datatype ends = MPI_DATATYPE_NULL;
    start();
    for (int i = 0; i < CROWD; i++) {
        crowd_requests[i] = receive(&crowd[i], 1, MPI_INT);
    }
    MPI_Allreduce(crowd, out, 1, MPI_INT, MPI_SUM, WORLD); /* OLDEST */
    satisfy_crowd(CROWD);
    MPI_Type_vector(2, 1, CROWD, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    for (int i = 0; i < 1030; i++) {
        crowd_requests[i] = receive(&crowd[i], 1, ends);
    }
    satisfy_crowd(1030);
    return MPI_Finalize();
}

SCENARIO(lose_gpu_buffers)
{
    int *device = NULL;
    int *pinned = NULL;
    start();
    cudaMalloc((void **)&device, sizeof in);
    cudaMallocHost((void **)&pinned, sizeof in);
    MPI_Request request = receive(pinned + 8, 8, MPI_INT);
    cudaMemcpy(pinned, device, sizeof in, cudaMemcpyDeviceToHost);            /* OVERWRITE */
    cudaMemcpyAsync(device, pinned, sizeof in, cudaMemcpyHostToDevice, NULL); /* READ_EARLY */
    cudaFreeHost(pinned);                                                     /* FREE_PINNED */
    satisfy(request);
    request = receive(device + 8, 8, MPI_INT);
    cudaFree(device); /* FREE_DEVICE */
    satisfy(request);
    return MPI_Finalize();
}

static void share_harmlessly(void)
{
    MPI_Request requests[4] = {receive(in, 1, column_type()), receive(in + 1, 1, column_type())};
    MPI_Irecv(in, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    MPI_Wait(&requests[2], IGNORE);
    MPI_Issend(out, 4, MPI_INT, 0, 0, WORLD, &requests[2]);
    MPI_Issend(out, 4, MPI_INT, 0, 0, WORLD, &requests[3]);
    MPI_Allreduce(out, in + 2, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Waitall(4, requests, (MPI_Status[4]){0});
}

/* Sends that are done at once can share a handle, and the wait's copy does not say which is meant. */
static void complete_out_of_order(void)
{
    MPI_Request receives[2] = {receive(in, 1, MPI_INT), receive(in + 1, 1, MPI_INT)};
    MPI_Request sends[2];
    MPI_Isend(out, 1, MPI_INT, 0, 0, WORLD, &sends[0]);
    MPI_Isend(out + 1, 1, MPI_INT, 0, 0, WORLD, &sends[1]);
    MPI_Wait(&(MPI_Request){sends[1]}, IGNORE);
    satisfy(receive(out + 1, 1, MPI_INT));
    MPI_Wait(&sends[0], IGNORE);
    MPI_Waitall(2, receives, (MPI_Status[2]){0});
}

static void copy_harmlessly(void)
{
    int *device = NULL;
    int *pinned = NULL;
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaMalloc((void **)&device, sizeof in);
    cudaMallocHost((void **)&pinned, sizeof in);
    cudaStreamCreate(&stream);
    MPI_Request request = receive(pinned + 8, 8, MPI_INT);
    cudaMemcpy(pinned, device, 8 * sizeof *in, cudaMemcpyDeviceToHost);
    cudaMemcpy2D(pinned, 16 * sizeof *in, device, 32, 32, 2, cudaMemcpyDeviceToHost);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(pinned, device, sizeof in, cudaMemcpyDeviceToHost, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaFree(device);
    satisfy(request);
    cudaFreeHost(pinned);
}

static void reuse_after_flush(void)
{
    int *base = NULL;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_allocate(sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    MPI_Rput(in, 1, MPI_INT, 0, 0, 1, MPI_INT, window, &request);
    MPI_Win_flush(0, window);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Wait(&request, IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* More than a wait's record lists. */
static void complete_many(void)
{
    enum {
        MANY = 600
    };
    static int values[MANY];
    static MPI_Request requests[MANY];
    static MPI_Status statuses[MANY];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < MANY; i++) {
            MPI_Irecv(&values[i], 1, MPI_INT, round ? MPI_ANY_SOURCE : 0, 5, WORLD, &requests[i]);
            MPI_Send(out, 1, MPI_INT, 0, 5, WORLD);
        }
        MPI_Waitall(MANY, requests, statuses);
    }
}

/* The wait's record does not reach the one that it completes. */
static void complete_one_of_many(void)
{
    MPI_Request *last = &crowd_requests[CROWD - 2];
    for (int i = 0; i < CROWD; i++) {
        crowd_requests[i] = MPI_REQUEST_NULL;
    }
    for (int i = 0; i < 2; i++) {
        MPI_Recv_init(in + i, 1, MPI_INT, 0, 0, WORLD, &last[i]);
    }
    MPI_Startall(2, last);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Waitany(CROWD, crowd_requests, &(int){0}, IGNORE);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    satisfy(last[1]);
}

/* Many sends share a buffer, right beside one that is written. */
static void share_widely(void)
{
    for (int i = 0; i < CROWD; i++) {
        MPI_Issend(out, 3, MPI_INT, 0, 0, WORLD, &crowd_requests[i]);
    }
    for (int i = 0; i < CROWD; i++) {
        MPI_Recv(out + 3, 3, MPI_INT, 0, 0, WORLD, IGNORE);
        MPI_Wait(&crowd_requests[i], IGNORE);
    }
}

/* A line of one rank has no neighbours, so neither block is touched. */
static void share_with_absent_neighbours(void)
{
    MPI_Comm line = MPI_COMM_NULL;
    MPI_Cart_create(WORLD, 1, (int[]){1}, (int[]){0}, 0, &line);
    MPI_Request request = receive(in, 1, MPI_INT);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
    satisfy(request);
}

SCENARIO(keep_requests)
{
    start();
    share_harmlessly();
    complete_out_of_order();
    copy_harmlessly();
    reuse_after_flush();
    complete_many();
    complete_one_of_many();
    share_widely();
    share_with_absent_neighbours();
    MPI_Request request = receive(in, 1, MPI_INT);
    MPI_Ssend(out, 1, MPI_INT, 0, 0, WORLD);
    for (int done = 0; !done;) {
        MPI_Request_get_status(request, &done, IGNORE);
    }
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Request_free(&request);
    MPI_Recv_init(in, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Start(&request);
    satisfy(request);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    return MPI_Finalize();
}

SCENARIO(abort_with_request)
{
    start();
    receive(in, 1, MPI_INT);
    return MPI_Abort(WORLD, 3);
}
