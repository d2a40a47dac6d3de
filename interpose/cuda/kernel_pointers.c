#include "interpose/cuda/kernel_pointers.h"

#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/cuda/kernel_layouts.h"
#include "interpose/cuda/kernel_names.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/gpu.h"

#include <sys/param.h>

/* For one launch. */
enum {
    MOST_WORDS = 512,
    MOST_QUESTIONS = 96,
    MOST_POINTERS = 64,
    MOST_OPTIONS = 8,
};

/* The vendor's keys for a launch's `extra` list. */
enum {
    OPTION_END,
    OPTION_BUFFER_POINTER,
    OPTION_BUFFER_SIZE
};

enum {
    POINTER_WORDS = sizeof(struct journal_buffer) / JOURNAL_WORD_BYTES
};

/* Either a list of each argument's address, or all arguments packed together. */
struct arguments {
    uintptr_t list;
    uintptr_t packed;
    size_t packed_bytes;
};

struct search {
    struct call *launch;
    size_t words;
    size_t questions;
    size_t pointers;
};

/* A runtime names a kernel by a host function, whose layout only the driver's launch inside it can tell. */
static PROCESS_LOCAL struct map runtime_layouts;

static uint64_t read_word(const struct call *call, uintptr_t address)
{
    uint64_t word = 0;
    if (is_address(address) && is_readable(call->memory, address, sizeof word)) {
        memcpy(&word, (const void *)address, sizeof word);
    }
    return word;
}

static struct arguments packed_arguments(const struct call *call, uintptr_t option)
{
    struct arguments arguments = {0};
    uint64_t key = OPTION_END;
    for (size_t i = 0; i < MOST_OPTIONS && (key = read_word(call, option)) != OPTION_END; i++) {
        uint64_t value = read_word(call, option + sizeof key);
        if (key == OPTION_BUFFER_POINTER) {
            arguments.packed = value;
        } else if (key == OPTION_BUFFER_SIZE) {
            arguments.packed_bytes = read_word(call, value);
        }
        option += sizeof key + sizeof value;
    }
    return arguments;
}

static struct arguments arguments_of(const struct call *call)
{
    uintptr_t list = call_value(call, call->signature->api->is_cuda_driver ? "kernelParams" : "args");
    if (list == 0) {
        return packed_arguments(call, call_value(call, "extra"));
    }
    return (struct arguments){.list = list};
}

/* Counts, sizes and floating-point numbers seldom fall between 4 GiB and the end of the address space. */
static bool looks_like_pointer(uint64_t word)
{
    return word >> 32 != 0 && word >> 48 == 0;
}

/* The record may be in the journal already, where a kill must not leave half an item. */
static void append_pointer(struct call *launch, const struct journal_buffer *pointer)
{
    uint64_t words[POINTER_WORDS];
    memcpy(words, pointer, sizeof words);
    uint64_t *end = (uint64_t *)launch->record + launch->filled;
    memcpy(end + 1, words + 1, sizeof words - sizeof *words);
    __atomic_store_n(end, words[0], __ATOMIC_RELEASE);
    launch->filled += POINTER_WORDS;
}

/* False when a limit is reached. */
static bool examine(struct search *search, uint64_t word, struct journal_argument_place place)
{
    struct journal_buffer pointer = {.item = {ITEM_KERNEL_POINTER, 0, POINTER_WORDS},
                                     .access = ACCESS_NAMED,
                                     .address = word,
                                     .place = place};
    if (search->questions++ == MOST_QUESTIONS) {
        return false;
    }
    if (!gpu_classify(&pointer)) {
        return true;
    }
    if (search->pointers++ == MOST_POINTERS ||
        search->launch->filled + POINTER_WORDS > search->launch->capacity) {
        return false;
    }
    append_pointer(search->launch, &pointer);
    return true;
}

static bool search_parameter(struct search *search, struct arguments arguments,
                             struct kernel_parameter parameter)
{
    uintptr_t start = arguments.packed + parameter.offset;
    size_t words = parameter.words;
    if (arguments.list != 0) {
        start = read_word(search->launch, arguments.list + parameter.index * sizeof(void *));
    } else {
        size_t given = arguments.packed_bytes - MIN(arguments.packed_bytes, parameter.offset);
        words = MIN(words, given / sizeof(void *));
    }
    size_t allowed = MIN(words, MOST_WORDS - search->words);
    search->words += allowed;
    if (allowed > 0 &&
        !(is_address(start) && is_readable(search->launch->memory, start, allowed * sizeof(void *)))) {
        return true;
    }
    for (uint32_t offset = 0; offset < allowed * sizeof(void *); offset += sizeof(void *)) {
        uint64_t word = 0;
        memcpy(&word, (const void *)(start + offset), sizeof word);
        if (looks_like_pointer(word) &&
            !examine(search, word, (struct journal_argument_place){parameter.index, offset})) {
            return false;
        }
    }
    return allowed == words;
}

static void add_pointers(struct call *launch, struct arguments arguments, const struct kernel_layout *layout)
{
    static PROCESS_LOCAL bool has_cut;
    struct search search = {.launch = launch};
    size_t searched = 0;
    while (searched < layout->count && search_parameter(&search, arguments, layout->parameters[searched])) {
        searched++;
    }
    if ((searched < layout->count || searched == KERNEL_MOST_PARAMETERS) &&
        !__atomic_exchange_n(&has_cut, true, __ATOMIC_RELAXED)) {
        fact_property(SECTION_PROPERTY, "cuda.kernel_pointers_cut", "yes");
    }
}

static uint64_t handle_of(const struct call *launch)
{
    return call_read(launch, kernel_index(launch), sizeof(uint64_t));
}

static void describe_runtime_launch(struct call *launch)
{
    launch->memo = map_get(&runtime_layouts, handle_of(launch));
    if (launch->memo != 0) {
        add_pointers(launch, arguments_of(launch), (const struct kernel_layout *)launch->memo);
    } else if (!kernel_layouts_are_hidden()) {
        launch->reserved += (size_t)MOST_POINTERS * POINTER_WORDS;
    }
}

/* At a kernel's first launch, and when a reloaded library has put another kernel at its address. */
static void correct_runtime_launch(struct call *launch, struct arguments arguments,
                                   const struct kernel_layout *layout)
{
    size_t first_item = JOURNAL_CALL_WORDS + launch->signature->count;
    memset((uint64_t *)launch->record + first_item, 0, (launch->filled - first_item) * JOURNAL_WORD_BYTES);
    launch->filled = first_item;
    launch->memo = (uintptr_t)layout;
    add_pointers(launch, arguments, layout);
    lock_acquire();
    map_put(&runtime_layouts, handle_of(launch), (uintptr_t)layout);
    lock_release();
}

static bool is_runtime_launch(const struct call *call)
{
    return call != NULL && !call->signature->api->is_cuda_driver && kernel_is_launched_by(call);
}

void kernel_pointers_describe(struct call *call)
{
    if (!call->signature->api->is_cuda_driver) {
        describe_runtime_launch(call);
        return;
    }
    const struct kernel_layout *layout =
        kernel_layout_of(handle_of(call), call->record->values[kernel_index(call)]);
    if (layout == NULL) {
        return;
    }
    if (!is_runtime_launch(call->parent)) {
        add_pointers(call, arguments_of(call), layout);
    } else if (call->parent->memo != (uintptr_t)layout) {
        correct_runtime_launch(call->parent, arguments_of(call), layout);
    }
}
