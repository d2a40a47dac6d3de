/* The library's own memory. It stays out of malloc, which the program may have replaced or be inside. */
#ifndef P2PTRACE_MEMORY_H
#define P2PTRACE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A variable that reads as zero in a forked child, which therefore starts afresh, its locks free. */
#define PROCESS_LOCAL __attribute__((section(".bss.process_local")))

/* The general model calls into the loader, which may allocate. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define EXPORTED __attribute__((visibility("default")))

enum {
    CACHE_LINE = 64
};

/* Must come before any PROCESS_LOCAL variable is written. */
void memory_prepare_for_fork(void);

/* Zeroed, aligned to a cache line if at least that long, and never freed. Null when memory has run out. */
void *memory_allocate(size_t bytes);

/* Zeroed pages for munmap to free, or null. */
void *memory_map(size_t bytes);

#endif
