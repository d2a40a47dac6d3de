#include "interpose/stack/unwinder.h"

#include "interpose/base/bundle.h"
#include "interpose/base/dynamic_file.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"

#include <libunwind.h>
#include <string.h>

#define QUOTE(name) #name
#define SYMBOL_OF(name) QUOTE(name)

/* Exported for tools such as perf, but declared in no header. */
typedef int search_table_function(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                                  unw_proc_info_t *procedure, int need_unwind_info, void *context);

static struct functions {
    __typeof__(unw_create_addr_space) *create_addr_space;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    search_table_function *search_table;
} libunwind;

static struct {
    unw_addr_space_t space; /* set last */
    unsigned threads_inside;
    bool is_abandoned;
} state;

/* A copy of a small part of a module, since libunwind asks for one byte at a time. */
struct window {
    struct address_range range;
    unsigned char bytes[256];
};

struct probe {
    const struct module *module;
    struct window *window; /* null if the module can be read in place */
    uintptr_t ip;
    uintptr_t function;
    bool has_unwind_info;
};

/* The one form of .eh_frame_hdr that linkers write: version 1, then three encodings, all 32 bits wide. */
struct unwind_table {
    unsigned char format[4];
    int32_t frames;
    uint32_t count;
};
static const unsigned char table_format[] = {1, 0x1b, 0x03, 0x3b};

enum {
    TABLE_ENTRY_BYTES = 8
};

static bool read_module(const struct probe *probe, uintptr_t address, void *to, size_t bytes)
{
    struct window *window = probe->window;
    if (!range_holds(probe->module->range, address, 1)) {
        return false;
    }
    if (window == NULL) {
        memcpy(to, (const void *)address, bytes);
        return true;
    }
    if (!range_holds(window->range, address, bytes)) {
        window->range =
            (struct address_range){address, readable_copy(window->bytes, address, sizeof window->bytes)};
    }
    bool is_there = range_holds(window->range, address, bytes);
    if (is_there) {
        memcpy(to, window->bytes + (address - window->range.start), bytes);
    }
    return is_there;
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *procedure,
                          int need_unwind_info, void *context)
{
    struct probe *probe = context;
    const uintptr_t start = probe->module->unwind_table;
    struct unwind_table header;
    if (ip != probe->ip || !read_module(probe, start, &header, sizeof header) ||
        memcmp(header.format, table_format, sizeof table_format) != 0) {
        return -UNW_EINVAL;
    }
    unw_dyn_info_t table = {
        .start_ip = probe->module->range.start,
        .end_ip = probe->module->range.start + probe->module->range.size,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = start,
                  .table_data = start + sizeof header,
                  .table_len = (size_t)header.count * TABLE_ENTRY_BYTES / sizeof(unw_word_t)},
    };
    probe->has_unwind_info =
        libunwind.search_table(space, ip, &table, procedure, need_unwind_info, context) >= 0;
    probe->function = probe->has_unwind_info ? procedure->start_ip : 0;
    /* Any error but "no information", which would make libunwind guess. */
    return probe->has_unwind_info ? 0 : -UNW_EINVAL;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *context)
{
    (void)space;
    (void)procedure;
    (void)context;
}

static int find_generated_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space;
    (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    (void)space;
    const struct probe *probe = context;
    if (write) {
        return -UNW_EINVAL;
    }
    if (arch_is_mark(address)) {
        *value = arch_mark_loaded_from(address);
    } else if (!read_module(probe, address, value, sizeof *value)) {
        return -UNW_EINVAL;
    }
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                           void *context)
{
    (void)space;
    const struct probe *probe = context;
    if (write) {
        return -UNW_EREADONLYREG;
    }
    *value = number == UNW_REG_IP ? probe->ip : arch_register_mark(number);
    return 0;
}

static unw_addr_space_t address_space(void)
{
    return __atomic_load_n(&state.space, __ATOMIC_ACQUIRE);
}

static int refuse_pipe(void)
{
    return -1;
}

/*
 * Before 1.7, libunwind opens a pipe when it starts, though only its local mode has a use for one. That mode
 * opens it again if it is missing.
 */
