#include "analyze/symbols/place.h"

#include "analyze/base/text.h"

#include <string.h>

/* By name and not by folder: clusters install these anywhere, and programs under /usr. */
/* clang-format off */
static const char *const vendor_libraries[] = {
    /* the system and the compilers */
    "ld-*.so*", "libc[.-]*", "libdl[.-]*", "libpthread[.-]*", "libgcc_s[.-]*", "libstdc++.*", "libc++*",
    "libgfortran[.-]*", "libgomp[.-]*", "libomp.*", "libomptarget*", "libiomp5.*", "lib[alt]san.*",
    "libacccuda*", "libaccdevice.*", "libacchost.*", "libcudadevice.*", "libnvf.*", "libnvomp.*",
    /* CUDA */
    "libcuda.*", "libcudart[.-]*", "libcupti[.-]*", "libcublas*", "libcudnn*", "libcufft*", "libcufile*",
    "libcurand*", "libcusolver*", "libcusparse*", "libcutensor*", "libnccl*", "libnvidia-*", "libnvshmem*",
    "libp2ptrace.*", NULL,
};

/* MPI and its transports. */
static const char *const mpi_libraries[] = {
    "libmpi.*", "libmpi_*", "libmpich*", "libmpifort.*", "libopen-pal.*", "libopen-rte.*", "libpmix.*", "mca_*",
    "libmca_*", "libuc[cmpst][._]*", "libfabric.*", "libhcoll.*", "libhwloc.*", "hwloc_*", "libpsm2.*", NULL,
};

/* They only pass on the calls that the program makes. */
static const char *const fortran_bindings[] = {"libcudafor*", NULL};

/* The interpreter and its own modules. Some builds have their lines, which say nothing of a script. */
static const char *const python_files[] = {
    "*/python", "*/python[23]", "*/python[23].[0-9]", "*/python[23].[0-9][0-9]", "*/python3.[0-9][0-9]t",
    "*/libpython[23]*.so*", "*/lib-dynload/*", NULL,
};

/* What a script reaches the libraries through, and its author does not build. */
static const char *const python_packages[] = {"*/site-packages/*", "*/dist-packages/*", "*/libffi.so*", NULL};

static const char *const toolkit_sources[] = {
    "*/cuda_runtime.h", "*/cuda_runtime_api.h", "*/include/crt/*", "*.cudafe1.*", "*/targets/*-linux/include/*",
    "*/include/cub/*", "*/include/thrust/*", "*/include/c++/*", "/usr/include/*", NULL,
};

/* What a static runtime calls its functions, inside and at its entry points. */
static const char *const runtime_functions[] = {
    "cuda[A-Z]*", "__cuda*", "cudart::*", "libcudart_static_*", NULL,
};

static const char *const exit_functions[] = {
    "exit", "__run_exit_handlers", "__cxa_finalize", "_dl_fini", NULL,
};
/* clang-format on */

bool module_is_vendors(const char *path)
{
    return module_is_mpis(path) || (path && text_matches_any(path_tail(path), vendor_libraries));
}

bool module_is_mpis(const char *path)
{
    return path && text_matches_any(path_tail(path), mpi_libraries);
}

bool module_is_fortran_binding(const char *path)
{
    return path && text_matches_any(path_tail(path), fortran_bindings);
}

bool module_is_pythons(const char *path)
{
    return text_matches_any(path, python_files);
}

static bool is_launch_stub(const struct frame *frame)
{
    return frame->function && strstr(frame->function, "__device_stub_");
}

/* "fill" from "ns::fill<int>", as a mangled name would hold it: "4fill". */
static char *mangled_identifier(const char *function)
{
    g_autofree char *qualified = g_strndup(function, strcspn(function, "<"));
    const char *colon = strrchr(qualified, ':');
    const char *name = colon ? colon + 1 : qualified;
    return g_strdup_printf("%zu%s", strlen(name), name);
}

/*
 * For <<<>>>, nvcc calls a host function with the kernel's name and line, which calls a stub named after
 * it. A tail call can remove the former, so the frame after the stub may well be the program's.
 */
static bool is_kernel_host_function(const struct frame *frames, size_t level)
{
    if (!frames[level].function) {
        return false;
    }
    g_autofree char *identifier = mangled_identifier(frames[level].function);
    for (; level > 0 && is_launch_stub(&frames[level - 1]); level--) {
        if (strstr(frames[level - 1].function, identifier)) {
            return true;
        }
    }
    return false;
}

static bool is_programs(const struct frame *frames, size_t level)
{
    const struct frame *frame = &frames[level];
    return frame->module && !module_is_vendors(frame->module) && !module_is_fortran_binding(frame->module) &&
           !text_matches_any(frame->file, toolkit_sources) && g_strcmp0(frame->function, "_start") != 0 &&
           !is_launch_stub(frame) && !is_kernel_host_function(frames, level);
}

/* A static runtime lies in the program's own file, and most of its functions have no name at all. */
static size_t level_past_static_runtime(const struct frame *frames, size_t count)
{
    size_t past = 0;
    for (size_t level = 0; level < count && !(frames[level].line && is_programs(frames, level)); level++) {
        if (text_matches_any(frames[level].function, runtime_functions)) {
            past = level + 1;
        }
    }
    return past;
}

static struct frame without_line(struct frame frame)
{
    frame.file = NULL;
    frame.line = 0;
    return frame;
}

static bool is_from_script(const struct frame *caller, const struct frame *frames, size_t count)
{
    if (caller->line ||
        !(module_is_pythons(caller->module) || text_matches_any(caller->module, python_packages))) {
        return false;
    }
    for (size_t level = 0; level < count; level++) {
        if (module_is_pythons(frames[level].module)) {
            return true;
        }
    }
    return false;
}

struct place place_of_stack(const struct frame *frames, size_t count)
{
    struct place place = {0};
    for (size_t level = level_past_static_runtime(frames, count); level < count && !place.frame.line;
         level++) {
        if (!is_programs(frames, level)) {
            continue;
        }
        struct frame frame =
            module_is_pythons(frames[level].module) ? without_line(frames[level]) : frames[level];
        if (!place.caller.module) {
            place.caller = place.frame = frame;
        }
        if (frame.line) {
            place.frame = frame;
        }
    }
    if (!place.frame.module && count > 0) {
        /* A library's own thread: name the library, without passing its line off as the program's. */
        place.frame = without_line(frames[0]);
    }
    for (size_t level = 0; level < count; level++) {
        place.during_exit |= text_matches_any(frames[level].function, exit_functions);
    }
    place.from_script = is_from_script(&place.caller, frames, count);
    return place;
}

bool places_share_line(const struct place *left, const struct place *right)
{
    const struct frame *a = &left->frame;
    const struct frame *b = &right->frame;
    return a->line == b->line &&
           (a->line ? a->file == b->file : a->module == b->module && a->offset == b->offset);
}
