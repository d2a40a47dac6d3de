/* In front of the simulated NCCL: an in-place ncclBroadcast on one rank, which only exports its buffer. */
#include "staging.h"

#include <cuda.h>
#include <nccl.h>
#include <pthread.h>

#define UNUSED __attribute__((unused))

struct export
{
    CUcontext context;
    CUdeviceptr buffer;
    CUresult result;
};

static void *export_buffer(void *data)
{
    struct export *export = data;
    CUipcMemHandle handle;
    cuCtxSetCurrent(export->context);
    export->result = cuIpcGetMemHandle(&handle, export->buffer);
    return NULL;
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff UNUSED, size_t count UNUSED,
                           ncclDataType_t datatype UNUSED, int root UNUSED, ncclComm_t comm UNUSED,
                           cudaStream_t stream UNUSED)
{
    struct export export = {.buffer = (CUdeviceptr)sendbuff};
    pthread_t proxy;
    cuCtxGetCurrent(&export.context);
    if (staging.nccl_thread) {
        pthread_create(&proxy, NULL, export_buffer, &export);
        pthread_join(proxy, NULL);
    } else {
        export_buffer(&export);
    }
    return export.result != CUDA_SUCCESS && staging.ipc == IPC_NEEDED ? ncclUnhandledCudaError : ncclSuccess;
}
