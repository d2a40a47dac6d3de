#include "interpose/watchdog/signals.h"

#include "interpose/base/loader.h"
#include "interpose/base/memory.h"
#include "interpose/journal/file.h"
#include "interpose/process/recording_state.h"
#include "interpose/watchdog/endings.h"
#include "interpose/watchdog/interrupts.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void informed_handler(int number, siginfo_t *info, void *context);

enum function {
    SIGACTION,
    SIGNAL,
    SYSV_SIGNAL,
    SIGSET,
    RAISE,
    EXIT,
    FUNCTIONS,
};

enum {
    FRONTS = 8
};

/* A forked child inherits these with the handlers. */
static struct sigaction shown[NSIG]; /* what one of our handlers has taken the place of */
static informed_handler *behind_front[FRONTS];

static void *next(enum function function)
{
    static const char *const names[FUNCTIONS] = {"sigaction", "signal", "sysv_signal",
                                                 "sigset",    "raise",  "_exit"};
    static void *addresses[FUNCTIONS];
    return loader_next(&addresses[function], names[function]);
}

__attribute__((constructor)) void signals_prepare(void)
{
    for (enum function function = 0; function < FUNCTIONS; function++) {
        next(function);
    }
}

int signals_set(int number, const struct sigaction *action, struct sigaction *old)
{
    return ((__typeof__(sigaction) *)next(SIGACTION))(number, action, old);
}

void signals_take_default(int number, siginfo_t *info, ucontext_t *context)
{
    signals_set(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigdelset(&context->uc_sigmask, number);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info) != 0) {
        syscall(SYS_tgkill, getpid(), gettid(), number);
    }
}

static void stand_in(int number, siginfo_t *info, void *context)
{
    if (!recording_survives(info)) {
        endings_note_signal(info, context);
        signals_take_default(number, info, context);
    }
}

static void adopt(int number);
static void go_before(int number, siginfo_t *info, void *context, informed_handler *handler);

/*
 * Each of the program's handlers has a front of its own for good. UCX saves and restores actions through the
 * C library's own sigaction, and what it puts back must still lead to the handler that it did.
 */
#define FRONT(index)                                                                                         \
    static void front_##index(int number, siginfo_t *info, void *context)                                    \
    {                                                                                                        \
        go_before(number, info, context, behind_front[index]);                                               \
    }
FRONT(0)
FRONT(1)
FRONT(2)
FRONT(3)
FRONT(4)
FRONT(5)
FRONT(6)
FRONT(7)

static informed_handler *const fronts[FRONTS] = {front_0, front_1, front_2, front_3,
                                                 front_4, front_5, front_6, front_7};

