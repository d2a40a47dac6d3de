/* Each MPI call here is marked with what mpi-before-stream-sync must say of it. */
#include "common.h"

#include <cuda.h>
#include <nccl.h>
#include <p2psim.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

P2PSIM_NAMED_KERNEL(update, "_Z6updatePcPKc", sizeof(char *), sizeof(char *))
{
}

/* It may write the first, and reads the second. */
#define UPDATE(stream, out, in) P2PSIM_LAUNCH(update, 1, 1, stream, &(char *){out}, &(char *){in})

static char *data;
static char *other;
static char *pinned;
static char pageable[BYTES];
static cudaStream_t stream; /* these two do not take turns with the default stream */
static cudaStream_t second;
static cudaStream_t blocking;
static cudaEvent_t event;

static void set_up(void)
{
    start_mpi();
    data = device_memory();
    other = device_memory();
    pinned = pinned_memory();
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaStreamCreate(&blocking);
    cudaEventCreate(&event);
}

static void copies_and_fills(void)
{
    cudaMemcpyAsync(data, pinned, BYTES, cudaMemcpyHostToDevice, stream); /* FIRST_COPY */
    MPI_READS(pinned, BYTES);                                             /* QUIET: both read */
    MPI_READS(other, BYTES);                                              /* QUIET: another buffer */
    MPI_READS(data, 0);                                                   /* QUIET */
    MPI_READS(data, BYTES);                                               /* ERROR */
    MPI_READS(data, 1);                                                   /* QUIET: the same cause */
    cudaDeviceSynchronize();
    MPI_READS(data, BYTES); /* QUIET */
    cudaMemcpyAsync(pinned, data, BYTES, cudaMemcpyDeviceToHost, stream);
    MPI_READS(pinned, BYTES); /* ERROR */
    cudaDeviceSynchronize();
    cudaMemcpy(other, data, BYTES, cudaMemcpyDeviceToDevice);
    MPI_WRITES(data, BYTES); /* ERROR */
    cudaDeviceSynchronize();
    cudaMemset(data + 8, 0, 8);
    MPI_READS(data, 8);      /* QUIET: just before */
    MPI_READS(data + 16, 8); /* QUIET: just after */
    MPI_READS(data + 15, 8); /* ERROR */
    cudaDeviceSynchronize();
    cudaMemsetAsync(data + 8, 0, 8, stream);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, BYTES, MPI_BYTE, MPI_COMM_SELF); /* ERROR */
}

static void copies_that_wait(void)
{
    cudaMemcpy(data, pageable, BYTES, cudaMemcpyHostToDevice);
    MPI_READS(data, BYTES); /* QUIET */
    cudaMemcpyAsync(other, pageable, BYTES, cudaMemcpyHostToDevice, stream);
    MPI_WRITES(pageable, BYTES); /* QUIET: it was staged */
    cudaMemcpyAsync(pageable, other, 1, cudaMemcpyDeviceToHost, stream);
    MPI_WRITES(other, BYTES); /* QUIET */
    cudaMemcpyAsync(pinned, pinned + 8, 8, cudaMemcpyHostToHost, stream);
    MPI_READS(pinned, BYTES); /* QUIET */
    cudaMemset(pinned, 0, BYTES);
    MPI_READS(pinned, BYTES); /* QUIET */
    char *managed = managed_memory();
    cudaMemset(managed, 0, BYTES);
    MPI_READS(managed, BYTES); /* QUIET */
    cudaMemsetAsync(managed, 0, BYTES, stream);
    MPI_READS(managed, BYTES); /* ERROR */
}

static void strides(void)
{
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Type_vector(4, 1, 16, MPI_BYTE, &column);
    MPI_Type_commit(&column);
    cudaMemset2DAsync(data + 1, 16, 0, 1, 4, stream);
    MPI_Bcast(data, 1, column, 0, MPI_COMM_SELF); /* NOTE */
    cudaDeviceSynchronize();
    cudaMemset2DAsync(data, 16, 0, 1, 4, stream);
    MPI_Bcast(data, 1, column, 0, MPI_COMM_SELF); /* ERROR */
    cudaDeviceSynchronize();
    cudaMemcpy2DAsync(other, 1, data, 16, 1, 4, cudaMemcpyDeviceToDevice, stream);
    MPI_READS(other, BYTES); /* ERROR */
    MPI_Type_free(&column);
}

