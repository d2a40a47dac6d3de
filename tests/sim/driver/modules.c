/* Modules with their functions, which belong to a context, and libraries with their kernels, which do not. */
#include <string.h>

#include "driver.h"

struct code {
    enum kind kind;
    const struct p2psim_image *image;
    CUcontext context;
    struct code *next; /* a kernel's functions, one for each context that asked */
};

/* A module or a library. */
struct container {
    enum kind kind;
    struct code code;
};

static CUresult load(void **handle, const void *image, enum kind kind)
{
    REQUIRE(handle && image);
    if (strncmp(image, P2PSIM_IMAGE_MAGIC, sizeof P2PSIM_IMAGE_MAGIC) != 0 &&
        !(image = ptx_stand_in(image))) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    struct container *container = allocate_zeroed(sizeof *container);
    container->kind = kind;
    container->code = kind == MODULE ? (struct code){FUNCTION, image, context_current(), NULL}
                                     : (struct code){KERNEL, image, NULL, NULL};
    *handle = container;
    return CUDA_SUCCESS;
}

static CUresult unload(void *handle, enum kind kind)
{
    struct container *container = handle;
    TRY(handle_check(container, kind));
    container->kind = DESTROYED;
    for (struct code *code = &container->code; code; code = code->next) {
        code->kind = DESTROYED;
    }
    return CUDA_SUCCESS;
}

static CUresult find(void **code, void *handle, enum kind kind, const char *name)
{
    struct container *container = handle;
    REQUIRE(code && name);
    TRY(handle_check(container, kind));
    if (strcmp(container->code.image->name, name) != 0) {
        return CUDA_ERROR_NOT_FOUND;
    }
    *code = &container->code;
    return CUDA_SUCCESS;
}

static CUresult get_name(const char **name, const void *handle, enum kind kind)
{
    REQUIRE(name && handle);
    TRY(handle_check(handle, kind));
    *name = ((const struct code *)handle)->image->name;
    return CUDA_SUCCESS;
}

/* A parameter is taken to be aligned as the widest scalar that divides its size. */
static size_t aligned_for(size_t offset, size_t size)
{
    size_t lowest_bit = size & -size;
    return round_up(offset, lowest_bit < sizeof(void *) ? lowest_bit : sizeof(void *));
}

size_t parameter_offset(const struct p2psim_image *image, size_t index)
{
    const size_t *sizes = image->parameter_sizes;
    size_t end = 0;
    for (size_t i = 0; i < index; i++) {
        end = aligned_for(end, sizes[i]) + sizes[i];
    }
    return aligned_for(end, sizes[index]);
}

static CUresult get_parameter(const void *handle, enum kind kind, size_t index, size_t *offset, size_t *size)
{
    TRY(handle_check(handle, kind));
    const struct p2psim_image *image = ((const struct code *)handle)->image;
    REQUIRE(offset && index < P2PSIM_MAX_PARAMETERS && image->parameter_sizes[index] > 0);
    *offset = parameter_offset(image, index);
    if (size) {
        *size = image->parameter_sizes[index];
    }
    return CUDA_SUCCESS;
}

CUresult function_image(CUfunction function, CUcontext context, const struct p2psim_image **image)
{
    const struct code *code = (const struct code *)function;
    if (!code || (code->kind != KERNEL && (code->kind != FUNCTION || code->context != context))) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    *image = code->image;
    return CUDA_SUCCESS;
}

CUresult sim_cuModuleLoadData(CUmodule *module, const void *image)
{
    return load((void **)module, image, MODULE);
}

CUresult sim_cuModuleUnload(CUmodule hmod)
{
    return unload(hmod, MODULE);
}

CUresult sim_cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    return find((void **)hfunc, hmod, MODULE, name);
}

/* Options steer a compiler, and there is none. */
/* NOLINTBEGIN(readability-non-const-parameter): the API fixes the types. */
CUresult sim_cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                               void **jitOptionsValues, unsigned numJitOptions,
                               CUlibraryOption *libraryOptions, void **libraryOptionValues,
                               unsigned numLibraryOptions)
{
    REQUIRE(numJitOptions == 0 || (jitOptions && jitOptionsValues));
    REQUIRE(numLibraryOptions == 0 || (libraryOptions && libraryOptionValues));
    return load((void **)library, code, LIBRARY);
}
/* NOLINTEND(readability-non-const-parameter) */

CUresult sim_cuLibraryUnload(CUlibrary library)
{
    return unload(library, LIBRARY);
}

CUresult sim_cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    return find((void **)pKernel, library, LIBRARY, name);
}

CUresult sim_cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel)
{
    struct code *owner = (struct code *)kernel;
    REQUIRE(pFunc);
    TRY(handle_check(owner, KERNEL));
    struct code *function = owner->next;
    while (function && function->context != context_current()) {
        function = function->next;
    }
    if (!function) {
        function = allocate_zeroed(sizeof *function);
        *function = (struct code){FUNCTION, owner->image, context_current(), owner->next};
        owner->next = function;
    }
    *pFunc = (CUfunction)function;
    return CUDA_SUCCESS;
}

CUresult sim_cuFuncGetName(const char **name, CUfunction hfunc)
{
    return get_name(name, hfunc, FUNCTION);
}

CUresult sim_cuKernelGetName(const char **name, CUkernel hfunc)
{
    return get_name(name, hfunc, KERNEL);
}

CUresult sim_cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset, size_t *paramSize)
{
    return get_parameter(func, FUNCTION, paramIndex, paramOffset, paramSize);
}

CUresult sim_cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t *paramOffset, size_t *paramSize)
{
    return get_parameter(kernel, KERNEL, paramIndex, paramOffset, paramSize);
}
