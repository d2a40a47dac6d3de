#include "interpose/entry/entry.h"

#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/say.h"
#include "interpose/base/weak_references.h"
#include "interpose/entry/apis.h"
#include "interpose/entry/pool.h"
#include "interpose/journal/facts.h"
#include "interpose/mpi/callers.h"
#include "interpose/recorder/recording.h"
#include "interpose/stack/modules.h"

#include <dlfcn.h>

/* Libraries that were opened privately can each have a runtime of their own. */
struct binding {
    struct binding *next;
    struct address_range callers;
    uint64_t unloads; /* it holds only until the next */
    void *target;
};

struct entry {
    struct origin origin; /* without a signature, its calls are not recorded */
    struct binding *bindings;
    bool is_declined; /* by its API or a setting, which is no loss to count */
};

static PROCESS_LOCAL struct map entries; /* by code */

static bool declines(uint32_t code, void *target)
{
    const struct api *api = code_api(code);
    if (api->prepare != NULL && !api->prepare(target)) {
        return true;
    }
    if (code_is_mpi(code) || !code_row(code)->is_device_query ||
        !recording_settings()->omits_device_queries) {
        return false;
    }
    fact_property(SECTION_BLIND_SPOT, "device-queries", "P2PTRACE_DEVICE_QUERIES is off");
    return true;
}

static struct entry *add_entry(uint32_t code, void *target)
{
    bool is_on = recording_start();
    bool is_declined = is_on && declines(code, target);
    lock_acquire();
    struct entry *entry = (struct entry *)map_get(&entries, code);
    if (entry == NULL && (entry = memory_allocate(sizeof *entry)) != NULL) {
        entry->is_declined = is_declined;
        if (is_on && !is_declined) {
            char symbol[LONGEST_SYMBOL];
            code_symbol(code, symbol);
            entry->origin = (struct origin){
                .signature = code_signature(code),
                .symbol = fact_text(symbol),
                .route = fact_text(code & CODE_BY_CUPTI    ? "cupti"
                                   : code & CODE_BY_LOOKUP ? "lookup"
                                                           : "symbol"),
                .language = fact_text(code & CODE_FROM_FORTRAN ? "fortran" : "c"),
            };
        }
        map_put(&entries, code, (uintptr_t)entry);
    }
    lock_release();
    return entry;
}

static const struct origin *origin_of(const struct entry *entry)
{
    if (entry != NULL && entry->origin.signature != NULL) {
        return recording_is_on() ? &entry->origin : NULL;
    }
    if (entry == NULL || !entry->is_declined) {
        recording_count_missed_call();
    }
    return NULL;
}

const struct origin *entry_origin(uint32_t code)
{
    const struct entry *entry = (const struct entry *)map_get(&entries, code);
    return origin_of(entry != NULL ? entry : add_entry(code, NULL));
}

static void *bound_target(const struct entry *entry, uintptr_t caller)
{
    const struct binding *binding =
        entry == NULL ? NULL : __atomic_load_n(&entry->bindings, __ATOMIC_ACQUIRE);
    for (; binding != NULL && binding->unloads == loader_unloads(); binding = binding->next) {
        if (range_holds(binding->callers, caller, 1)) {
            return binding->target;
        }
    }
    return NULL;
}

static struct binding find_target(uint32_t code, uintptr_t caller)
{
    char symbol[LONGEST_SYMBOL];
    code_symbol(code, symbol);
    const char *version = code_version(code);
    struct binding binding = {.callers = {0, UINTPTR_MAX}, .unloads = loader_unloads()};
    if ((binding.target = loader_symbol(RTLD_NEXT, symbol, version)) != NULL &&
        loader_came_at_start(binding.target)) {
        return binding;
    }
    struct loaded_file file;
    binding.callers = loader_file_at(caller, &file)
                          ? (struct address_range){file.start, file.end - file.start}
                          : (struct address_range){caller, 1};
    /* After a tail call the return address is not the caller's, and any library's definition must do. */
    if ((binding.target = loader_symbol_for(caller, symbol, version)) == NULL &&
        (binding.target = loader_symbol_anywhere(symbol, version)) == NULL) {
        SAY_ONCE("%s was called, but no library that defines it is loaded; it returns an error", symbol);
    }
    return binding;
}

static void remember(struct entry *entry, struct binding found)
{
    lock_acquire();
    struct binding *binding = entry == NULL ? NULL : memory_allocate(sizeof *binding);
    if (binding != NULL) {
        *binding = found;
        binding->next = entry->bindings;
        __atomic_store_n(&entry->bindings, binding, __ATOMIC_RELEASE);
    }
    lock_release();
}

static THREAD_LOCAL int absent_result;

static int absent_function(void)
{
    return absent_result;
}

/* Finds what the usual path could not. While the guard was up already, nothing may be changed. */
__attribute__((noinline)) static void *first_call(uint32_t code, void *target, uintptr_t caller,
                                                  bool may_change, struct entry **entry)
{
    struct binding found = {0};
    if (target == NULL) {
        found = find_target(code, caller);
        target = found.target;
        if (may_change) {
            weak_references_repair();
        }
    }
    if (target == NULL) {
        absent_result = code_api(code)->absent_result;
        return NULL;
    }
    if (may_change && *entry == NULL) {
        *entry = add_entry(code, target);
    }
    if (may_change && found.target != NULL) {
        remember(*entry, found);
    }
    return target;
}

/* MPI and NCCL can call themselves while they answer one of our questions, and that is no loss. */
static bool may_be_part_of_answer(const struct arrival *arrival)
{
    const bool is_mpi = code_is_mpi(arrival->code);
    return (is_mpi && (arrival->code & CODE_PROFILING) != 0) ||
           ((is_mpi || code_api(arrival->code)->asks_itself) &&
            (loader_is_ours(arrival->return_address) ||
             modules_find(arrival->return_address) == modules_find((uintptr_t)arrival->target)));
}

struct arrival entry_resolve(uint32_t stub, uintptr_t return_address, bool was_guarded)
{
    struct arrival arrival = {
        .return_address = return_address, .unloads = loader_unloads(), .stub = stub, .code = stub};
    if (stub & CODE_POOLED) {
        arrival.target = pool_bindings[stub & ~(uint32_t)CODE_POOLED].target;
        arrival.code = pool_bindings[stub & ~(uint32_t)CODE_POOLED].code;
    }
    const uint32_t code = arrival.code;
    struct entry *entry = (struct entry *)map_get(&entries, code);
    arrival.target = arrival.target != NULL ? arrival.target : bound_target(entry, return_address);
    if (entry == NULL || arrival.target == NULL) {
        arrival.target = first_call(code, arrival.target, return_address, !was_guarded, &entry);
    }
    if (!was_guarded) {
        arrival.origin = arrival.target == NULL ? NULL : origin_of(entry);
        arrival.caller = code_is_mpi(code) ? callers_kind(return_address) : CALLER_PROGRAM;
    } else if (!may_be_part_of_answer(&arrival)) {
        recording_count_missed_call();
    }
    arrival.target = arrival.target != NULL ? arrival.target : (void *)absent_function;
    return arrival;
}
