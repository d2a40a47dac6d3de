#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/triage.h"
#include "analyze/symbols/names.h"
#include "analyze/trace/call_text.h"

#include <inttypes.h>

enum {
    KERNELS_LISTED = 8
};

static bool is_abort(const struct failure *failure)
{
    return call_is(&failure->call, "MPI_Abort");
}

static bool looks_for_a_gpu(const struct call *call)
{
    return (call_is(call, "cuInit") || call_is(call, "cudaGetDeviceCount") ||
            call_is(call, "cuDeviceGetCount")) &&
           call_found_no_gpu(call);
}

/* A question, or a request that only makes the program faster, to which CUDA says no. */
static bool is_declined(const struct call *call)
{
    static const char *const hints[] = {"*HostRegister", "*MemAdvise", "*MemPrefetchAsync", NULL};
    return (call_has_class(call, CLASS_QUERY) || text_matches_any(call->site->name, hints)) &&
           !call_has_class(call, CLASS_LAST_ERROR) &&
           (call_returned_cuda_error(call, CUDA_INVALID_VALUE) ||
            call_returned_cuda_error(call, CUDA_NOT_FOUND) ||
            call_returned_cuda_error(call, CUDA_NOT_SUPPORTED));
}

/* Failures that healthy programs provoke, because trying is the simplest way to find out. */
static bool is_routine(const struct failure *failure)
{
    const struct call *call = &failure->call;
    bool needless = call_returned_cuda_error(call, CUDA_PEER_NOT_ENABLED) ||
                    call_returned_cuda_error(call, CUDA_ALREADY_REGISTERED) ||
                    call_returned_cuda_error(call, CUDA_NOT_REGISTERED);
    bool cannot_clear = call->site->api == API_DRIVER;
    return call_is(call, "MPI_File_open") || call_found_no_gpu(call) ||
           ((needless || is_declined(call)) && (failure->cleared.site || cannot_clear)) ||
           (call_returned_cuda_error(call, CUDA_OUT_OF_MEMORY) &&
            (failure->cleared.site || (cannot_clear && failure->next_work_ns)));
}

/* A program that gives up may allocate on its way out, so it has to have worked or ended well. */
static bool recovered_by_retry(const struct model *model, const struct failure *failure)
{
    if (!failure->retried.site) {
        return false;
    }
    bool ended_badly = model->failures.aborted || !(triage_exited_well(model) || triage_was_cut_short(model));
    return !ended_badly || model->failures.last_use_ns >= failure->retried.start_ns ||
           process_may_lack_calls(model->process, failure->retried.start_ns, INT64_MAX);
}

static enum severity judge(const struct model *model, const struct failure *failure)
{
    const struct call *call = &failure->call;
    bool retry_unknown =
        call_returned_cuda_error(call, CUDA_OUT_OF_MEMORY) && triage_reaction_unknown(model, failure);
    bool may_have_coped = ((looks_for_a_gpu(call) || retry_unknown) && !triage_exited_badly(model)) ||
                          (is_routine(failure) && triage_went_on(model, failure));
    bool ends_with_success = is_abort(failure) && call_int(call, "errorcode", 1) == 0;
    return may_have_coped || ends_with_success ? SEVERITY_NOTE : triage_severity(model, failure);
}

static void cite_kernels(const struct inquiry *inquiry, struct finding *finding,
                         const struct failure *failure)
{
    const GArray *kernels = failure->kernels;
    for (guint i = 0; i < MIN(kernels->len, KERNELS_LISTED); i++) {
        const struct queued_kernel *kernel = &g_array_index(kernels, struct queued_kernel, i);
        finding_cite(inquiry, finding, &kernel->launch,
                     "queued since the last clean synchronisation: %s (%" PRId64 " launch%s)",
                     name_demangle(kernel->name), kernel->count, kernel->count == 1 ? "" : "es");
    }
    if (kernels->len > KERNELS_LISTED) {
        finding_cite(inquiry, finding, NULL, "and %u more, queued earlier", kernels->len - KERNELS_LISTED);
    }
    if (process_may_lack_calls(inquiry->model->process, 0, failure->call.start_ns)) {
        finding_cite(inquiry, finding, NULL,
                     "calls are missing from the trace, so other kernels may have been queued");
    } else if (kernels->len == 0) {
        finding_cite(inquiry, finding, NULL, "no launch since the last clean synchronisation is on record");
    }
}

