#include "interpose/mpi/callers.h"

#include "include/hash.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/base/weak_references.h"
#include "interpose/recorder/writer.h"

#include <dlfcn.h>

enum {
    ANSWER_BITS = 3
};

enum naming {
    NAMES_IT = 1,
    NAMES_ANOTHER
};

/* An answer is stored over the number of unloads, since another library can come to the same address. */
static PROCESS_LOCAL struct {
    struct map by_return_address;
    struct map by_file;
    struct map namings;
} known;

static inline unsigned recall(const struct map *map, uint64_t key)
{
    /* Compared after the shift: with a second namespace, glibc's count of unloads can use all 64 bits. */
    uint64_t answer = map_get(map, key) ^ loader_unloads() << ANSWER_BITS;
    return answer >> ANSWER_BITS == 0 ? (unsigned)answer : 0;
}

static unsigned remember(struct map *map, uint64_t key, unsigned answer)
{
    lock_acquire();
    map_put(map, key, loader_unloads() << ANSWER_BITS | answer);
    lock_release();
    return answer;
}

static bool defines(void *handle, const struct loaded_file *file, const char *symbol)
{
    struct loaded_file home;
    return loader_file_at((uintptr_t)loader_symbol(handle, symbol, NULL), &home) && home.path == file->path;
}

static enum caller_kind kind_of_file(const struct loaded_file *file)
{
    /* Open MPI's components. */
    if (loader_name_starts(file->path, "mca_") || loader_name_starts(file->path, "libmca_")) {
        return CALLER_LIBRARY;
    }
    void *handle = file->path[0] == '\0' ? NULL : loader_open(file->path, true);
    if (handle == NULL) {
        return CALLER_PROGRAM;
    }
    enum caller_kind kind = CALLER_PROGRAM;
    if (defines(handle, file, "PMPI_Init")) {
        kind = CALLER_LIBRARY;
    } else if (defines(handle, file, "pmpi_init_") || defines(handle, file, "pmpi_init_f08_")) {
        kind = CALLER_BINDING;
    }
    loader_close(handle);
    return kind;
}

__attribute__((noinline)) static enum caller_kind classify(uintptr_t return_address)
{
    struct loaded_file file;
    if (loader_is_ours(return_address)) {
        return CALLER_LIBRARY;
    }
    if (!loader_file_at(return_address, &file)) {
        return CALLER_PROGRAM;
    }
    enum caller_kind kind = recall(&known.by_file, file.start);
    if (kind == 0) {
        weak_references_repair();
        kind = remember(&known.by_file, file.start, kind_of_file(&file));
    }
    return kind == CALLER_LIBRARY && !arch_follows_call_by_name(return_address) ? CALLER_CALLBACK : kind;
}

enum caller_kind callers_kind(uintptr_t return_address)
{
    enum caller_kind kind = recall(&known.by_return_address, return_address);
    return kind != 0 ? kind : remember(&known.by_return_address, return_address, classify(return_address));
}

/* A binding's function has many aliases, such as mpi_send_, PMPI_SEND and ompi_send_f. */
static bool is_alias(const char *symbol, const char *name)
{
    const char *stem = strchr(name, '_');
    const char *found = strchr(symbol, '_');
    if (found == NULL) {
        return false;
    }
    for (; *stem != '\0'; stem++, found++) {
        if ((*stem | ' ') != (*found | ' ')) {
            return false;
        }
    }
    return *found == '\0' || *found == '_';
}

static bool is_in_function(uintptr_t return_address, const char *name)
{
    uint64_t key = hash_word(return_address, (uintptr_t)name * 3);
    unsigned naming = recall(&known.namings, key);
    if (naming == 0) {
        /* With no symbol, the entry point ended by jumping to a helper, and this is most likely its work. */
        Dl_info info;
        bool is_other = dladdr((const void *)(return_address - 1), &info) != 0 && info.dli_sname != NULL &&
                        !is_alias(info.dli_sname, name);
        naming = remember(&known.namings, key, is_other ? NAMES_ANOTHER : NAMES_IT);
    }
    return naming == NAMES_IT;
}

bool callers_leave_binding(struct frame_registers *frame, const char *name)
{
    struct writer *writer = writer_current();
    if (writer == NULL && (writer = writer_acquire()) == NULL) {
        return false;
    }
    struct readable memory = {.stack = readable_above(writer->stack, frame->sp)};
    const struct stack *stack = stacks_find(*frame, &memory, writer->sites.scratch);
    uintptr_t entry = frame->ip;
    for (size_t i = 0; stack != NULL && i < stack->count && callers_kind(frame->ip) == CALLER_BINDING; i++) {
        struct frame_registers outer = *frame;
        if (!arch_leave_frame(&outer, stack->rules[i], stack_read, &memory)) {
            break;
        }
        entry = frame->ip;
        *frame = outer;
    }
    return is_in_function(entry, name);
}
