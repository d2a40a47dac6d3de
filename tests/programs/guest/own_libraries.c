/* A program that brings its own malloc and its own SQLite, and exports both. */
#include "guest.h"

#include <malloc.h>
#include <sqlite3.h>
#include <stdint.h>

static _Alignas(4096) unsigned char arena[256 << 20];
static size_t used;
static bool is_closed;
static bool asks_the_library;
static _Thread_local bool is_asking;

/* As an allocator of managed memory does, it makes traced calls itself. */
void *memalign(size_t alignment, size_t size)
{
    if (is_closed) {
        _exit(97);
    }
    if (asks_the_library && !is_asking) {
        is_asking = true;
        api_call();
        is_asking = false;
    }
    size_t start = __atomic_fetch_add(&used, sizeof size + alignment + size, __ATOMIC_RELAXED) + sizeof size;
    unsigned char *memory = arena + start + -start % alignment;
    memcpy(memory - sizeof size, &size, sizeof size);
    return memory;
}

void *malloc(size_t size)
{
    return memalign(16, size);
}

void *calloc(size_t nmemb, size_t size)
{
    return memalign(16, nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    void *memory = memalign(16, size);
    if (ptr != NULL) {
        size_t before = ((const size_t *)ptr)[-1];
        memcpy(memory, ptr, before < size ? before : size);
    }
    return memory;
}

void free(void *ptr)
{
    if (ptr != NULL && (uintptr_t)ptr - (uintptr_t)arena >= sizeof arena) {
        _exit(96);
    }
}

static void close_the_arena(void)
{
    is_closed = true;
}

/* Once its exit handlers have run, nothing more may be allocated. */
SCENARIO(has_its_own_malloc)
{
    puts("started");
    OK(atexit(close_the_arena));
    asks_the_library = number(arguments[0]) != 0;
    void *volatile memory = malloc(1);
    free(memory);
    call_many(20000);
}

/* Its SQLite can be configured only if nobody has started it, and then has too little memory for a trace. */
SCENARIO(has_its_own_sqlite)
{
    sqlite3 *db = NULL;
    call_many(2);
    OK(sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1));
    OK(sqlite3_open(":memory:", &db));
    OK(sqlite3_exec(db, "CREATE TABLE own(value)", NULL, NULL, NULL));
    printf("%d\n", sqlite3_memory_used() > 0);
    sqlite3_hard_heap_limit64(1);
}