/* An allocation that seemed to be retried may just have gone unchecked. */
static void cite_earlier_shortage(const struct inquiry *inquiry, struct finding *finding,
                                  const struct failure *failure)
{
    const GPtrArray *all = inquiry->model->failures.all;
    for (guint i = 0; all->pdata[i] != failure; i++) {
        const struct failure *earlier = all->pdata[i];
        if (recovered_by_retry(inquiry->model, earlier)) {
            finding_cite(inquiry, finding, &earlier->call, "earlier, an allocation had failed");
            return;
        }
    }
}

static const char *general_advice(const struct failure *failure)
{
    const struct call *call = &failure->call;
    if (call_has_class(call, CLASS_LAST_ERROR)) {
        return "the error comes from an earlier call that is not on record; check the launches and library "
               "calls "
               "just before this line";
    }
    if (call_returned_cuda_error(call, CUDA_OUT_OF_MEMORY)) {
        return "check the size, and see with nvidia-smi what else holds memory on this GPU";
    }
    if (call_has_class(call, CLASS_FREE) && call_returned_cuda_error(call, CUDA_INVALID_VALUE)) {
        return "pass the very pointer that the allocation gave, to the call that goes with it: cudaFree for "
               "cudaMalloc, cudaFreeHost for cudaMallocHost, free for malloc";
    }
    if (call_found_no_gpu(call)) {
        return "if the program should use a GPU, check nvidia-smi, CUDA_VISIBLE_DEVICES and the job's "
               "allocation";
    }
    if (call_is(failure->inner.site ? &failure->inner : call, "cuInit")) {
        return cuda_start_advice(call->payload->result);
    }
    return "check the arguments above; 'p2ptrace show' lists the calls that led here";
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct failure *failure)
{
    const struct call *call = &failure->call;
    g_autofree char *result = call_describe_result(call);
    triage_cite_failure(inquiry, finding, failure);
    if (is_abort(failure)) {
        finding->reaction = true;
        finding_say(finding, "MPI_Abort ended the job with code %d", call_int(call, "errorcode", 0));
        finding_advise(finding,
                       "read what the program printed just before, and the condition around this line");
    } else if (call_async_error(call)) {
        finding_say(finding, "%s revealed %s, from earlier work on the communicator", call->site->name,
                    call_async_error(call));
        finding_advise(finding, "run with NCCL_DEBUG=WARN for NCCL's reason; 'p2ptrace show --name "
                                "\"nccl*\"' lists the calls that led here");
    } else if (failure->kernels) {
        finding_say(finding, "%s returned %s, which work queued earlier on the GPU caused", call->site->name,
                    result);
        cite_kernels(inquiry, finding, failure);
        finding_advise(finding, "run with CUDA_LAUNCH_BLOCKING=1 to single out the kernel, or under "
                                "compute-sanitizer to find its line");
    } else {
        finding_say(finding, "%s %s %s", call->site->name,
                    call_has_class(call, CLASS_LAST_ERROR) ? "revealed" : "failed with", result);
        cite_earlier_shortage(inquiry, finding, failure);
        finding_advise(
            finding, "%s",
            triage_cite_device_count(inquiry, finding, failure)
                ? "choose an ordinal below the count; CUDA_VISIBLE_DEVICES or the scheduler may hide GPUs"
                : general_advice(failure));
    }
}

/* Whether later failures may be its consequences. */
static bool left_unhandled(const struct failure *failure)
{
    return failure->finding && failure->finding->severity != SEVERITY_NOTE &&
           !(failure->cleared.site && failure->next_work_ns);
}

/* An abort is how a program reacts to an error, whichever rule explained that. */
static bool follows_explained_error(const struct model *model, const struct failure *abort)
{
    const GPtrArray *all = model->failures.all;
    for (guint i = 0; all->pdata[i] != abort; i++) {
        if (left_unhandled(all->pdata[i])) {
            return true;
        }
    }
    return false;
}