/* Unchanged once the fronts have run out. */
static struct sigaction going_before(struct sigaction action)
{
    for (size_t i = 0; i < FRONTS; i++) {
        informed_handler *handler = NULL;
        if (__atomic_compare_exchange_n(&behind_front[i], &handler, action.sa_sigaction, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            handler == action.sa_sigaction) {
            action.sa_sigaction = fronts[i];
            action.sa_flags |= SA_SIGINFO;
            break;
        }
    }
    return action;
}

/* FRONTS if it is none. */
static size_t front_index(sighandler_t handler)
{
    size_t i = 0;
    while (i < FRONTS && (uintptr_t)handler != (uintptr_t)fronts[i]) {
        i++;
    }
    return i;
}

/* The kernel has just reset the action, but has left our flag in it. */
__attribute__((noinline)) static void follow_reset(int number, bool is_deserved)
{
    struct sigaction action = shown[number];
    if (is_deserved) {
        action.sa_handler = SIG_DFL;
    } else {
        action = going_before(action);
    }
    signals_set(number, &action, NULL);
    adopt(number);
}

/*
 * In front of a handler that runs only once, and of any for SIGBUS. The call at the end is a jump, so the
 * handler sees no frame of ours.
 */
static void go_before(int number, siginfo_t *info, void *context, informed_handler *handler)
{
    bool is_programs = !recording_survives(info);
    if (shown[number].sa_sigaction == handler && ((unsigned)shown[number].sa_flags & SA_RESETHAND) != 0) {
        follow_reset(number, is_programs);
    }
    if (is_programs) {
        handler(number, info, context);
    }
}

/* Not every address in this library is one: a program can have _exit as its handler. */
static bool is_ours(sighandler_t handler)
{
    uintptr_t address = (uintptr_t)handler;
    return address == (uintptr_t)stand_in || front_index(handler) < FRONTS ||
           address == (uintptr_t)interrupts_handler;
}

/* What the program would have seen in the place of a handler of ours. */
static struct sigaction shown_for(int number, sighandler_t ours)
{
    struct sigaction action = shown[number];
    if (front_index(ours) < FRONTS) {
        action.sa_sigaction = behind_front[front_index(ours)];
    }
    return action;
}

__attribute__((noinline)) static void adopt(int number)
{
    struct sigaction found = {0};
    if (!signals_is_crash(number) || !recording_is_ours() || journal_header == NULL ||
        signals_set(number, NULL, &found) != 0 || is_ours(found.sa_handler)) {
        return;
    }
    struct sigaction ours = found;
    if (found.sa_handler == SIG_DFL) {
        /* Only an overflowed stack needs another, and the program's may be too small for a signal's frame. */
        ours = (struct sigaction){.sa_sigaction = stand_in,
                                  .sa_flags = SA_SIGINFO | (number == SIGSEGV ? SA_ONSTACK : 0)};
        sigfillset(&ours.sa_mask);
    } else if (found.sa_handler != SIG_IGN &&
               (number == SIGBUS || ((unsigned)found.sa_flags & SA_RESETHAND) != 0)) {
        ours = going_before(found);
    } else {
        return;
    }
    shown[number] = found;
    struct sigaction replaced = found;
    signals_set(number, &ours, &replaced);
    if (replaced.sa_handler != found.sa_handler) {
        signals_set(number, &replaced, NULL); /* another thread came in between */
    }
}

void signals_stand_in(void)
{
    for (int number = 1; number < NSIG; number++) {
        adopt(number);
    }
}

/* Returns whether end_change must let the watchdog go on. */
static bool begin_change(int number)
{
    bool may_be_borrowed = recording_is_on() && number >= SIGRTMIN;
    if (may_be_borrowed) {
        interrupts_hold_off(number);
    }
    return may_be_borrowed;
}

static void end_change(int number, bool is_holding_off)
{
    if (is_holding_off) {
        interrupts_allow();
    }
    adopt(number);
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    bool is_holding_off = begin_change(sig);
    int result = signals_set(sig, act, oact);
    if (result == 0 && oact != NULL && is_ours(oact->sa_handler)) {
        *oact = shown_for(sig, oact->sa_handler);
    }
    end_change(sig, is_holding_off);
    return result;
}

static sighandler_t change_handler(enum function function, int sig, sighandler_t handler)
{
    bool is_holding_off = begin_change(sig);
    sighandler_t old = ((__typeof__(signal) *)next(function))(sig, handler);
    old = is_ours(old) ? shown_for(sig, old).sa_handler : old;
    end_change(sig, is_holding_off);
    return old;
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler)
{
    return change_handler(SIGNAL, sig, handler);
}

EXPORTED sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return change_handler(SYSV_SIGNAL, sig, handler);
}

EXPORTED sighandler_t sigset(int sig, sighandler_t disp)
{
    return change_handler(SIGSET, sig, disp);
}

/* UCX restores the default action through the C library's own sigaction, and then comes here. */
EXPORTED int raise(int sig)
{
    adopt(sig);
    return ((__typeof__(raise) *)next(RAISE))(sig);
}

EXPORTED void _exit(int status)
{
    endings_note_exit(status, arch_frame_caller(__builtin_frame_address(0)));
    ((void (*)(int))next(EXIT))(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) __attribute__((alias("_exit")));
EXPORTED int __sigaction(int sig, const struct sigaction *act, struct sigaction *oact) __THROW
    __attribute__((alias("sigaction")));
EXPORTED sighandler_t bsd_signal(int sig, sighandler_t handler) __THROW __attribute__((alias("signal")));
EXPORTED sighandler_t ssignal(int sig, sighandler_t handler) __attribute__((alias("signal")));
EXPORTED sighandler_t __sysv_signal(int sig, sighandler_t handler) __attribute__((alias("sysv_signal")));
