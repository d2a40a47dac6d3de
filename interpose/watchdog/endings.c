#include "interpose/watchdog/endings.h"

#include "interpose/base/guard.h"
#include "interpose/base/nap.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/samples.h"
#include "interpose/process/recording_state.h"
#include "interpose/stack/backtrace.h"
#include "interpose/stack/modules.h"
#include "interpose/watchdog/signals.h"
#include "interpose/watchdog/tasks.h"

#include <sys/prctl.h>

enum {
    OWN_STACK_BYTES = 96 * 1024, /* a handler's may have next to no room */
    MOST_RAISES = 8,
    MOST_WAITS = 1000,
    WAIT_NS = 1000000,
};

struct ending {
    pid_t claimed_by;
    bool is_written;
    bool is_from_itself; /* the process sent the signal */
    char name[TASK_NAME_BYTES];
    uint64_t blocked; /* the thread's signals */
    struct frame_registers innermost;
    const ucontext_t *context;
    struct backtrace trace;
    struct stack_copy stack;
    _Alignas(16) unsigned char own_stack[OWN_STACK_BYTES];
};

static PROCESS_LOCAL struct ending endings[SAMPLE_STALL];
static PROCESS_LOCAL struct journal_sample crash_sample;
static PROCESS_LOCAL struct journal_sample exit_sample;

static void write_sample(struct ending *ending, struct journal_sample *sample, bool is_final)
{
    sample->quality = (uint8_t)ending->trace.quality;
    sample->frame_count = ending->trace.count;
    const char *note = is_final ? ending->trace.note : "the process ended before its stack was saved";
    samples_write_ending(
        sample,
        &(struct sample_details){ending->trace.frames, {[SAMPLE_NAME] = ending->name, [SAMPLE_NOTE] = note}},
        is_final);
}

static bool is_claimed_by_another(const struct ending *ending)
{
    pid_t thread = __atomic_load_n(&ending->claimed_by, __ATOMIC_ACQUIRE);
    return thread != 0 && thread != gettid();
}

/* A crash would have ended the process by now, so the wait for one does not stop when it is written. */
static bool must_give_way(const struct ending *ending)
{
    return is_claimed_by_another(&endings[SAMPLE_SIGNAL]) ||
           (is_claimed_by_another(ending) && !__atomic_load_n(&ending->is_written, __ATOMIC_ACQUIRE));
}

/* The first thread to come gets the sample. Another waits a little, so as not to end the process under it. */
static struct ending *claim(enum journal_sample_reason reason)
{
    if (!recording_is_on() || !recording_is_ours()) {
        return NULL;
    }
    struct ending *ending = &endings[reason];
    bool is_first = __atomic_compare_exchange_n(&ending->claimed_by, &(pid_t){0}, gettid(), false,
                                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    for (int i = 0; i < MOST_WAITS && must_give_way(ending); i++) {
        nap(WAIT_NS);
    }
    return is_first ? ending : NULL;
}

/* What is known so far goes on record before anything that could fail. */
static void begin(struct ending *ending, struct journal_sample *sample)
{
    prctl(PR_GET_NAME, ending->name);
    sample->thread = (uint32_t)ending->claimed_by;
    sample->time = clock_now();
    /* An exit is told from a handler's answer to being killed only by its stack. */
    if (sample->reason == SAMPLE_SIGNAL) {
        write_sample(ending, sample, false);
    }
    modules_discover();
    backtrace_copy_stack(&ending->stack, ending->innermost, true);
}

static void end(struct ending *ending, struct journal_sample *sample)
{
    backtrace_take(&ending->stack, &ending->trace);
    write_sample(ending, sample, true);
    __atomic_store_n(&ending->is_written, true, __ATOMIC_RELEASE);
}

/* A handler that raises a signal at once is passed over, to the line that it interrupted. */
static void record_signal(void *argument)
{
    struct ending *ending = argument;
    begin(ending, &crash_sample);
    for (int i = 0; i < MOST_RAISES && arch_follows_system_call(ending->stack.innermost.ip - 1); i++) {
        const ucontext_t *interrupted = backtrace_find_interruption(&ending->stack);
        if (interrupted == NULL) {
            break;
        }
        ending->context = interrupted;
        backtrace_copy_stack(&ending->stack, arch_context_frame(interrupted), true);
    }
    bool is_raised_again = !crash_sample.has_address &&
                           !arch_follows_system_call(ending->stack.innermost.ip - 1) &&
                           ending->is_from_itself;
    if (is_raised_again && (crash_sample.signal == SIGSEGV || crash_sample.signal == SIGBUS)) {
        crash_sample.has_address = arch_page_fault_address(ending->context, &crash_sample.address);
    }
    end(ending, &crash_sample);
}

/* A handler blocks its own signal as a rule. Its frame holds a siginfo only if it asked for one. */
static int signal_being_handled(const ucontext_t *context, uint64_t blocked)
{
    uint64_t blocked_before = 0;
    readable_copy(&blocked_before, (uintptr_t)&context->uc_sigmask, sizeof blocked_before);
    uint64_t added = blocked & ~blocked_before;
    if (__builtin_popcountll(added) == 1) {
        return __builtin_ffsll((long long)added);
    }
    int number = 0;
    struct sigaction action;
    readable_copy(&number, arch_context_siginfo(context), sizeof number);
    return signals_set(number, NULL, &action) == 0 && (action.sa_flags & SA_SIGINFO) != 0 ? number : 0;
}

static void record_exit(void *argument)
{
    struct ending *ending = argument;
    begin(ending, &exit_sample);
    const ucontext_t *interrupted = backtrace_find_interruption(&ending->stack);
    if (interrupted != NULL) {
        exit_sample.signal = signal_being_handled(interrupted, ending->blocked);
    }
    end(ending, &exit_sample);
}

/* With every signal blocked, since a handler would run on our stack, or over the one that we have left. */
static void run_on_own_stack(void (*record)(void *), struct ending *ending)
{
    struct guard guard = guard_enter();
    const uint64_t all = ~signal_bit(SIGBUS); /* which the journal can raise */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &ending->blocked, sizeof all);
    arch_call_on_stack(record, ending, ending->own_stack + sizeof ending->own_stack);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &ending->blocked, NULL, sizeof all);
    guard_leave(guard);
}

void endings_note_signal(const siginfo_t *info, const ucontext_t *context)
{
    struct ending *ending = claim(SAMPLE_SIGNAL);
    if (ending == NULL) {
        return;
    }
    crash_sample.reason = SAMPLE_SIGNAL;
    crash_sample.signal = info->si_signo;
    crash_sample.has_address = info->si_code > 0 && info->si_code != SI_KERNEL;
    crash_sample.address = (uintptr_t)info->si_addr;
    ending->is_from_itself = info->si_code <= 0 && info->si_pid == getpid();
    ending->context = context;
    ending->innermost = arch_context_frame(context);
    run_on_own_stack(record_signal, ending);
}

void endings_note_exit(int status, struct frame_registers caller)
{
    struct ending *ending = claim(SAMPLE_EXIT);
    if (ending == NULL) {
        return;
    }
    exit_sample.reason = SAMPLE_EXIT;
    exit_sample.signal = JOURNAL_NO_SIGNAL;
    exit_sample.exit_code = (uint8_t)status;
    ending->innermost = caller;
    run_on_own_stack(record_exit, ending);
}
