#include "interpose/base/memory.h"

#include "interpose/base/lock.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    CHUNK_BYTES = 256 * 1024
};

extern char process_local_start[];
extern char process_local_end[];

static PROCESS_LOCAL struct {
    char *chunk;
    size_t used;
} arena;

static size_t process_local_bytes(void)
{
    return (uintptr_t)process_local_end - (uintptr_t)process_local_start;
}

static void wipe(void)
{
    memset(process_local_start, 0, process_local_bytes());
}

void memory_prepare_for_fork(void)
{
    static bool prepared;
    if (__atomic_exchange_n(&prepared, true, __ATOMIC_ACQ_REL)) {
        return;
    }
    /* The advice also covers _Fork and the raw system call, but Linux before 4.14 lacks it. */
    if (madvise(process_local_start, process_local_bytes(), MADV_WIPEONFORK) != 0) {
        pthread_atfork(NULL, NULL, wipe);
    }
}

void *memory_map(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* cppcheck-suppress memleak ; it takes MAP_FAILED for a mapping */
    return pages == MAP_FAILED ? NULL : pages;
}

void *memory_allocate(size_t bytes)
{
    if (bytes > CHUNK_BYTES / 4) {
        return memory_map(bytes);
    }
    lock_acquire();
    size_t alignment = bytes >= CACHE_LINE ? CACHE_LINE : sizeof(uint64_t);
    size_t start = roundup(arena.used, alignment);
    if (arena.chunk == NULL || start + bytes > CHUNK_BYTES) {
        arena.chunk = memory_map(CHUNK_BYTES);
        start = 0;
    }
    arena.used = start + bytes;
    void *memory = arena.chunk == NULL ? NULL : arena.chunk + start;
    lock_release();
    return memory;
}
