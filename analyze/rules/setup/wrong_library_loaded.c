#include "analyze/model/cuda_errors.h"
#include "analyze/rules/setup/absent_library.h"
#include "analyze/rules/setup/circumstances.h"
#include "analyze/trace/call_text.h"

static const struct mismatch {
    enum cuda_error error;
    const char *meaning;
    const char *advice;
} mismatches[] = {
    {CUDA_STUB_LIBRARY, "libcuda is the toolkit's stub, which is only for linking",
     "take the stubs folder out of LD_LIBRARY_PATH and the program's RPATH, and run on a node that has the "
     "driver"},
    {CUDA_INSUFFICIENT_DRIVER, "the driver is too old for the CUDA runtime",
     "build with a toolkit of the driver's major version, update the driver, or use the cuda-compat package"},
    {CUDA_CALL_NEEDS_NEWER_DRIVER, "the driver is too old for this function",
     "update the driver, use the cuda-compat package, or avoid this function"},
    {CUDA_UNSUPPORTED_PTX, "the driver is too old to compile the program's PTX",
     "build machine code for this GPU (nvcc -arch=sm_NN), or use a toolkit no newer than the driver"},
    {CUDA_DRIVER_MISMATCH, "libcuda does not match the kernel's driver",
     "keep other copies of libcuda off the library path; after an update of the driver, restart the node"},
    {CUDA_COMPAT_UNSUPPORTED, "libcuda is a forward-compatibility driver, which this GPU does not support",
     "take the compat folder off the library path"},
};
static const struct mismatch *const stub = &mismatches[0];

static bool has_stub(const struct model *model)
{
    return reader_property(model->reader, "cuda.library_is_stub") != NULL;
}

/* With the stub, notes the first call to fail at any depth, but prefers one that the program is behind. */
static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct call *first = inquiry->process_state;
    const struct model *model = inquiry->model;
    if (call_is_cuda(call) && call->payload->failed && has_stub(model) &&
        (!first->site || (model_origin(model, first) == ORIGIN_LIBRARY && call->depth == 0 &&
                          model_origin(model, call) != ORIGIN_LIBRARY))) {
        *first = *call;
    }
}

static const struct mismatch *find_mismatch(const struct model *model, const struct call *call)
{
    if (call_returned_cuda_error(call, CUDA_INSUFFICIENT_DRIVER)) {
        if (has_stub(model)) {
            return stub;
        }
        /* The runtime also says so when there is no driver at all. */
        if (!reader_property(model->reader, "cuda.driver_version")) {
            return NULL;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(mismatches); i++) {
        if (call_returned_cuda_error(call, mismatches[i].error)) {
            return &mismatches[i];
        }
    }
    return NULL;
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                    const struct mismatch *mismatch)
{
    static const char *const runtimes[] = {"libcudart[.-]*", NULL};
    const struct model *model = inquiry->model;
    g_autofree char *result = call_describe_result(call);
    finding_say(finding, "%s: %s returned %s", mismatch->meaning, call->site->name, result);
    cite_with_maker(inquiry, finding, call, "the first call to fail");
    const char *library = reader_property(model->reader, "cuda.library");
    g_autofree char *version = describe_driver_version(model);
    if (library) {
        finding_cite(inquiry, finding, NULL, "libcuda is %s%s%s", library, version ? ", for CUDA up to " : "",
                     version ? version : "");
    }
    const struct module *runtime = loaded_library(model, runtimes);
    if (runtime && mismatch != stub) {
        finding_cite(inquiry, finding, NULL, "the runtime is %s", runtime->path);
    }
    const char *path = reader_variable(model->reader, "LD_LIBRARY_PATH");
    if (path && mismatch == stub) {
        finding_cite(inquiry, finding, NULL, "LD_LIBRARY_PATH is %s", path);
    }
    finding_advise(finding, "%s", mismatch->advice);
}

/* A program may try a newer function, and do without it. */
static enum severity judge(const struct model *model, const struct failure *failure)
{
    bool coped = call_returned_cuda_error(&failure->call, CUDA_CALL_NEEDS_NEWER_DRIVER) &&
                 failure->cleared.site && !triage_exited_badly(model);
    return coped ? SEVERITY_NOTE : triage_severity(model, failure);
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    struct finding *claimed = NULL;
    for (guint i = 0; i < model->failures.all->len; i++) {
        struct failure *failure = model->failures.all->pdata[i];
        const struct mismatch *mismatch = failure->finding ? NULL : find_mismatch(model, &failure->call);
        struct finding *finding =
            mismatch ? find_first_of_many(inquiry, failure, judge(model, failure), &claimed) : NULL;
        if (finding) {
            explain(inquiry, finding, &failure->call, mismatch);
        }
    }
    const struct call *first = inquiry->process_state;
    if (!claimed && first->site) {
        struct quote cause = quote_cause(model, first);
        struct finding *finding = inquiry_flag(
            inquiry, &cause, model_origin(model, first) == ORIGIN_LIBRARY ? SEVERITY_NOTE : SEVERITY_WARNING,
            NULL);
        if (finding) {
            explain(inquiry, finding, first, stub);
        }
    }
    absent_library_check(inquiry);
}

const struct rule wrong_library_loaded_rule = {
    .name = "wrong-library-loaded",
    .summary = "libcuda is the stub or too old, or a library that a setting needs is absent",
    .explanation =
        "The finding names the file that was loaded, its version, and the first call to fail.\n"
        "\n"
        "- `libcuda` is the toolkit's stub (error 34), usually because `lib64/stubs` is on the library "
        "path.\n"
        "- The driver is too old for the runtime (35), for a function (36) or for the program's PTX (222).\n"
        "- `libcuda` does not fit the kernel's driver (803) or the GPU (804).\n"
        "- Cray MPICH has `MPICH_GPU_SUPPORT_ENABLED=1` and no `libmpi_gtl_cuda`.\n"
        "- `UCX_TLS` names a CUDA transport, the process uses a GPU, and its UCX has no `libuct_cuda`.\n"
        "\n"
        "Severity: error when a call failed, or the process ended inside `MPI_Init`; otherwise a warning. A\n"
        "note when only a library's call failed and the run went on, or the program cleared error 36.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- an older driver of the same major version, and a forward-compatibility driver, while calls work;\n"
        "- a node with no driver, which is a matter for `failed-call`;\n"
        "- settings of an MPI or a UCX that is not loaded, and a `UCX_TLS` that excludes with `^`.\n"
        "\n"
        "A static runtime's error 35 never reaches the driver or CUPTI, so it cannot be seen.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .per_process = {.size = sizeof(struct call)},
    .observe = observe,
    .check = check,
};