static bool has_own_cause(const struct failure *failure, const struct failure *first)
{
    return (failure->kernels || call_has_class(&failure->call, CLASS_LAST_ERROR)) &&
           failure->call.payload->result != first->call.payload->result;
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct failure *first = NULL; /* to whose finding later failures are only added as evidence */
    guint index = 0;
    for (struct failure *failure; (failure = triage_next(model, &index));) {
        if (recovered_by_retry(model, failure) ||
            (is_abort(failure) && !first && follows_explained_error(model, failure))) {
            continue;
        }
        if (first && !has_own_cause(failure, first) &&
            !inquiry_same_cause(inquiry, &failure->call, &first->call)) {
            finding_cite_later(inquiry, first->finding, &failure->call);
            continue;
        }
        struct finding *finding = inquiry_find(inquiry, failure, judge(model, failure), NULL);
        if (finding) {
            explain(inquiry, finding, failure);
        }
        if (!first && left_unhandled(failure) && !failure->finding->suppressions) {
            first = failure;
        }
    }
}

const struct rule failed_call_rule = {
    .name = "failed-call",
    .summary = "The first failure in a process that no other rule explains",
    .explanation =
        "A CUDA, MPI or NCCL call returned an error, `ncclCommGetAsyncError` reported one, or the\n"
        "program called `MPI_Abort`. Later failures in that process often follow from the first, so\n"
        "they are listed under it, unless it is only a note, or the program cleared it and went on\n"
        "to work with success. Two kinds always get a finding of their own:\n"
        "\n"
        "- A sticky error, such as 700 (illegal address), comes from a kernel and not from the call\n"
        "  that returns it. The finding lists the kernels and NCCL calls queued since the last clean\n"
        "  synchronisation.\n"
        "- An error that `cudaGetLastError` reveals and that no recorded call returned.\n"
        "\n"
        "Severity: error, even if the program clears it. These are notes when the process exits with 0,\n"
        "or had gone on and is still running or was killed:\n"
        "\n"
        "- a failed `MPI_File_open` (`MPI_File_delete` is not traced);\n"
        "- errors 705 (peer access not enabled), 712 and 713 (memory already, or not, registered), when\n"
        "  cleared or returned by the driver;\n"
        "- likewise, errors 1, 500 and 801 (invalid, not found, not supported) from a query, a prefetch,\n"
        "  `cudaMemAdvise` or `cudaHostRegister`;\n"
        "- a lack of memory that is cleared, or returned by the driver and followed by work;\n"
        "- errors 100, 35 and 34 (no GPU, or no driver). From `cuInit` or a count of the devices, they\n"
        "  are notes in a process that did not finish too.\n"
        "\n"
        "It is also a note when a retry may be among dropped calls; for `MPI_Abort` with code 0, or in a\n"
        "job that has another warning or error on any rank; and when a library such as cuBLAS made the\n"
        "call. The last is a warning if the process then exits with an error.\n"
        "\n"
        "It cannot see an error that ends the process inside a call, as MPI's default error handler\n"
        "does. `died-inside-call` reports that where the trace shows it; otherwise the call is listed as\n"
        "unfinished, and this rule as not checked in full. With `MPI_ERRORS_RETURN` the error is recorded.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- not-ready polls, and error 704 (peer access already enabled);\n"
        "- failures inside a call that succeeded or was dropped;\n"
        "- an allocation that lacks memory, when the thread's retry succeeds: one from the same place, of\n"
        "  the same size, or after the error was cleared. It is reported all the same if the process\n"
        "  then exits with an error, aborts or crashes, with no copy, fill or launch after the retry;\n"
        "- errors during exit;\n"
        "- queries that the runtime or a library makes for itself;\n"
        "- queries that answer with an error, such as `cuPointerGetAttribute` on host memory;\n"
        "- a refused `cuMemCreate` that asks for a fabric handle, which is how PyTorch looks for one;\n"
        "- `cudaGetLastError` repeating an error, and `MPI_Abort` after one that is reported.\n",
    .layers = LAYER_ANY | LAYER_DEVICE_QUERIES,
    .check = check,
};
