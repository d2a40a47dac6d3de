#include "interpose/entry/proc_address.h"

#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/entry/apis.h"
#include "interpose/entry/pool.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/cuda_vendor.h"
#include "interpose/recorder/recording.h"

#include <stdio.h>

/* The vendor's values. */
enum {
    PER_THREAD_DEFAULT_STREAM = 2,
    SECOND_FORM_SINCE = 12000
};

typedef int first_form(const char *name, void **function, int version, uint64_t flags);
typedef int second_form(const char *name, void **function, int version, uint64_t flags, int *status);

static const char *const symbols[] = {"cuGetProcAddress", "cuGetProcAddress_v2"};
static void *real[2];

struct request {
    bool is_second_form;
    const char *name;
    int version;
    uint64_t flags;
};

static int ask(const struct request *request, int version, void **function, int *status)
{
    void *next = __atomic_load_n(&real[request->is_second_form], __ATOMIC_ACQUIRE);
    if (next == NULL) {
        struct guard guard = guard_enter();
        next = loader_symbol_anywhere(symbols[request->is_second_form], NULL);
        __atomic_store_n(&real[request->is_second_form], next, __ATOMIC_RELEASE);
        guard_leave(guard);
    }
    if (next == NULL) {
        return CUDA_ERROR_NOT_FOUND;
    }
    return request->is_second_form
               ? ((second_form *)next)(request->name, function, version, request->flags, status)
               : ((first_form *)next)(request->name, function, version, request->flags);
}

/* A version later than the tables may stand for a signature that they do not know. */
static bool is_known_variant(const struct request *request, const void *address)
{
    void *known = NULL;
    int status = 0;
    return request->version <= TABLES_CUDA_VERSION ||
           (ask(request, TABLES_CUDA_VERSION, &known, &status) == CUDA_SUCCESS && known == address);
}

static void *wrap(const struct request *request, void *address)
{
    uint32_t code = code_of_name(CODE_CUDA_DRIVER, request->name, strlen(request->name), request->version,
                                 (request->flags & PER_THREAD_DEFAULT_STREAM) != 0);
    if (code == 0 && strcmp(request->name, symbols[0]) != 0) {
        return address;
    }
    if (is_known_variant(request, address)) {
        return code != 0 ? pool_wrap(code, address)
                         : proc_address_wrap(symbols[request->version >= SECOND_FORM_SINCE], address);
    }
    if (recording_start()) {
        char reason[2 * LONGEST_SYMBOL];
        snprintf(reason, sizeof reason, "%s of CUDA version %d is newer than this p2ptrace", request->name,
                 request->version);
        fact_property(SECTION_BLIND_SPOT, "cuda-driver", reason);
    }
    return address;
}

static int look_up(const struct request *request, void **function, int *status)
{
    int result = ask(request, request->version, function, status);
    struct guard guard = guard_enter();
    if (result == CUDA_SUCCESS && !guard.was_up && request->name != NULL && function != NULL &&
        *function != NULL) {
        *function = wrap(request, *function);
    }
    guard_leave(guard);
    return result;
}

EXPORTED int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags)
{
    return look_up(&(struct request){false, name, version, flags}, function, NULL);
}

EXPORTED int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status)
{
    return look_up(&(struct request){true, name, version, flags}, function, status);
}

void *proc_address_wrap(const char *symbol, void *address)
{
    void *const ours[] = {(void *)cuGetProcAddress, (void *)cuGetProcAddress_v2};
    for (size_t form = 0; form < 2 && !loader_is_ours((uintptr_t)address); form++) {
        if (strcmp(symbol, symbols[form]) == 0) {
            __atomic_store_n(&real[form], address, __ATOMIC_RELEASE);
            return ours[form];
        }
    }
    return address;
}
