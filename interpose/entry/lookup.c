#include "interpose/entry/lookup.h"

#include "interpose/base/guard.h"
#include "interpose/base/traced_names.h"
#include "interpose/entry/apis.h"
#include "interpose/entry/cupti.h"
#include "interpose/entry/pool.h"
#include "interpose/entry/proc_address.h"

#include <dlfcn.h>

/* A runtime's function gets the row that is right for the runtime that it came from. */
static void *wrap_runtime_function(uint32_t first_code, const char *name, void *address)
{
    for (uint32_t code = first_code; code != 0; code = code_of_symbol(name, code)) {
        for (uint32_t runtime = 1; runtime <= CODE_RUNTIMES; runtime++) {
            uint32_t versioned = code | runtime << CODE_RUNTIME_SHIFT;
            if ((code_row(code)->runtimes & 1U << (runtime - 1)) != 0 &&
                loader_has_version(address, name, code_version(versioned))) {
                return pool_wrap(versioned, address);
            }
        }
    }
    return address;
}

static void *wrap(const char *name, void *address, uintptr_t caller)
{
    cupti_notice_lookup(name, caller);
    uint32_t code = code_of_symbol(name, 0);
    if (code == 0) {
        return proc_address_wrap(name, address);
    }
    bool is_runtime = (code & CODE_API_MASK) == CODE_CUDA_RUNTIME;
    return is_runtime ? wrap_runtime_function(code, name, address) : pool_wrap(code, address);
}

/*
 * The driver and CUPTI look one another up, and those calls are not the program's. UCX patches the code at
 * the addresses that it finds, to learn of every allocation; our stubs lead to the patched code, so both see
 * them.
 */
static bool wants_real_address(uintptr_t caller)
{
    struct loaded_file file;
    return loader_file_at(caller, &file) &&
           (loader_name_starts(file.path, "libcupti") || loader_name_starts(file.path, "libcuda.so") ||
            loader_name_starts(file.path, "libucm"));
}

static bool is_variable(const void *address)
{
    struct loaded_file file;
    return loader_file_at((uintptr_t)address, &file) && file.is_data;
}

/* Reached by a jump, so the return address is the program's. */
static void *dlsym_traced(void *handle, const char *name)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    void *address = loader_next_dlsym()(handle, name);
    struct guard guard = guard_enter();
    /* Our own export is not an answer, and RTLD_DEFAULT also searches what the caller was loaded with. */
    if (loader_is_ours((uintptr_t)address) || (address == NULL && handle == RTLD_DEFAULT)) {
        address = handle == RTLD_DEFAULT ? loader_default_symbol(caller, name)
                                         : loader_symbol(RTLD_NEXT, name, NULL);
        if (address == NULL) {
            loader_next_dlsym()(RTLD_NEXT, name); /* fails too, and so leaves the error for dlerror */
        } else {
            dlerror();
        }
    }
    if (address != NULL && !guard.was_up && !is_variable(address) && !wants_real_address(caller)) {
        address = wrap(name, address, caller);
    }
    guard_leave(guard);
    return address;
}

BEFORE_SANITIZER dlsym_function *lookup_choose_dlsym(void *handle, const char *name)
{
    return handle != RTLD_NEXT && name != NULL && name_may_be_traced(name) ? dlsym_traced
                                                                           : loader_next_dlsym();
}
