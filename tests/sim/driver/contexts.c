/* Primary and created contexts, and each thread's stack of current ones. */
#include "driver.h"

#define MAX_STACK_DEPTH 64

static struct CUctx_st primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[MAX_STACK_DEPTH];
static _Thread_local int depth;

CUcontext context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static CUresult existence_check(CUcontext context)
{
    if (!context) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    return context->kind == CONTEXT ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_check(CUcontext context)
{
    TRY(existence_check(context));
    return context->sticky_error;
}

CUresult context_after_wait(CUcontext context)
{
    if (context->fault_queued) {
        context->sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    return context->sticky_error;
}

CUresult context_synchronize(CUcontext context)
{
    TRY(context_check(context));
    TRY(capture_forbid_unsafe_call());
    uint64_t ticket = context->last_ticket;
    backlog_wait(context, NULL, ticket);
    if (ticket > context->retired) {
        context->retired = ticket;
    }
    return context_after_wait(context);
}

static void activate(CUcontext context)
{
    static unsigned last_id;
    context->kind = CONTEXT;
    context->id = ++last_id;
}

static void deactivate(CUcontext context)
{
    backlog_drop(context);
    regions_destroy_all_of(context);
    *context = (struct CUctx_st){.kind = DESTROYED,
                                 .device = context->device,
                                 .primary = context->primary,
                                 .references = context->references};
}

CUresult sim_cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    REQUIRE(pctx);
    TRY(device_check(dev));
    CUcontext context = &primaries[dev];
    if (context->kind != CONTEXT) {
        context->device = dev;
        context->primary = true;
        activate(context);
    }
    context->references++;
    *pctx = context;
    return CUDA_SUCCESS;
}

CUresult sim_cuDevicePrimaryCtxRelease_v2(CUdevice dev)
{
    TRY(device_check(dev));
    if (primaries[dev].references == 0) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (--primaries[dev].references == 0) {
        deactivate(&primaries[dev]);
    }
    return CUDA_SUCCESS;
}

SAME_AS(sim_cuDevicePrimaryCtxRelease, sim_cuDevicePrimaryCtxRelease_v2);

CUresult sim_cuDevicePrimaryCtxReset_v2(CUdevice dev)
{
    TRY(device_check(dev));
    deactivate(&primaries[dev]);
    return CUDA_SUCCESS;
}

CUresult sim_cuDevicePrimaryCtxSetFlags_v2(CUdevice dev, unsigned flags)
{
    TRY(device_check(dev));
    primaries[dev].flags = flags;
    return CUDA_SUCCESS;
}

CUresult sim_cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    REQUIRE(flags && active);
    TRY(device_check(dev));
    *flags = primaries[dev].flags;
    *active = primaries[dev].kind == CONTEXT;
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxCreate_v2(CUcontext *pctx, unsigned flags, CUdevice dev)
{
    REQUIRE(pctx);
    TRY(device_check(dev));
    *pctx = allocate_zeroed(sizeof **pctx);
    **pctx = (struct CUctx_st){.device = dev, .flags = flags};
    activate(*pctx);
    return sim_cuCtxPushCurrent_v2(*pctx);
}

CUresult sim_cuCtxCreate_v3(CUcontext *pctx, CUexecAffinityParam *paramsArray, int numParams, unsigned flags,
                            CUdevice dev)
{
    return paramsArray && numParams ? CUDA_ERROR_NOT_SUPPORTED : sim_cuCtxCreate_v2(pctx, flags, dev);
}

CUresult sim_cuCtxCreate_v4(CUcontext *pctx, CUctxCreateParams *ctxCreateParams, unsigned flags, CUdevice dev)
{
    CUctxCreateParams wanted = ctxCreateParams ? *ctxCreateParams : (CUctxCreateParams){0};
    return sim_cuCtxCreate_v3(pctx, wanted.execAffinityParams, wanted.numExecAffinityParams, flags, dev);
}

CUresult sim_cuCtxDestroy_v2(CUcontext ctx)
{
    REQUIRE(ctx);
    if (ctx->primary || ctx->kind != CONTEXT) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    deactivate(ctx);
    if (context_current() == ctx) {
        depth--;
    }
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxPushCurrent_v2(CUcontext ctx)
{
    REQUIRE(ctx);
    (void)*(volatile const unsigned *)&ctx->id; /* a wild one is met here, and not by whoever asks next */
    if (depth == MAX_STACK_DEPTH) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxPopCurrent_v2(CUcontext *pctx)
{
    if (pctx) {
        *pctx = context_current();
    }
    if (depth == 0) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    depth--;
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxSetCurrent(CUcontext ctx)
{
    if (depth > 0) {
        depth--;
    }
    return ctx ? sim_cuCtxPushCurrent_v2(ctx) : CUDA_SUCCESS;
}

CUresult sim_cuCtxGetCurrent(CUcontext *pctx)
{
    REQUIRE(pctx);
    *pctx = context_current();
    return CUDA_SUCCESS;
}

static CUcontext or_current(CUcontext context)
{
    return context ? context : context_current();
}

CUresult sim_cuCtxGetDevice_v2(CUdevice *device, CUcontext ctx)
{
    CUcontext context = or_current(ctx);
    REQUIRE(device);
    /* A primary context keeps its device while it is inactive. */
    if (!context || !context->primary) {
        TRY(existence_check(context));
    }
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxGetDevice(CUdevice *device)
{
    return sim_cuCtxGetDevice_v2(device, NULL);
}

CUresult sim_cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    CUcontext context = or_current(ctx);
    REQUIRE(ctxId);
    TRY(existence_check(context));
    *ctxId = context->id;
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxSynchronize_v2(CUcontext ctx)
{
    return context_synchronize(or_current(ctx));
}

CUresult sim_cuCtxSynchronize(void)
{
    return context_synchronize(context_current());
}
