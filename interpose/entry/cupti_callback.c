#include "interpose/entry/cupti_callback.h"

#include "interpose/base/guard.h"
#include "interpose/cuda/api.h"
#include "interpose/cuda/kernel_names.h"
#include "interpose/entry/apis.h"
#include "interpose/entry/entry.h"
#include "interpose/recorder/record.h"
#include "interpose/recorder/recording.h"

#include <stdlib.h>

/* The start of the vendor's CUpti_CallbackData. */
struct cupti_callback_data {
    int is_exit;
    const char *function;
    const void *parameters;
    const int *result;
    const char *kernel;
    void *context;
    uint32_t context_id;
    uint64_t *memo; /* kept from entry to exit */
};

static uint32_t codes[CUPTI_CALLBACK_IDS];

bool cupti_callback_learn(uint32_t id, const char *name)
{
    const char *ending = strrchr(name, '_');
    long version = ending == NULL || ending[1] != 'v' ? 0 : strtol(ending + 2, NULL, 10);
    if (version <= 0 || version > TABLES_CUDA_VERSION) {
        return false;
    }
    size_t prefix = strspn(name, "_");
    size_t length = prefix + strcspn(name + prefix, "_");
    codes[id] = code_of_name(CODE_CUDA_RUNTIME, name, length, (int)version, strstr(name, "_pt") != NULL);
    return codes[id] != 0;
}

/* A shared runtime's call has come through its symbol already. */
static bool is_on_record(void)
{
    const struct call *open = record_innermost();
    return open != NULL && open->source == SOURCE_FRAME && open->signature->api == &cuda_runtime_api;
}

static uint64_t begin(uint32_t code, const struct cupti_callback_data *data, struct frame_registers caller)
{
    const struct origin *origin = is_on_record() ? NULL : entry_origin(code | CODE_BY_CUPTI);
    if (origin != NULL && data->parameters == NULL && origin->signature->count > 0) {
        recording_count_missed_call();
        return 0;
    }
    struct call *call =
        origin == NULL ? NULL : record_begin(origin, data->parameters, SOURCE_STRUCT, &caller);
    if (call == NULL) {
        return 0;
    }
    if (kernel_is_launched_by(call) && data->kernel != NULL) {
        kernel_names_set(call, data->kernel);
    }
    return call->token;
}

void cupti_callback(void *context, int domain, uint32_t id, const struct cupti_callback_data *data)
{
    (void)context;
    (void)domain;
    if (id >= CUPTI_CALLBACK_IDS || codes[id] == 0) {
        return;
    }
    struct guard guard = guard_enter();
    if (!data->is_exit && guard.was_up) {
        *data->memo = 0;
        recording_count_missed_call();
    } else if (!data->is_exit) {
        *data->memo = begin(codes[id], data, arch_frame_caller(__builtin_frame_address(0)));
    } else if (*data->memo != 0 && !guard.was_up) {
        record_end(*data->memo, *data->result, data->parameters);
    }
    guard_leave(guard);
}
