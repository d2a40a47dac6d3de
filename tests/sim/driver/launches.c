/* Runs kernels and host functions, and decides which memory a kernel can reach. */
#include <setjmp.h>
#include <string.h>

#include "driver.h"

#define MAX_THREADS_PER_BLOCK 1024

/* Of the kernel that is running; the driver's lock allows only one. */
static CUcontext kernel_context;
static jmp_buf kernel_fault;

static bool can_reach(CUcontext context, const struct region *region, CUdeviceptr start, size_t size)
{
    switch (region->kind) {
    case REGION_DEVICE:
        return region->device == context->device || peer_is_enabled(context, region->context);
    case REGION_POOLED:
        return region->pool->accessible[context->device];
    case REGION_RESERVED:
        return vmm_is_accessible(region, start, size, context->device);
    default:
        return true;
    }
}

static void *kernel_memory(const void *address, size_t bytes)
{
    CUdeviceptr start = (CUdeviceptr)address;
    const struct region *region = region_at(start);
    char *contents = region ? region_bytes(region, start, bytes) : NULL;
    if (!contents || !can_reach(kernel_context, region, start, bytes)) {
        longjmp(kernel_fault, 1);
    }
    if (region->kind == REGION_DEVICE && !peer_write_arrives(kernel_context, region->context)) {
        /* The kernel may only want to read, so it gets the contents, in a copy that is never freed. */
        return memcpy(allocate_zeroed(bytes), contents, bytes);
    }
    return contents;
}

/* A fault does not fail the launch: it shows when someone waits. */
static CUresult run_kernel(const struct work *work, CUcontext context)
{
    const char *faulting = settings()->faulting_kernel;
    kernel_context = context;
    if (faulting && strcmp(faulting, work->image->name) == 0) {
        context->fault_queued = true;
    } else if (setjmp(kernel_fault) == 0) {
        work->image->run(&work->launch);
    } else {
        kernel_context->fault_queued = true;
    }
    return CUDA_SUCCESS;
}

/* Graphs and the backlog outlive the caller's variables. */
static void **copy_arguments(void *const *arguments, const size_t *sizes)
{
    void **copies = allocate_zeroed(P2PSIM_MAX_PARAMETERS * sizeof *copies);
    for (size_t i = 0; sizes[i] > 0; i++) {
        copies[i] = memcpy(allocate_zeroed(sizes[i]), arguments[i], sizes[i]);
    }
    return copies;
}

static CUresult unpack(void *const *option, const struct p2psim_image *image, void **arguments)
{
    char *buffer = NULL;
    const size_t *bytes = NULL;
    for (; option[0] != CU_LAUNCH_PARAM_END; option += 2) {
        REQUIRE(option[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || option[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
        buffer = option[0] == CU_LAUNCH_PARAM_BUFFER_POINTER ? option[1] : buffer;
        bytes = option[0] == CU_LAUNCH_PARAM_BUFFER_SIZE ? option[1] : bytes;
    }
    REQUIRE(buffer && bytes);
    for (size_t i = 0; image->parameter_sizes[i] > 0; i++) {
        REQUIRE(parameter_offset(image, i) + image->parameter_sizes[i] <= *bytes);
        arguments[i] = buffer + parameter_offset(image, i);
    }
    return CUDA_SUCCESS;
}

CUresult sim_cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                            unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                            unsigned sharedMemBytes __attribute__((unused)), CUstream hStream,
                            void **kernelParams, void **extra)
{
    struct work work = {.run = run_kernel,
                        .launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                   .block = {blockDimX, blockDimY, blockDimZ},
                                   .arguments = kernelParams,
                                   .memory = kernel_memory}};
    uint64_t threads = (uint64_t)blockDimX * blockDimY * blockDimZ;
    TRY(stream_resolve(&hStream));
    TRY(function_image(f, hStream->context, &work.image));
    void *unpacked[P2PSIM_MAX_PARAMETERS];
    if (extra) {
        REQUIRE(!kernelParams);
        TRY(unpack(extra, work.image, unpacked));
        work.launch.arguments = kernelParams = unpacked;
    }
    REQUIRE(gridDimX && gridDimY && gridDimZ && threads > 0 && threads <= MAX_THREADS_PER_BLOCK);
    REQUIRE(kernelParams || work.image->parameter_sizes[0] == 0);
    if (kernelParams && (capture_is_open(hStream->capture) || stream_is_held(hStream))) {
        work.launch.arguments = copy_arguments(kernelParams, work.image->parameter_sizes);
    }
    return stream_submit(hStream, &work);
}

CUresult sim_cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams, void **extra)
{
    REQUIRE(config);
    return sim_cuLaunchKernel(f, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                              config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                              kernelParams, extra);
}

CUresult sim_cuLaunchCooperativeKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                       unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                                       unsigned sharedMemBytes, CUstream hStream, void **kernelParams)
{
    return sim_cuLaunchKernel(f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
                              sharedMemBytes, hStream, kernelParams, NULL);
}

static CUresult run_waiting_kernel(const struct work *work, CUcontext context)
{
    kernel_context = context;
    if (setjmp(kernel_fault) != 0) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    return work->kernel(work->state, kernel_memory) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult launch_waiting_kernel(CUstream stream, waiting_kernel kernel, void *state, size_t state_bytes)
{
    TRY(stream_resolve(&stream));
    if (capture_is_open(stream->capture)) {
        state = memcpy(allocate_zeroed(state_bytes), state, state_bytes);
    }
    return stream_submit(
        stream, &(struct work){
                    .run = run_waiting_kernel, .kernel = kernel, .state = state, .state_bytes = state_bytes});
}

static CUresult run_host_function(const struct work *work, CUcontext context __attribute__((unused)))
{
    work->host_function(work->host_data);
    return CUDA_SUCCESS;
}

CUresult sim_cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    REQUIRE(fn);
    return stream_submit(
        hStream, &(struct work){.run = run_host_function, .host_function = fn, .host_data = userData});
}
