#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/stream_calls.h"
#include "analyze/rules/memory/suspects.h"

#include <inttypes.h>
#include <string.h>

/* Something that belongs to the context which was current when it was made. */
struct handle {
    const char *noun; /* null for the current context itself */
    struct call made; /* none if unknown; for the current context, the failed call */
};

struct clash {
    struct suspect suspect;
    struct handle handle;
    struct handle needed; /* whose context it should have had */
    struct call ended;    /* or else, the call that ended its context */
    struct device_selection selection;
};

/* Launches are recorded with the function's name, not its handle: these are its latest two contexts. */
struct function {
    struct call loads[2];
};

struct state {
    struct suspects suspects;
    GHashTable *modules;   /* handle -> the call that loaded it */
    GHashTable *functions; /* quark of the name -> struct function */
    GHashTable *endings;   /* context -> the latest call that reset or destroyed it */
};

static void init(void *data)
{
    struct state *state = data;
    suspects_init(&state->suspects);
    state->modules = table_new(g_free);
    state->functions = table_new(g_free);
    state->endings = table_new(g_free);
}

static void clear(void *data)
{
    struct state *state = data;
    g_hash_table_unref(state->endings);
    g_hash_table_unref(state->functions);
    g_hash_table_unref(state->modules);
    suspects_clear(&state->suspects);
}

static uint64_t context_of(const struct call *call)
{
    return call->site ? call->payload->context : 0;
}

static void learn_function(struct state *state, const struct call *call)
{
    const struct call *load = table_get(state->modules, (int64_t)call_handle(call, "hmod"));
    if (load && call_string(call, "name")) {
        struct function *function =
            table_claim(state->functions, g_quark_from_string(call_string(call, "name")), sizeof *function);
        if (context_of(load) != context_of(&function->loads[0])) {
            function->loads[1] = function->loads[0];
        }
        function->loads[0] = *load;
    }
}

static void learn(struct state *state, const struct model *model, const struct call *call)
{
    if (call_ends_context(call) && model_is_gpu_request(model, call)) {
        uint64_t context = devices_ended_context(&model->devices, call);
        table_set(state->endings, (int64_t)context, g_memdup2(call, sizeof *call));
    } else if (call->site->classes == 0 && g_str_has_prefix(call->site->name, "cuModuleLoad")) {
        table_set(state->modules, (int64_t)call_handle(call, "module"), g_memdup2(call, sizeof *call));
    } else if (call->site->classes == CLASS_QUERY && call_is(call, "cuModuleGetFunction")) {
        learn_function(state, call);
    }
}

static struct handle stream_of(const struct model *model, const struct call *call)
{
    uint64_t id = call_stream(call);
    if (id == STREAM_LEGACY || id == STREAM_PER_THREAD) {
        return (struct handle){NULL, *call};
    }
    const struct stream *stream = table_get(model->streams.streams, (int64_t)id);
    return (struct handle){"stream", stream ? stream->made : (struct call){0}};
}

static struct handle event_of(const struct model *model, const char *noun, uint64_t id)
{
    const struct event *event = table_get(model->streams.events, (int64_t)id);
    return (struct handle){noun, event ? event->made : (struct call){0}};
}

static struct handle function_outside(const struct state *state, const struct call *launch, uint64_t context)
{
    const struct function *function =
        table_get(state->functions, g_quark_try_string(call_string(launch, "f")));
    if (!function) {
        return (struct handle){0};
    }
    return (struct handle){"function", function->loads[context_of(&function->loads[0]) == context]};
}

/* A destroyed handle is a mistake of another kind, and its value may have gone to a new one. */
static bool is_known(const struct handle *handle, const struct call *call)
{
    const struct call *made = &handle->made;
    return context_of(made) && !(made->superseded_ns && made->superseded_ns <= call->start_ns);
}

static bool find_ending(const struct state *state, struct clash *clash, struct handle handle)
{
    const struct call *ended = table_get(state->endings, (int64_t)context_of(&handle.made));
    if (!is_known(&handle, &clash->suspect.call) || !ended || ended->id <= handle.made.id) {
        return false;
    }
    clash->handle = handle;
    clash->ended = *ended;
    return true;
}

static bool find_difference(struct clash *clash, struct handle handle, struct handle needed)
{
    clash->handle = handle;
    clash->needed = needed;
    return is_known(&handle, &clash->suspect.call) && is_known(&needed, &clash->suspect.call) &&
           context_of(&handle.made) != context_of(&needed.made);
}

static bool find_clash(const struct inquiry *inquiry, struct clash *clash)
{
    const struct model *model = inquiry->model;
    const struct state *state = inquiry->process_state;
    const struct call *call = &clash->suspect.call;
    if (strstr(call->site->name, "EventElapsedTime")) {
        struct handle start =
            event_of(model, "start event", call_handle(call, "start") | call_handle(call, "hStart"));
        struct handle end =
            event_of(model, "end event", call_handle(call, "end") | call_handle(call, "hEnd"));
        return find_ending(state, clash, start) || find_ending(state, clash, end) ||
               find_difference(clash, start, end);
    }
    struct handle stream = stream_of(model, call);
    struct handle event = event_of(model, "event", call_event(call));
    if (find_ending(state, clash, stream) || find_ending(state, clash, event)) {
        return true;
    }
    if (strstr(call->site->name, "EventRecord")) {
        return find_difference(clash, event, stream);
    }
    return call_has_class(call, CLASS_LAUNCH) &&
           (find_difference(clash, stream, (struct handle){NULL, *call}) ||
            find_difference(clash, function_outside(state, call, context_of(&stream.made)), stream));
}

