/* GPU memory in an MPI that says it takes none. The stand-in leaves these calls to it. */
#include "common.h"

#include <signal.h>
#include <stdio.h>

SCENARIO(reduce_on_device)
{
    cudaSetDevice(start_mpi());
    char *data = device_memory();
    char result[BYTES];
    MPI_Allreduce(data, result, BYTES, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD); /* REDUCE */
    return MPI_Finalize();
}

SCENARIO(crash_in_a_later_call)
{
    static char host[BYTES];
    MPI_Request request = MPI_REQUEST_NULL;
    start_mpi();
    MPI_Irecv(device_memory(), BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request); /* POST */
    MPI_Ssend(host, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);                      /* PROGRESS */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}

SCENARIO(rejected)
{
    start_mpi();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    char *data = device_memory();
    staging.rejects = true;
    MPI_Send(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD); /* REJECTED */
    MPI_Send(data, BYTES, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    return MPI_Finalize();
}

SCENARIO(bad_tag)
{
    start_mpi();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Send(device_memory(), BYTES, MPI_BYTE, 0, -7, MPI_COMM_WORLD);
    return MPI_Finalize();
}

SCENARIO(wait_for_ever)
{
    start_mpi();
    return MPI_Recv(device_memory(), BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(crash_elsewhere)
{
    start_mpi();
    MPI_READS(device_memory(), BYTES);
    return raise(SIGSEGV);
}

SCENARIO(harmless_buffers)
{
    int rank = start_mpi();
    cudaSetDevice(rank);
    char *data = device_memory();
    char *pinned = pinned_memory();
    char *managed = managed_memory();
    MPI_Allreduce(pinned, managed, BYTES, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    MPI_Bcast(data, 0, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Ssend(data, BYTES, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Reduce(pinned, rank == 0 ? managed : data, BYTES, MPI_BYTE, MPI_BOR, 0, MPI_COMM_WORLD);
    MPI_Scatter(rank == 0 ? managed : data, 8, MPI_BYTE, pinned, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
    printf("done\n");
    return MPI_Finalize();
}
