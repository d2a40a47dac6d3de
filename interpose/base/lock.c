#include "interpose/base/lock.h"

#include "interpose/base/memory.h"
#include "interpose/base/nap.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>

enum {
    LOCK_TRIES = 20,
    BETWEEN_TRIES_NS = 1000000
};

struct taker {
    unsigned nesting;
    int cancel_state;
    uintptr_t frame; /* where on its stack the thread first asked */
};

static THREAD_LOCAL struct taker self;

/* Unlike a mutex, it says at every instruction whose it is, as lock_abandon needs. */
static PROCESS_LOCAL struct {
    _Alignas(CACHE_LINE) const struct taker *holder;
    uint32_t has_waiters;
    bool ready_for_fork;
} lock;

static bool take(void)
{
    return __atomic_compare_exchange_n(&lock.holder, &(const struct taker *){NULL}, &self, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

__attribute__((noinline)) static void wait_and_take(void)
{
    const int saved_errno = errno;
    for (;;) {
        __atomic_store_n(&lock.has_waiters, 1, __ATOMIC_SEQ_CST);
        if (take()) {
            break;
        }
        syscall(SYS_futex, &lock.has_waiters, FUTEX_WAIT_PRIVATE, 1, NULL);
    }
    errno = saved_errno;
}

static void wake(int waiters)
{
    __atomic_store_n(&lock.has_waiters, 0, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &lock.has_waiters, FUTEX_WAKE_PRIVATE, waiters);
}

static inline void begin_taking(void)
{
    self.frame = (uintptr_t)__builtin_frame_address(0);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.nesting = 1;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &self.cancel_state);
}

static inline void end_taking(void)
{
    const int cancel_state = self.cancel_state;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.nesting = 0;
    pthread_setcancelstate(cancel_state, NULL);
}

__attribute__((noinline)) static void acquire_first(void)
{
    begin_taking();
    if (!__atomic_load_n(&lock.ready_for_fork, __ATOMIC_ACQUIRE)) {
        memory_prepare_for_fork();
        __atomic_store_n(&lock.ready_for_fork, true, __ATOMIC_RELEASE);
    }
    if (!take()) {
        wait_and_take();
    }
}

void lock_acquire(void)
{
    if (self.nesting > 0) {
        self.nesting++;
    } else {
        acquire_first();
    }
}

bool lock_try(void)
{
    if (self.nesting > 0) {
        return false;
    }
    begin_taking();
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (take()) {
            return true;
        }
        nap(BETWEEN_TRIES_NS);
    }
    end_taking();
    return false;
}

__attribute__((noinline)) static void release_last(void)
{
    __atomic_store_n(&lock.holder, NULL, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&lock.has_waiters, __ATOMIC_SEQ_CST) != 0) {
        wake(1);
    }
    end_taking();
}

void lock_release(void)
{
    if (self.nesting > 1) {
        self.nesting--;
    } else {
        release_last();
    }
}

uintptr_t lock_frame(void)
{
    return self.nesting > 0 ? self.frame : 0;
}

bool lock_is_held(void)
{
    return __atomic_load_n(&lock.holder, __ATOMIC_RELAXED) == &self;
}

void lock_abandon(void)
{
    if (lock_is_held()) {
        __atomic_store_n(&lock.holder, NULL, __ATOMIC_SEQ_CST);
    }
    /* All, since this thread may have been woken in another's place. */
    wake(INT_MAX);
    end_taking();
}