static void start_without_pipe(unw_addr_space_t space)
{
    const struct dynamic_file file = dynamic_file_at((uintptr_t)libunwind.init_remote);
    uintptr_t *slot = dynamic_file_call_slot(&file, "pipe2");
    if (slot != NULL) {
        const uintptr_t original = *slot;
        unw_cursor_t cursor;
        dynamic_file_bind(&file, slot, (uintptr_t)refuse_pipe);
        libunwind.init_remote(&cursor, space, &(struct probe){.module = &(struct module){0}});
        dynamic_file_bind(&file, slot, original);
    }
}

static bool bind(struct functions *found, void *library)
{
    return LOADER_BIND(found->create_addr_space, library, SYMBOL_OF(unw_create_addr_space)) &&
           LOADER_BIND(found->init_remote, library, SYMBOL_OF(unw_init_remote)) &&
           LOADER_BIND(found->step, library, SYMBOL_OF(unw_step)) &&
           LOADER_BIND(found->get_reg, library, SYMBOL_OF(unw_get_reg)) &&
           LOADER_BIND(found->search_table, library, SYMBOL_OF(UNW_OBJ(dwarf_search_unwind_table)));
}

bool unwinder_load(void)
{
    static unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_generated_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    if (address_space() != NULL) {
        return true;
    }
    /* Privately: in the global scope its _Unwind functions would displace those that exceptions use. */
    char path[PATH_MAX];
    void *library = loader_open(bundle_choose(ARCH_LIBUNWIND, path), false);
    struct functions found;
    if (library == NULL || !bind(&found, library)) {
        return false;
    }
    unw_addr_space_t space = found.create_addr_space(&accessors, 0);
    lock_acquire();
    if (space != NULL && address_space() == NULL) {
        libunwind = found;
        start_without_pipe(space);
        __atomic_store_n(&state.space, space, __ATOMIC_RELEASE);
    }
    lock_release();
    return address_space() != NULL;
}

bool unwinder_has_survived_fork(void)
{
    state.is_abandoned = __atomic_load_n(&state.threads_inside, __ATOMIC_SEQ_CST) != 0;
    return !state.is_abandoned;
}

static int step(struct probe *probe, unw_cursor_t *cursor)
{
    if (probe->module == NULL || address_space() == NULL || state.is_abandoned) {
        return -UNW_EINVAL;
    }
    __atomic_fetch_add(&state.threads_inside, 1, __ATOMIC_SEQ_CST);
    int result = libunwind.init_remote(cursor, address_space(), probe);
    result = result < 0 ? result : libunwind.step(cursor);
    __atomic_fetch_sub(&state.threads_inside, 1, __ATOMIC_SEQ_CST);
    return result;
}

uintptr_t unwinder_function(const struct module *module, uintptr_t return_address)
{
    struct window window = {0};
    struct probe probe = {.module = module, .window = &window, .ip = return_address - 1};
    unw_cursor_t cursor;
    step(&probe, &cursor);
    return probe.function;
}

static struct frame_rule find_rule(const struct module *module, uintptr_t return_address,
                                   struct window *window)
{
    const struct frame_rule unknown = {.shape = FRAME_UNKNOWN};
    /* Inside the call instruction: after a call that never returns, the next one is another function's. */
    struct probe probe = {.module = module, .window = window, .ip = return_address - 1};
    unw_cursor_t cursor;
    int stepped = step(&probe, &cursor);
    if (stepped < 0 || !probe.has_unwind_info) {
        return unknown;
    }
    if (stepped == 0) {
        return (struct frame_rule){.shape = FRAME_OUTERMOST};
    }
    struct frame_registers caller = {0};
    libunwind.get_reg(&cursor, UNW_REG_IP, &caller.ip);
    libunwind.get_reg(&cursor, UNW_REG_SP, &caller.sp);
    libunwind.get_reg(&cursor, arch_libunwind_bp(), &caller.bp);
    return arch_rule_from_marks(caller);
}

struct frame_rule unwinder_rule(const struct module *module, uintptr_t return_address)
{
    return find_rule(module, return_address, NULL);
}

struct frame_rule unwinder_rule_with_care(const struct module *module, uintptr_t return_address)
{
    struct window window = {0};
    return find_rule(module, return_address, &window);
}