/* A handle that outlives its context points into freed memory, so the driver may also crash on it. */
static bool may_have_met_bad_handle(const struct call *call)
{
    return (call_is_cuda(call) && !call->finished) || call_returned_cuda_error(call, CUDA_INVALID_HANDLE) ||
           call_returned_cuda_error(call, CUDA_INVALID_CONTEXT) ||
           call_returned_cuda_error(call, CUDA_CONTEXT_DESTROYED);
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    if (call_is_cuda(call) && call_succeeded(call)) {
        learn(inquiry->process_state, inquiry->model, call);
    } else if (call->depth == 0 && may_have_met_bad_handle(call)) {
        struct clash clash = {
            .suspect = {.call = *call, .severity = SEVERITY_ERROR, .needs_crash = !call->finished},
            .selection = devices_selection(&inquiry->model->devices, call->thread)};
        if (find_clash(inquiry, &clash) && (call->finished || clash.ended.site)) {
            suspects_add(inquiry, &clash.suspect, sizeof clash);
        }
    }
}

static char *describe_context(const struct call *call, bool with_handle)
{
    return with_handle ? g_strdup_printf("context 0x%" PRIx64 " of device %d", context_of(call),
                                         call->payload->device)
                       : g_strdup_printf("device %d", call->payload->device);
}

static void explain_difference(const struct inquiry *inquiry, struct finding *finding,
                               const struct clash *clash)
{
    const struct handle *needed = &clash->needed;
    const char *name = clash->suspect.call.site->name;
    const char *noun = clash->handle.noun;
    bool one_device = clash->handle.made.payload->device == needed->made.payload->device;
    g_autofree char *own = describe_context(&clash->handle.made, one_device);
    g_autofree char *other = describe_context(&needed->made, one_device);
    finding_cite(inquiry, finding, &clash->handle.made, "the %s was made on %s", noun, own);
    if (needed->noun) {
        finding_say(finding, "%s failed: its %s belongs to %s, but its %s to %s", name, noun, own,
                    needed->noun, other);
        finding_cite(inquiry, finding, &needed->made, "the %s was made on %s", needed->noun, other);
    } else {
        finding_say(finding, "%s failed: its %s belongs to %s, but %s was current", name, noun, own, other);
        bool chose = clash->selection.call.site;
        finding_cite(inquiry, finding, chose ? &clash->selection.call : NULL, "%s",
                     chose ? "the thread's last choice"
                           : "no choice of a device is on record for this thread");
    }
    finding_advise(finding, "%s",
                   one_device
                       ? "make and use it with one context current; cuDevicePrimaryCtxRetain gives the "
                         "context that the runtime uses"
                       : "keep streams, events and modules for each device, and select that device both "
                         "before making them and before using them");
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct suspect *suspect)
{
    const struct clash *clash = (const struct clash *)suspect;
    if (!clash->ended.site) {
        explain_difference(inquiry, finding, clash);
        return;
    }
    finding_say(finding, "%s was given the %s of a context that %s had ended", suspect->call.site->name,
                clash->handle.noun, clash->ended.site->name);
    finding_cite(inquiry, finding, &clash->handle.made, "the %s was made", clash->handle.noun);
    finding_cite(inquiry, finding, &clash->ended, "its context ended");
    finding_advise(finding, "finish with it before the context ends, or make it again afterwards");
}

static void check(const struct inquiry *inquiry)
{
    suspects_report(inquiry, explain);
}

const struct rule handle_wrong_context_rule = {
    .name = "handle-wrong-context",
    .summary = "A call fails on a stream, event or function of another context",
    .explanation =
        "A stream, an event or a module belongs to the context, and so to the device, that was current\n"
        "when it was made. A call failed with error 400 (invalid handle), 201 or 709, and:\n"
        "\n"
        "- it launches on a stream of another context than the current one, or launches a function from\n"
        "  another context's module;\n"
        "- it records an event on a stream of another context;\n"
        "- it asks for the time between events of two contexts; or\n"
        "- its stream or event was made before `cudaDeviceReset` or `cuCtxDestroy` ended its context.\n"
        "  A crash inside such a call counts too.\n"
        "\n"
        "Keep a set of handles for each device, and select the device before making and before using them.\n"
        "\n"
        "Severity: error.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- waiting on another GPU's event, and querying or synchronising its events and streams;\n"
        "- any call that succeeds, such as a copy on another GPU's stream;\n"
        "- a handle that was destroyed, which is left to `failed-call`;\n"
        "- a library's own calls, and calls that fail during exit.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .per_process = {sizeof(struct state), init, clear},
    .observe = observe,
    .check = check,
};
