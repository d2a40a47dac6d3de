#include "interpose/entry/cupti.h"

#include "include/array.h"
#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/base/say.h"
#include "interpose/entry/cupti_callback.h"
#include "interpose/entry/static_runtime.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/recording.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The vendor's values. */
enum {
    CUPTI_SUCCESS = 0,
    CUPTI_ERROR_NOT_INITIALIZED = 15,
    CUPTI_DOMAIN_RUNTIME_API = 2
};

typedef int subscribe_function(void **subscriber, void *callback, void *context);
typedef int subscribe_v2_function(void **subscriber, void *callback, void *context, void *options);

static struct {
    int (*unsubscribe)(void *subscriber);
    void *subscriber;    /* ours, while we hold it */
    const char *absence; /* why we do not */
    bool is_decided;
    bool has_static_runtime;
} cupti;

enum attempt {
    NOT_LOADABLE,
    REFUSED,
    SUBSCRIBED,
};

static enum attempt subscribe_to(const char *path)
{
    subscribe_function *real_subscribe = NULL;
    int (*enable)(uint32_t on, void *subscriber, int domain, uint32_t id) = NULL;
    int (*get_name)(int domain, uint32_t id, const char **name) = NULL;
    void *library = loader_open(path, false);
    if (library == NULL || !LOADER_BIND(real_subscribe, library, "cuptiSubscribe") ||
        !LOADER_BIND(enable, library, "cuptiEnableCallback") ||
        !LOADER_BIND(get_name, library, "cuptiGetCallbackName") ||
        !LOADER_BIND(cupti.unsubscribe, library, "cuptiUnsubscribe")) {
        return NOT_LOADABLE;
    }
    void *subscriber = NULL;
    if (real_subscribe(&subscriber, (void *)cupti_callback, NULL) != CUPTI_SUCCESS) {
        return REFUSED;
    }
    size_t enabled = 0;
    for (uint32_t id = 1; id < CUPTI_CALLBACK_IDS; id++) {
        const char *name = NULL;
        enabled += get_name(CUPTI_DOMAIN_RUNTIME_API, id, &name) == CUPTI_SUCCESS && name != NULL &&
                   cupti_callback_learn(id, name) &&
                   enable(1, subscriber, CUPTI_DOMAIN_RUNTIME_API, id) == CUPTI_SUCCESS;
    }
    if (enabled == 0) {
        cupti.unsubscribe(subscriber);
        return REFUSED;
    }
    __atomic_store_n(&cupti.subscriber, subscriber, __ATOMIC_RELEASE);
    return SUBSCRIBED;
}

/* The newest first, since it knows the most calls; but it refuses a driver older than itself. */
static enum attempt subscribe_in(const char *root, const char *folder)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8",
                                        "libcupti.so"};
    enum attempt best = NOT_LOADABLE;
    for (size_t i = 0; root != NULL && best != SUBSCRIBED && i < ARRAY_LENGTH(names); i++) {
        char path[1024];
        bool fits = (size_t)snprintf(path, sizeof path, "%s%s%s", root, folder, names[i]) < sizeof path;
        enum attempt attempt = fits ? subscribe_to(path) : NOT_LOADABLE;
        best = MAX(best, attempt);
    }
    return best;
}