static void kernels(void)
{
    UPDATE(stream, data, other); /* FIRST_KERNEL */
    MPI_READS(other, BYTES);     /* QUIET: a pointer to const */
    MPI_READS(pinned, BYTES);    /* QUIET */
    MPI_READS(data, BYTES);      /* WARNING */
    cudaDeviceSynchronize();
    UPDATE(stream, data, other);
    MPI_WRITES(other, BYTES); /* WARNING */
    cudaDeviceSynchronize();
    UPDATE(stream, data + 8, NULL);
    MPI_WRITES(data, 8); /* NOTE */
}

static void events(void)
{
    UPDATE(stream, data, NULL);
    cudaEventRecord(event, stream);
    UPDATE(stream, other, NULL);
    cudaEventSynchronize(event);
    MPI_READS(data, BYTES);  /* QUIET */
    MPI_READS(other, BYTES); /* WARNING: it came after the event */
    UPDATE(stream, data, NULL);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(second, event, 0);
    cudaEventRecord(event, blocking); /* too late to change what that wait is for */
    cudaStreamSynchronize(second);
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(stream, data, NULL);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(second, event, 0);
    MPI_READS(data, BYTES); /* WARNING: only a stream waits */
    cudaDeviceSynchronize();
    UPDATE(stream, data, NULL);
    cudaEventRecord(event, stream);
    cudaEventRecord(event, second);
    cudaEventSynchronize(event);
    MPI_READS(data, BYTES); /* WARNING: the event was recorded again */
}

/* The tests have the simulator answer "not ready" twice. */
static void queries(void)
{
    UPDATE(stream, data, NULL);
    while (cudaStreamQuery(stream) != cudaSuccess) {
    }
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(stream, data, NULL);
    cudaEventRecord(event, stream);
    while (cudaEventQuery(event) != cudaSuccess) {
    }
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(stream, data, NULL);
    cudaStreamQuery(stream);
    MPI_READS(data, BYTES); /* WARNING */
}

static void default_streams(void)
{
    UPDATE(blocking, data, NULL);
    UPDATE(stream, other, NULL);
    cudaMemcpy(pageable, pinned_memory(), 1, cudaMemcpyHostToHost);
    MPI_READS(data, BYTES);  /* QUIET: the default stream waits for a blocking one */
    MPI_READS(other, BYTES); /* WARNING */
    cudaDeviceSynchronize();
    UPDATE(NULL, data, NULL);
    UPDATE(blocking, other, NULL);
    cudaStreamSynchronize(blocking);
    MPI_READS(data, BYTES); /* QUIET: and the other way round */
    UPDATE(NULL, data, NULL);
    cudaStreamSynchronize(stream);
    MPI_READS(data, BYTES); /* WARNING */
    UPDATE(cudaStreamPerThread, data, NULL);
    cudaStreamSynchronize(cudaStreamLegacy);
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(blocking, data, NULL);
    cudaStreamSynchronize(cudaStreamPerThread);
    MPI_READS(data, BYTES); /* WARNING */
}

static void *synchronize(void *which)
{
    cudaSetDevice(0);
    cudaStreamSynchronize(which);
    return NULL;
}

static void synchronize_elsewhere(cudaStream_t which)
{
    pthread_t thread;
    pthread_create(&thread, NULL, synchronize, which);
    pthread_join(thread, NULL);
}

static void threads(void)
{
    UPDATE(stream, data, NULL);
    synchronize_elsewhere(stream);
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(cudaStreamPerThread, data, NULL);
    synchronize_elsewhere(cudaStreamPerThread);
    MPI_READS(data, BYTES); /* WARNING: that thread's is another */
}

static void do_nothing(void *unused __attribute__((unused)))
{
}

static void other_proofs(void)
{
    UPDATE(stream, data, NULL);
    cudaFree(device_memory());
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(stream, data, NULL);
    cudaLaunchHostFunc(stream, do_nothing, NULL);
    MPI_READS(data, BYTES); /* QUIET */
    UPDATE(stream, data, NULL);
    cudaFree(NULL);
    MPI_READS(data, BYTES); /* WARNING */
}

/* A new stream gets the handle of one that left work. The simulator reuses none, so the test edits the trace.
 */
static cudaStream_t reused_handle(void)
{
    cudaStream_t old = NULL;
    cudaStream_t new = NULL;
    cudaStreamCreate(&old);
    UPDATE(old, data, NULL);
    cudaStreamDestroy(old);
    cudaStreamCreateWithFlags(&new, cudaStreamNonBlocking);
    printf("UPDATE payload SET args = replace(args, '%p', '%p');\n", (void *)new, (void *)old);
    return new;
}

