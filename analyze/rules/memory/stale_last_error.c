#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/memory/suspects.h"
#include "analyze/trace/call_text.h"

/* A thread's last error, and what the thread has done since. */
struct leftover {
    struct suspect suspect; /* the call that revealed it */
    struct call source;
    struct call outermost; /* the source, or the call that it was made inside */
    struct call work;      /* the latest that succeeded, which the error seems to be about */
};

struct state {
    struct suspects suspects;
    GHashTable *leftovers; /* by thread */
};

static void init(void *data)
{
    struct state *state = data;
    suspects_init(&state->suspects);
    state->leftovers = table_new(g_free);
}

static void clear(void *data)
{
    struct state *state = data;
    g_hash_table_unref(state->leftovers);
    suspects_clear(&state->suspects);
}

static void reveal(const struct inquiry *inquiry, struct leftover *leftover, const struct call *call)
{
    if (call->depth > 0 || !leftover->work.site ||
        call->payload->result != leftover->source.payload->result ||
        process_may_lack_calls(inquiry->model->process, leftover->source.start_ns, call->start_ns)) {
        return;
    }
    /* After a launch it is a check. Anywhere else it may be meant to clear the error. */
    bool checks_launch = call_has_class(&leftover->work, CLASS_LAUNCH);
    leftover->suspect =
        (struct suspect){.call = *call, .severity = checks_launch ? SEVERITY_WARNING : SEVERITY_NOTE};
    suspects_add(inquiry, &leftover->suspect, sizeof *leftover);
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    GHashTable *leftovers = ((struct state *)inquiry->process_state)->leftovers;
    bool asks = call_has_class(call, CLASS_LAST_ERROR);
    if (call->payload->failed && call->site->api == API_RUNTIME && !asks &&
        !call_returned_sticky_error(call)) {
        *(struct leftover *)table_claim(leftovers, call->thread, sizeof(struct leftover)) =
            (struct leftover){.source = *call, .outermost = *model_outermost(inquiry->model, call)};
        return;
    }
    struct leftover *leftover = call_is_cuda(call) ? table_get(leftovers, call->thread) : NULL;
    if (leftover && asks) {
        /* A peek leaves the error in place, but the program has now seen it. */
        reveal(inquiry, leftover, call);
        g_hash_table_remove(leftovers, (void *)call->thread);
    } else if (leftover && call->depth == 0 && call_succeeded(call) &&
               call_has_class(call, CLASS_LAUNCH | CLASS_COPY | CLASS_SET | CLASS_ALLOCATE)) {
        leftover->work = *call;
    }
}

/* Whether the failure does no harm but for the error that it leaves behind. */
static bool is_harmless(const struct model *model, const struct failure *failure)
{
    if (!failure) {
        return true;
    }
    const struct call *call = &failure->call;
    return call_returned_cuda_error(call, CUDA_PEER_ALREADY_ENABLED) ||
           call_returned_cuda_error(call, CUDA_PEER_NOT_ENABLED) ||
           call_returned_cuda_error(call, CUDA_ALREADY_REGISTERED) ||
           call_returned_cuda_error(call, CUDA_NOT_REGISTERED) || call_is(call, "cudaPointerGetAttributes") ||
           failure->retried.site || model_origin(model, call) == ORIGIN_LIBRARY ||
           (failure->finding && failure->finding->severity == SEVERITY_NOTE);
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct leftover *leftover)
{
    const struct call *source = &leftover->source;
    g_autofree char *result = call_describe_result(&leftover->suspect.call);
    finding_say(finding, "%s returned %s, which an earlier %s had left behind",
                leftover->suspect.call.site->name, result, source->site->name);
    bool nested = source->depth > 0 && leftover->outermost.site;
    finding_cite(inquiry, finding, source, "the error comes from this call%s%s", nested ? " inside " : "",
                 nested ? leftover->outermost.site->name : "");
    finding_cite(inquiry, finding, &leftover->work, "it is not about this call, which succeeded in between");
    finding_advise(
        finding, "%s",
        source->depth > 0 || model_origin(inquiry->model, source) == ORIGIN_LIBRARY
            ? "a library left the error: call cudaGetLastError right after the call into it"
            : "check the earlier call's result. If it may fail, call cudaGetLastError right after it: "
              "calls that succeed do not clear the error");
}

static void report_leftover(const struct inquiry *inquiry, const struct leftover *leftover)
{
    const struct model *model = inquiry->model;
    const struct suspect *suspect = &leftover->suspect;
    struct failure *failure =
        leftover->source.depth == 0 ? failures_of_call(&model->failures, &leftover->source) : NULL;
    const char *explainer = failure && failure->finding ? failure->finding->rule : NULL;
    enum severity severity = explainer && explainer != inquiry->rule->name ? SEVERITY_NOTE : SEVERITY_ERROR;
    if (is_harmless(model, failure)) {
        severity = suspect->severity;
        if (severity == SEVERITY_NOTE) {
            return;
        }
    }
    if (model_place(model, &suspect->call).during_exit) {
        return;
    }
    struct failure revealed = {.call = suspect->call, .count = suspect->count};
    struct finding *finding = inquiry_find(inquiry, &revealed, severity, NULL);
    if (failure && !explainer) {
        failure->finding = revealed.finding;
    }
    if (finding) {
        explain(inquiry, finding, leftover);
    }
}

static void check(const struct inquiry *inquiry)
{
    const GPtrArray *all = ((const struct state *)inquiry->process_state)->suspects.all;
    for (guint i = 0; i < all->len; i++) {
        report_leftover(inquiry, all->pdata[i]);
    }
}

const struct rule stale_last_error_rule = {
    .name = "stale-last-error",
    .summary = "cudaGetLastError returns an error left by an earlier, unrelated call",
    .explanation =
        "A failed runtime call leaves its error with the thread until `cudaGetLastError` takes it; calls\n"
        "that succeed do not clear it. Here a launch, copy, fill or allocation succeeded in between, so\n"
        "the check after it, by `cudaGetLastError` or `cudaPeekAtLastError`, blames the wrong call. The\n"
        "finding is at the check, and shows the call that really failed.\n"
        "\n"
        "Check every result. After a call that is allowed to fail, call `cudaGetLastError` at once.\n"
        "\n"
        "Severity:\n"
        "\n"
        "- error, in place of `failed-call`, when the earlier failure is a mistake in itself;\n"
        "- a note when another rule reports that mistake;\n"
        "- a warning when it is harmless, and the check follows a launch. Harmless are errors 704, 705,\n"
        "  712 and 713, an allocation that was retried, a library's own calls, and what another rule\n"
        "  only notes.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- clearing the error at once, or after only queries, choices of device, frees and waits;\n"
        "- clearing a harmless error anywhere but after a launch;\n"
        "- sticky errors, which come from a kernel;\n"
        "- checks that a library makes, and checks when calls since the failure were dropped.\n",
    .layers = LAYER_RUNTIME,
    .per_process = {sizeof(struct state), init, clear},
    .observe = observe,
    .check = check,
};
