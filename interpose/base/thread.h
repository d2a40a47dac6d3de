#ifndef P2PTRACE_THREAD_H
#define P2PTRACE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread of the library's own, which takes none of the program's signals. Sets errno if it fails. */
bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);

#endif