/* Toolkits keep it off the loader's path more often than on it. */
static enum attempt subscribe_anywhere(void)
{
    static const char *const folders[] = {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"};
    const char *const roots[] = {getenv("CUDA_HOME"),       getenv("CUDA_PATH"),    getenv("CUDA_ROOT"),
                                 getenv("NVHPC_CUDA_HOME"), getenv("CONDA_PREFIX"), "/usr/local/cuda"};
    enum attempt best = subscribe_in("", "");
    for (size_t i = 0; best != SUBSCRIBED && i < ARRAY_LENGTH(roots) * ARRAY_LENGTH(folders); i++) {
        enum attempt attempt =
            subscribe_in(roots[i / ARRAY_LENGTH(folders)], folders[i % ARRAY_LENGTH(folders)]);
        best = MAX(best, attempt);
    }
    return best;
}

/* Null on success, or the reason for failure. */
static const char *subscribe(const char *path)
{
    switch (path != NULL ? subscribe_to(path) : subscribe_anywhere()) {
    case NOT_LOADABLE:
        return path != NULL ? "the file that P2PTRACE_CUPTI names is not a loadable libcupti"
                            : "libcupti was not found; set P2PTRACE_CUPTI to its path";
    case REFUSED:
        return "CUPTI refused: another tool holds it, or it is newer than the driver";
    default:
        return NULL;
    }
}

static const char *decide(const struct settings *settings)
{
    if (settings->cupti == CUPTI_OFF) {
        return "P2PTRACE_CUPTI is off";
    }
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    if (settings->cupti == CUPTI_AUTO &&
        ((injected != NULL && injected[0] != '\0') || loader_has_file_named("libcupti"))) {
        return "CUPTI was left to another tool in the process; P2PTRACE_CUPTI=on takes it";
    }
    const char *failure = subscribe(settings->cupti_path);
    if (failure != NULL && settings->cupti == CUPTI_ON) {
        say("not using CUPTI: %s", failure);
    }
    return failure;
}

static void record_state(void)
{
    const char *absence = __atomic_load_n(&cupti.absence, __ATOMIC_ACQUIRE);
    fact_property(SECTION_PROPERTY, "cuda.cupti", absence == NULL ? "on" : "off");
    if (absence != NULL && __atomic_load_n(&cupti.has_static_runtime, __ATOMIC_ACQUIRE)) {
        fact_property(SECTION_BLIND_SPOT, "cuda-runtime", absence);
    }
}

static void notice_runtime(const char *name, uintptr_t caller)
{
    /* A runtime asks from inside the program's first CUDA call; anyone else may never make one. */
    const char *owner = static_runtime_owner(name, caller);
    if (owner != NULL ? !recording_start() : !recording_is_on() || recording_settings()->cupti != CUPTI_ON) {
        return;
    }
    if (owner != NULL) {
        fact_property(SECTION_PROPERTY, "cuda.static_runtime", owner);
        __atomic_store_n(&cupti.has_static_runtime, true, __ATOMIC_RELEASE);
    }
    if (!__atomic_exchange_n(&cupti.is_decided, true, __ATOMIC_ACQ_REL)) {
        __atomic_store_n(&cupti.absence, decide(recording_settings()), __ATOMIC_RELEASE);
    }
    record_state();
}

/* CUPTI takes one subscriber, and the program's own comes first. */
static void give_way(void)
{
    void *subscriber = __atomic_exchange_n(&cupti.subscriber, NULL, __ATOMIC_ACQ_REL);
    if (subscriber != NULL) {
        cupti.unsubscribe(subscriber);
        __atomic_store_n(&cupti.absence, "CUPTI was given up midway to another subscriber", __ATOMIC_RELEASE);
        if (recording_is_on()) {
            record_state();
        }
    }
}

static void *make_way_for(const char *symbol, const void *caller)
{
    struct guard guard = guard_enter();
    give_way();
    void *next = loader_symbol_for((uintptr_t)caller, symbol, NULL);
    next = next != NULL ? next : loader_symbol_anywhere(symbol, NULL);
    guard_leave(guard);
    return next;
}

EXPORTED int cuptiSubscribe(void **subscriber, void *callback, void *context)
{
    subscribe_function *next = (subscribe_function *)make_way_for(__func__, __builtin_return_address(0));
    return next == NULL ? CUPTI_ERROR_NOT_INITIALIZED : next(subscriber, callback, context);
}

EXPORTED int cuptiSubscribe_v2(void **subscriber, void *callback, void *context, void *options)
{
    subscribe_v2_function *next =
        (subscribe_v2_function *)make_way_for(__func__, __builtin_return_address(0));
    return next == NULL ? CUPTI_ERROR_NOT_INITIALIZED : next(subscriber, callback, context, options);
}

void cupti_notice_lookup(const char *name, uintptr_t caller)
{
    if (static_runtime_might_ask(name)) {
        notice_runtime(name, caller);
    } else if (strncmp(name, "cuptiSubscribe", strlen("cuptiSubscribe")) == 0) {
        give_way();
    }
}
