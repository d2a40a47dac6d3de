/*
 * Case D's stand-in for a collective library. Like a CUDA-aware MPI, it stages device buffers through the
 * host. Built with HAS_OFFLOAD, and switched on by its setting, it waits for ever on an in-place one.
 */
#include <cuda.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef HAS_OFFLOAD
#define HAS_OFFLOAD 1
#endif

static bool is_on_device(const void *buffer)
{
    unsigned type = 0;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)buffer) ==
               CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_DEVICE;
}

static bool offloads(void)
{
    const char *setting = getenv("OMPI_MCA_coll_hcoll_enable");
    return HAS_OFFLOAD && setting != NULL && strcmp(setting, "1") == 0;
}

__attribute__((noinline)) static void wait_for_offload(MPI_Comm comm)
{
    int rank = 0;
    char path[64];
    PMPI_Comm_rank(comm, &rank);
    snprintf(path, sizeof path, "stalled-device.%d", rank);
    mkfifo(path, S_IRUSR | S_IWUSR);
    /* Open for writing too, so that the read sees no end of file. */
    int device = open(path, O_RDWR);
    char completion = 0;
    if (device < 0 || read(device, &completion, 1) != 1) {
        perror(path);
        abort();
    }
    close(device);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    if (!is_on_device(recvbuf)) {
        return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    }
    if (sendbuf == MPI_IN_PLACE && offloads()) {
        wait_for_offload(comm);
    }
    int size = 0;
    PMPI_Type_size(datatype, &size);
    size_t bytes = (size_t)count * (size_t)size;
    void *staged = malloc(bytes);
    cuMemcpyDtoH(staged, (CUdeviceptr)(sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf), bytes);
    int result = PMPI_Allreduce(MPI_IN_PLACE, staged, count, datatype, op, comm);
    cuMemcpyHtoD((CUdeviceptr)recvbuf, staged, bytes);
    free(staged);
    return result;
}
