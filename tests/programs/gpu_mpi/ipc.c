/* Rank 0 sends GPU memory to rank 1 through CUDA IPC. IPC_NEEDED in the environment takes away the fallback.
 */
#include "common.h"

#include <cuda.h>
#include <nccl.h>
#include <signal.h>
#include <stdlib.h>

static char *pool_memory(void)
{
    void *memory = NULL;
    cudaMallocAsync(&memory, BYTES, NULL); /* POOL */
    cudaStreamSynchronize(NULL);
    return memory;
}

static char *mapped_memory(void)
{
    const CUmemLocation first = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = first};
    const size_t size = 2 << 20;
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr address = 0;
    cuMemCreate(&handle, size, &properties, 0);
    cuMemAddressReserve(&address, size, 0, 0, 0);
    cuMemMap(address, size, 0, handle, 0);
    cuMemSetAccess(address, size, &(CUmemAccessDesc){first, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1);
    return (char *)address;
}

static int transfer(char *(*allocate)(void))
{
    int rank = start_mpi();
    int devices = 1;
    staging.ipc = getenv("IPC_NEEDED") ? IPC_NEEDED : IPC_TRIED;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    cudaGetDeviceCount(&devices);
    cudaSetDevice(rank % devices);
    char *data = rank == 0 ? allocate() : device_memory();
    for (int i = 0; i < 2; i++) {
        if (rank == 0) {
            MPI_Send(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD); /* SEND */
        } else {
            MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* RECEIVE */
        }
    }
    return MPI_Finalize();
}

SCENARIO(share_plain)
{
    return transfer(device_memory);
}

SCENARIO(share_pool)
{
    return transfer(pool_memory);
}

SCENARIO(share_mapped)
{
    return transfer(mapped_memory);
}

static void reply(const char *data)
{
    MPI_Send(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

SCENARIO(exchange_pools)
{
    int rank = start_mpi();
    cudaSetDevice(rank);
    staging.ipc = IPC_TRIED;
    if (rank == 0) {
        MPI_Send(pool_memory(), BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD); /* FIRST_OFFER */
    }
    MPI_Recv(device_memory(), BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) {
        reply(pool_memory());
    }
    return MPI_Finalize();
}

SCENARIO(stall_on_pool)
{
    int rank = start_mpi();
    cudaSetDevice(rank);
    staging.ipc = IPC_NEEDED;
    stall_on_errors();
    return rank == 0 ? MPI_Send(pool_memory(), BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD)
                     : MPI_Recv(device_memory(), BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The launcher kills rank 0 inside its second send. */
SCENARIO(killed_while_coping)
{
    staging.ipc = IPC_TRIED;
    if (start_mpi() == 1) {
        MPI_Recv(device_memory(), BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return raise(SIGKILL);
    }
    for (const char *data = pool_memory();;) {
        MPI_Send(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    }
}

SCENARIO(share_in_nccl)
{
    ncclComm_t comm = NULL;
    staging.ipc = getenv("IPC_NEEDED") ? IPC_NEEDED : IPC_TRIED;
    ncclCommInitAll(&comm, 1, NULL);
    char *data = pool_memory();
    ncclBroadcast(data, data, BYTES, ncclInt8, 0, comm, NULL); /* BROADCAST */
    cudaStreamSynchronize(NULL);
    return (int)ncclCommDestroy(comm);
}

SCENARIO(share_on_nccls_thread)
{
    staging.nccl_thread = true;
    return share_in_nccl();
}

SCENARIO(share_by_hand)
{
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, pool_memory());
    return 0;
}
