#include "interpose/base/lock.h"

#include "interpose/base/memory.h"
#include "interpose/base/nap.h"

#include <pthread.h>

enum {
    LOCK_TRIES = 20,
    BETWEEN_TRIES_NS = 1000000
};

static PROCESS_LOCAL struct {
    _Alignas(CACHE_LINE) pthread_mutex_t mutex; /* all zeros is glibc's unlocked mutex */
    int holder_cancel_state;
    bool ready_for_fork;
} lock;

static THREAD_LOCAL unsigned nesting;

void lock_acquire(void)
{
    if (nesting++ > 0) {
        return;
    }
    if (!__atomic_load_n(&lock.ready_for_fork, __ATOMIC_ACQUIRE)) {
        memory_prepare_for_fork();
        __atomic_store_n(&lock.ready_for_fork, true, __ATOMIC_RELEASE);
    }
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock.mutex);
    lock.holder_cancel_state = cancel_state;
}

bool lock_try(void)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int i = 0; i < LOCK_TRIES && nesting == 0; i++) {
        if (pthread_mutex_trylock(&lock.mutex) == 0) {
            nesting = 1;
            lock.holder_cancel_state = cancel_state;
            return true;
        }
        nap(BETWEEN_TRIES_NS);
    }
    pthread_setcancelstate(cancel_state, NULL);
    return false;
}

void lock_release(void)
{
    if (--nesting > 0) {
        return;
    }
    int cancel_state = lock.holder_cancel_state;
    pthread_mutex_unlock(&lock.mutex);
    pthread_setcancelstate(cancel_state, NULL);
}