static void reuse(void)
{
    reused_handle();
    cudaStreamSynchronize(NULL);
    MPI_READS(data, BYTES); /* QUIET: the old stream took turns */
    cudaStreamSynchronize(reused_handle());
    MPI_READS(data, BYTES); /* QUIET */
    reused_handle();
    MPI_READS(data, BYTES); /* WARNING */
    void *old = NULL;
    void *new = NULL;
    cudaMallocAsync(&old, BYTES, stream);
    cudaMemsetAsync(old, 0, BYTES, stream);
    cudaFreeAsync(old, stream);
    cudaMallocAsync(&new, BYTES, second);
    if (new != old) {
        abort();
    }
    cudaStreamSynchronize(second);
    MPI_WRITES(new, BYTES); /* QUIET: that fill was of another allocation */
}

static void captures(void)
{
    cudaGraph_t graph = NULL;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    UPDATE(stream, data, NULL);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(second, event, 0);
    cudaMemsetAsync(data, 0, BYTES, second);
    cudaEventRecord(event, second);
    cudaStreamWaitEvent(stream, event, 0);
    cudaStreamEndCapture(stream, &graph);
    MPI_WRITES(data, BYTES); /* QUIET */
    UPDATE(second, data, NULL);
    MPI_READS(data, BYTES); /* WARNING: the capture is over */
}

static void two_devices(void)
{
    cudaSetDevice(1);
    char *far = device_memory();
    cudaSetDevice(0);
    UPDATE(stream, data, NULL);
    cudaMemcpyPeer(far, 1, data, 0, BYTES);
    cudaSetDevice(1);
    cudaDeviceSynchronize();
    MPI_READS(far, BYTES);  /* QUIET: that copy takes turns with both devices */
    MPI_READS(data, BYTES); /* QUIET */
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    UPDATE(NULL, far, NULL);
    cudaSetDevice(0);
    cudaDeviceSynchronize();
    MPI_READS(far, BYTES); /* WARNING: that was the other device */
    UPDATE(stream, data, NULL);
    cudaSetDevice(1);
    cudaMemset(far, 0, BYTES);
    cudaSetDevice(0);
    cuCtxSynchronize_v2(context);
    MPI_READS(far, BYTES); /* QUIET */
}

static char *busy_on_other_device(char **spare)
{
    cudaSetDevice(1);
    char *far = device_memory();
    *spare = device_memory();
    UPDATE(NULL, far, NULL);
    cudaSetDevice(0);
    return far;
}

static void waits_by_pointer(void)
{
    char *spare = NULL;
    char *far = busy_on_other_device(&spare);
    cudaMemcpy(pageable, spare, 1, cudaMemcpyDeviceToHost);
    MPI_READS(far, BYTES); /* QUIET */
    far = busy_on_other_device(&spare);
    cudaFree(spare);
    MPI_READS(far, BYTES); /* QUIET */
}

static void persistent_requests(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    cudaMemsetAsync(pinned, 0, BYTES, stream);
    MPI_Send_init(pinned, BYTES, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request); /* QUIET */
    MPI_Start(&request);                                                   /* ERROR */
    MPI_Recv(pageable, BYTES, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(*MPI-Checker): it does not know MPI_Start */
    MPI_Request_free(&request);
}

static void nccl(void)
{
    ncclComm_t comm = NULL;
    ncclCommInitAll(&comm, 1, NULL);
    ncclGroupStart();
    ncclAllReduce(other, data, BYTES, ncclInt8, ncclSum, comm, stream);
    ncclGroupEnd();
    MPI_READS(other, BYTES); /* QUIET */
    MPI_READS(data, BYTES);  /* ERROR */
    cudaStreamSynchronize(stream);
    ncclAllReduce(other, data, BYTES, ncclInt8, ncclSum, comm, stream);
    ncclCommDestroy(comm);
    MPI_READS(data, BYTES); /* QUIET: that waits */
}

SCENARIO(stream_order)
{
    void (*const parts[])(void) = {copies_and_fills,
                                   copies_that_wait,
                                   strides,
                                   kernels,
                                   events,
                                   queries,
                                   default_streams,
                                   threads,
                                   other_proofs,
                                   captures,
                                   two_devices,
                                   waits_by_pointer,
                                   reuse,
                                   persistent_requests,
                                   nccl};
    set_up();
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        parts[i]();
        cudaDeviceSynchronize();
    }
    return MPI_Finalize();
}
