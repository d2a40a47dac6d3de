#include "interpose/entry/entry.h"

#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/say.h"
#include "interpose/entry/apis.h"
#include "interpose/entry/pool.h"
#include "interpose/entry/weak_references.h"
#include "interpose/journal/facts.h"
#include "interpose/mpi/admission.h"
#include "interpose/recorder/guard.h"
#include "interpose/recorder/record.h"
#include "interpose/recorder/recording.h"
#include "interpose/recorder/shortcuts.h"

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
    bool is_declined; /* by its API, which is no loss to count */
};

static PROCESS_LOCAL struct map entries; /* by code */

static struct entry *add_entry(uint32_t code, void *target)
{
    const struct api *api = code_api(code);
    bool is_on = recording_start();
    bool is_declined = is_on && api->prepare != NULL && !api->prepare(target);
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

static const struct call *begin(const struct origin *origin, struct entry_frame *frame,
                                const struct frame_registers *caller)
{
    const struct call *call = origin == NULL ? NULL : record_begin(origin, frame, SOURCE_FRAME, caller);
    if (call != NULL) {
        frame->token = call->token;
        frame->stack_words = origin->signature->stack_words;
    }
    return call;
}

/* The bindings and MPI itself call the same symbols as the program. */
static void begin_mpi(uint32_t stub, uint32_t code, void *target, const struct origin *origin,
                      struct entry_frame *frame)
{
    struct frame_registers caller = arch_entry_caller(frame);
    uint32_t admitted = admission_begin(code, origin, frame, &caller);
    if (origin != NULL && admitted == code && (origin->signature->row->classes & CLASS_POLL) != 0) {
        const struct arrival arrival = shortcuts_note_arrival(stub, target, frame);
        const struct call *call = begin(origin, frame, &caller);
        if (call != NULL) {
            shortcuts_add(&arrival, frame, call);
        }
    } else if (admitted != 0) {
        begin(admitted == code ? origin : entry_origin(admitted), frame, &caller);
    }
}

/* Neither this nor end_in_full is inlined, so that a shortcut does not pay for their frames. */
__attribute__((noinline)) static void *begin_in_full(uint32_t stub, struct entry_frame *frame)
{
    struct guard guard = guard_enter();
    void *target = NULL;
    uint32_t code = stub;
    if (stub & CODE_POOLED) {
        target = pool_bindings[stub & ~(uint32_t)CODE_POOLED].target;
        code = pool_bindings[stub & ~(uint32_t)CODE_POOLED].code;
    }
    struct entry *entry = (struct entry *)map_get(&entries, code);
    target = target != NULL ? target : bound_target(entry, frame->return_address);
    if (entry == NULL || target == NULL) {
        target = first_call(code, target, frame->return_address, !guard.was_up, &entry);
    }
    frame->token = 0;
    if (guard.was_up) {
        /* MPI and NCCL can call themselves while they answer one of our questions, and that is no loss. */
        if (!code_is_mpi(code) && !code_api(code)->asks_itself) {
            recording_count_missed_call();
        }
    } else if (code_is_mpi(code)) {
        begin_mpi(stub, code, target, target == NULL ? NULL : origin_of(entry), frame);
    } else if (target != NULL) {
        const struct frame_registers caller = arch_entry_caller(frame);
        begin(origin_of(entry), frame, &caller);
    }
    guard_leave(guard);
    return target != NULL ? target : (void *)absent_function;
}

void *entry_begin(uint32_t code, struct entry_frame *frame)
{
    void *target = shortcuts_begin(code, frame);
    return target != NULL ? target : begin_in_full(code, frame);
}

__attribute__((noinline)) static void end_in_full(uint64_t token, int result)
{
    struct guard guard = guard_enter();
    if (token & ADMISSION_TOKEN) {
        admission_end(token, result);
    } else {
        record_end(token, result, NULL);
    }
    guard_leave(guard);
}

void entry_end(uint64_t token, int result)
{
    if (!shortcuts_end(token, result)) {
        end_in_full(token, result);
    }
}
