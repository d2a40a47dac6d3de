/* MPI_Send and MPI_Recv of MPI_BYTE take GPU memory. With STAGING_DENIED set, it says that they do not. */
#include "staging.h"

#include <cuda.h>
#include <mpi.h>
#include <stdlib.h>

int MPIX_Query_cuda_support(void); /* NOLINT(readability-redundant-declaration): only MPICH has it in mpi.h */

struct staging staging;

int MPIX_Query_cuda_support(void)
{
    return getenv("STAGING_DENIED") == NULL;
}

static bool is_on_device(const void *buffer)
{
    unsigned type = 0;
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    cuPointerGetAttributes(1, &attribute, (void *[]){&type}, (CUdeviceptr)buffer);
    return type == CU_MEMORYTYPE_DEVICE;
}

static int conclude(bool worked, MPI_Comm comm)
{
    if (!worked) {
        PMPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
    }
    return worked ? MPI_SUCCESS : MPI_ERR_OTHER;
}

/* As in Open MPI, one event serves for ever, so it works only in the context where it was made. */
static bool copy(void *to, const void *from, int bytes)
{
    static CUevent event;
    return !staging.rejects && (event || cuEventCreate(&event, 0) == CUDA_SUCCESS) &&
           cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, (size_t)bytes, NULL) == CUDA_SUCCESS &&
           cuEventRecord(event, NULL) == CUDA_SUCCESS && cuEventSynchronize(event) == CUDA_SUCCESS;
}

static bool offer(const void *buffer, int peer, MPI_Comm comm)
{
    CUipcMemHandle handle;
    bool exported = cuIpcGetMemHandle(&handle, (CUdeviceptr)buffer) == CUDA_SUCCESS;
    bool taken = false;
    PMPI_Send(&handle, exported ? sizeof handle : 0, MPI_BYTE, peer, 0, comm);
    PMPI_Recv(&taken, 1, MPI_C_BOOL, peer, 0, comm, MPI_STATUS_IGNORE);
    return taken;
}

static bool take(void *buffer, int bytes, int peer, MPI_Comm comm, MPI_Status *status)
{
    static const CUipcMemHandle none;
    CUipcMemHandle handle = none;
    CUdeviceptr theirs = 0;
    PMPI_Recv(&handle, sizeof handle, MPI_BYTE, peer, 0, comm, status);
    bool taken = handle.reserved[0] != 0 &&
                 cuIpcOpenMemHandle(&theirs, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) == CUDA_SUCCESS &&
                 copy(buffer, (void *)theirs, bytes);
    if (theirs) {
        cuIpcCloseMemHandle(theirs);
    }
    PMPI_Send(&taken, 1, MPI_C_BOOL, peer, 0, comm);
    return taken;
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    if (tag < 0 || !is_on_device(buf)) {
        return PMPI_Send(buf, count, datatype, dest, tag, comm);
    }
    bool done = staging.ipc != IPC_OFF && offer(buf, dest, comm);
    if (!done && staging.ipc != IPC_NEEDED) {
        void *staged = malloc((size_t)count);
        done = copy(staged, buf, count) && PMPI_Send(staged, count, datatype, dest, tag, comm) == MPI_SUCCESS;
        free(staged);
    }
    return conclude(done, comm);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    if (!is_on_device(buf)) {
        return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
    }
    bool done = staging.ipc != IPC_OFF && take(buf, count, source, comm, status);
    if (!done && staging.ipc != IPC_NEEDED) {
        void *staged = malloc((size_t)count);
        done = PMPI_Recv(staged, count, datatype, source, tag, comm, status) == MPI_SUCCESS &&
               copy(buf, staged, count);
        free(staged);
    }
    return conclude(done, comm);
}

static void wander(void)
{
    CUcontext before = NULL;
    CUcontext first = NULL;
    if (!staging.wanders) {
        return;
    }
    cuInit(0);
    cuCtxGetCurrent(&before);
    cuDevicePrimaryCtxRetain(&first, 0);
    cuCtxSetCurrent(first);
    if (staging.comes_back) {
        cuCtxSetCurrent(before);
    }
}

int MPI_Init(int *argc, char ***argv)
{
    if (staging.probes) {
        CUevent event = NULL;
        cuInit(0);
        cuEventCreate(&event, 0);
    }
    wander();
    return PMPI_Init(argc, argv);
}

int MPI_Barrier(MPI_Comm comm)
{
    wander();
    return PMPI_Barrier(comm);
}
