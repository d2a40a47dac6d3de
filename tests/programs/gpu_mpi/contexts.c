/* MPI calls that change the context, or come in the wrong one. One rank sends to itself. */
#include "common.h"

#include <pthread.h>
#include <stdlib.h>

static int send_to_self(const char *data)
{
    static char host[BYTES];
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(host, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    int result = MPI_Send(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD); /* SEND */
    if (result != MPI_SUCCESS) {
        MPI_Cancel(&request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return result;
}

static void start_on_device(int device)
{
    cudaSetDevice(device); /* CHOOSE */
    start_mpi();
    if (!getenv("ERRORS_ARE_FATAL")) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    }
}

SCENARIO(moved_by_init)
{
    staging.wanders = true;
    start_on_device(1);
    device_memory();
    return MPI_Finalize();
}

SCENARIO(moved_and_chosen_again)
{
    start_on_device(1);
    staging.wanders = true;
    MPI_Barrier(MPI_COMM_WORLD); /* BARRIER */
    cudaSetDevice(1);
    device_memory();
    return MPI_Finalize();
}

SCENARIO(healthy_contexts)
{
    staging.wanders = true;
    start_on_device(1);
    cudaSetDevice(1);
    send_to_self(device_memory());
    staging.comes_back = true;
    MPI_Barrier(MPI_COMM_WORLD);
    send_to_self(device_memory());
    cudaSetDevice(0);
    send_to_self(pinned_memory());
    MPI_WRITES(device_memory(), BYTES);
    cudaDeviceReset();
    return MPI_Finalize();
}

SCENARIO(device_changed)
{
    start_on_device(0);
    send_to_self(device_memory());
    cudaSetDevice(1);
    send_to_self(device_memory());
    return MPI_Finalize();
}

SCENARIO(stall_after_change)
{
    start_on_device(0);
    stall_on_errors();
    send_to_self(device_memory());
    cudaSetDevice(1);
    return send_to_self(device_memory());
}

SCENARIO(device_reset)
{
    start_on_device(0);
    send_to_self(device_memory());
    cudaDeviceReset(); /* RESET */
    send_to_self(device_memory());
    return MPI_Finalize();
}

SCENARIO(rejected_elsewhere)
{
    start_on_device(0);
    cudaSetDevice(1);
    staging.rejects = true;
    send_to_self(device_memory());
    return MPI_Finalize();
}

SCENARIO(rejected_after_a_probe)
{
    staging.probes = staging.rejects = true;
    start_mpi();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    send_to_self(device_memory());
    return MPI_Finalize();
}

static void *send_from_thread(void *data)
{
    send_to_self(data);
    return NULL;
}

SCENARIO(thread_without_context)
{
    int provided = 0;
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    pthread_create(&thread, NULL, send_from_thread, device_memory());
    pthread_join(thread, NULL);
    return MPI_Finalize();
}

SCENARIO(bad_tag_elsewhere)
{
    start_on_device(0);
    send_to_self(device_memory());
    cudaSetDevice(1);
    MPI_Send(device_memory(), BYTES, MPI_BYTE, 0, -7, MPI_COMM_WORLD);
    return MPI_Finalize();
}
