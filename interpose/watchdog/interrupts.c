#include "interpose/watchdog/interrupts.h"

#include "interpose/base/memory.h"
#include "interpose/base/nap.h"
#include "interpose/watchdog/signals.h"
#include "interpose/watchdog/tasks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum {
    MOST_INTERRUPTS = 64,
    RETURN_POLL_NS = 200000,
};

enum interrupt_state {
    IDLE,
    ASKED,
    ANSWERING,
    ANSWERED,
};

struct interrupt {
    enum interrupt_state state;
    pid_t thread;
    int timer;
    bool is_in_use;
    struct stack_copy stack;
};

static PROCESS_LOCAL struct {
    struct interrupt *pool; /* never unmapped, since a handler may come late */
    int borrowed;
    int held_off;
    struct sigaction original;
} interrupts;

static bool change_state(struct interrupt *interrupt, enum interrupt_state from, enum interrupt_state to)
{
    return __atomic_compare_exchange_n(&interrupt->state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

void interrupts_handler(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct interrupt *interrupt = info->si_value.sival_ptr;
    struct address_range pool = {(uintptr_t)__atomic_load_n(&interrupts.pool, __ATOMIC_ACQUIRE),
                                 MOST_INTERRUPTS * sizeof *interrupt};
    if (info->si_code != SI_TIMER || pool.start == 0 || !range_holds(pool, (uintptr_t)interrupt, 1)) {
        signals_take_default(number, info, context);
    } else if (__atomic_load_n(&interrupt->thread, __ATOMIC_RELAXED) == gettid() &&
               change_state(interrupt, ASKED, ANSWERING)) {
        backtrace_copy_stack(&interrupt->stack, arch_context_frame(context), true);
        change_state(interrupt, ANSWERING, ANSWERED);
    }
    errno = saved_errno;
}

/*
 * Go's stacks have no room for a signal, so it has its handlers run on alternate ones. But an alternate stack
 * that is kept only for crashes has never been tried, and may be too small or long freed.
 */
static int stack_flag(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        if (!signals_is_crash(number) && signals_set(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
            (action.sa_flags & SA_ONSTACK) != 0) {
            return SA_ONSTACK;
        }
    }
    return 0;
}

static bool borrow(int number, int flags)
{
    __atomic_store_n(&interrupts.borrowed, number, __ATOMIC_SEQ_CST);
    struct sigaction ours = {.sa_sigaction = interrupts_handler, .sa_flags = flags};
    sigfillset(&ours.sa_mask);
    bool is_borrowed = !interrupts_signal_is_wanted() &&
                       signals_set(number, NULL, &interrupts.original) == 0 &&
                       interrupts.original.sa_handler == SIG_DFL && signals_set(number, &ours, NULL) == 0;
    if (!is_borrowed) {
        __atomic_store_n(&interrupts.borrowed, 0, __ATOMIC_SEQ_CST);
    }
    return is_borrowed;
}

/* From the top, since programs count up from SIGRTMIN. Valgrind keeps the last for itself. */
int interrupts_borrow_signal(uint64_t unwanted)
{
    if (interrupts.borrowed != 0) {
        return interrupts.borrowed;
    }
    int flags = SA_SIGINFO | SA_RESTART | stack_flag();
    for (int number = SIGRTMAX - 1; number >= SIGRTMIN; number--) {
        if ((unwanted & signal_bit(number)) == 0 && borrow(number, flags)) {
            break;
        }
    }
    return interrupts.borrowed;
}

void interrupts_return_signal(void)
{
    if (interrupts.borrowed == 0) {
        return;
    }
    for (size_t i = 0; interrupts.pool != NULL && i < MOST_INTERRUPTS; i++) {
        interrupt_end(&interrupts.pool[i]);
    }
    /* Ignoring it discards any that is still on its way. */
    struct sigaction found = {0};
    signals_set(interrupts.borrowed, &(struct sigaction){.sa_handler = SIG_IGN}, &found);
    signals_set(interrupts.borrowed, found.sa_sigaction == interrupts_handler ? &interrupts.original : &found,
                NULL);
    __atomic_store_n(&interrupts.borrowed, 0, __ATOMIC_SEQ_CST);
}

bool interrupts_signal_is_wanted(void)
{
    return __atomic_load_n(&interrupts.held_off, __ATOMIC_SEQ_CST) > 0;
}

/*
 * Before 5.10, Linux raises the signal from the tick, even inside a system call. User time advances only at
 * ticks outside one, but a thread that mostly yields then takes longer to answer.
 */
static enum task_clock safe_clock(void)
{
    struct utsname system = {0};
    uname(&system);
    return strverscmp(system.release, "5.10") >= 0 ? TASK_ALL_TIME : TASK_USER_TIME;
}

static bool start_timer(struct interrupt *interrupt)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = interrupts.borrowed,
                             .sigev_value.sival_ptr = interrupt,
                             ._sigev_un._tid = interrupt->thread};
    if (syscall(SYS_timer_create, task_clock(interrupt->thread, safe_clock()), &event, &interrupt->timer) !=
        0) {
        return false;
    }
    interrupt->is_in_use = true;
    __atomic_store_n(&interrupt->state, ASKED, __ATOMIC_RELEASE);
    return syscall(SYS_timer_settime, interrupt->timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1},
                   NULL) == 0;
}

struct interrupt *interrupt_start(pid_t thread)
{
    if (interrupts.pool == NULL) {
        __atomic_store_n(&interrupts.pool, memory_map(MOST_INTERRUPTS * sizeof *interrupts.pool),
                         __ATOMIC_RELEASE);
    }
    for (size_t i = 0; interrupts.pool != NULL && i < MOST_INTERRUPTS; i++) {
        struct interrupt *interrupt = &interrupts.pool[i];
        if (interrupt->is_in_use || __atomic_load_n(&interrupt->state, __ATOMIC_ACQUIRE) == ANSWERING) {
            continue;
        }
        __atomic_store_n(&interrupt->thread, thread, __ATOMIC_RELAXED);
        if (start_timer(interrupt)) {
            return interrupt;
        }
        interrupt_end(interrupt);
        break;
    }
    return NULL;
}

struct stack_copy *interrupt_answer(struct interrupt *interrupt)
{
    return __atomic_load_n(&interrupt->state, __ATOMIC_ACQUIRE) == ANSWERED ? &interrupt->stack : NULL;
}

void interrupt_end(struct interrupt *interrupt)
{
    if (interrupt->is_in_use) {
        syscall(SYS_timer_delete, interrupt->timer);
        change_state(interrupt, ASKED, IDLE);
        interrupt->is_in_use = false;
    }
}

void interrupts_hold_off(int number)
{
    __atomic_fetch_add(&interrupts.held_off, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&interrupts.borrowed, __ATOMIC_SEQ_CST) == number) {
        int saved_errno = errno;
        nap(RETURN_POLL_NS);
        errno = saved_errno;
    }
}

void interrupts_allow(void)
{
    __atomic_fetch_sub(&interrupts.held_off, 1, __ATOMIC_SEQ_CST);
}
