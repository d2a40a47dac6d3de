#include "interpose/watchdog/stall.h"

#include "interpose/base/memory.h"
#include "interpose/base/nap.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/file.h"
#include "interpose/journal/samples.h"
#include "interpose/stack/modules.h"
#include "interpose/watchdog/interrupts.h"
#include "interpose/watchdog/pulse.h"
#include "interpose/watchdog/system_calls.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

/* A thread is spinning if it is active at half of the first looks. Later ones are for missing stacks. */
enum {
    FIRST_LOOKS = 8,
    BETWEEN_FIRST_LOOKS_NS = 5000000,
    BETWEEN_LATER_LOOKS_NS = 1000000,
    PATIENCE_NS = 2000000000, /* on a crowded node, a thread that keeps yielding seldom meets a tick */
    MOST_ANSWERS = 3,         /* a few instructions cannot be unwound from */
    MOST_REFUSALS = 2,        /* our own handler blocks every signal, and can be preempted */
    ROOM_FOR_NEW_THREADS = 16,
};

struct thread {
    pid_t id;
    bool is_gone;
    bool is_done;
    unsigned active_looks;
    unsigned answers;
    unsigned refusals;
    struct task_status status;
    uint64_t cpu_time;
    struct interrupt *interrupt;
    struct system_call call;
    struct backtrace trace;
};

struct survey {
    pid_t left_out[2];
    size_t count;
    size_t capacity;
    uint64_t blocked_signals; /* by any thread that does not simply block all */
    struct stack_copy stack;
    struct thread threads[];
};

static uint64_t real_time_signals(void)
{
    return ~(signal_bit(SIGRTMIN) - 1);
}

static bool blocks_all(const struct thread *thread)
{
    return (~thread->status.blocked & real_time_signals()) == 0;
}

static void count_thread(pid_t id, void *count)
{
    (void)id;
    ++*(size_t *)count;
}

static void add_thread(pid_t id, void *context)
{
    struct survey *survey = context;
    if (id == survey->left_out[0] || id == survey->left_out[1] || survey->count == survey->capacity) {
        return;
    }
    struct thread *thread = &survey->threads[survey->count++];
    thread->id = id;
    thread->is_gone = !task_read_status(id, &thread->status);
    thread->cpu_time = task_cpu_time(id);
    thread->trace.note = "the thread did not stay still, and could not be interrupted";
    survey->blocked_signals |= blocks_all(thread) ? 0 : thread->status.blocked;
}

static void end_interrupt(struct thread *thread)
{
    if (thread->interrupt != NULL) {
        interrupt_end(thread->interrupt);
        thread->interrupt = NULL;
    }
}

static void give_up(struct thread *thread, const char *reason)
{
    thread->trace.note = thread->answers == 0 ? reason : thread->trace.note;
    thread->is_done = true;
}

static void take_answer(struct thread *thread)
{
    struct stack_copy *stack = thread->interrupt == NULL ? NULL : interrupt_answer(thread->interrupt);
    if (stack != NULL) {
        backtrace_take(stack, &thread->trace);
        end_interrupt(thread);
        thread->is_done = ++thread->answers == MOST_ANSWERS || thread->trace.quality == QUALITY_COMPLETE;
    }
}

/* The copy counts only if the thread is found at the same place after it. */
static enum task_sighting catch_asleep(struct thread *thread, struct stack_copy *stack)
{
    struct task_position before;
    struct task_position after;
    enum task_sighting sighting = task_read_position(thread->id, &before);
    if (sighting != TASK_ASLEEP) {
        return sighting;
    }
    if (before.pc == 0) {
        give_up(thread, "the thread runs only in the kernel");
        return sighting;
    }
    backtrace_copy_stack(stack, (struct frame_registers){.ip = before.pc + 1, .sp = before.sp}, false);
    if (task_read_position(thread->id, &after) == TASK_ASLEEP && after.call == before.call &&
        after.sp == before.sp && after.pc == before.pc) {
        system_call_describe(thread->id, &before, &thread->call);
        backtrace_take(stack, &thread->trace);
        thread->is_done = true;
    }
    return sighting;
}

static void interrupt(struct thread *thread, const struct survey *survey)
{
    if (thread->status.is_debugged) {
        give_up(thread, "the thread is running under a debugger, which would stop it at a signal");
        return;
    }
    int number =
        blocks_all(thread) ? 0 : interrupts_borrow_signal(survey->blocked_signals | thread->status.blocked);
    if (number == 0 && interrupts_signal_is_wanted()) {
        return;
    }
    if (number == 0 || (thread->status.blocked & signal_bit(number)) != 0) {
        bool may_be_answering = thread->interrupt != NULL || thread->answers > 0;
        if (!may_be_answering || ++thread->refusals > MOST_REFUSALS) {
            give_up(thread,
                    "the thread is running, and the program handles or blocks every real-time signal");
        }
    } else if (thread->interrupt == NULL) {
        thread->interrupt = interrupt_start(thread->id);
    }
}

static void look_at(struct thread *thread, struct survey *survey, unsigned look)
{
    /* In this order, processor time that was used lies between the two readings of the status. */
    bool has_run = task_cpu_time(thread->id) != thread->cpu_time;
    uint64_t sleeps = thread->status.sleeps;
    thread->is_gone = !task_read_status(thread->id, &thread->status);
    thread->cpu_time = task_cpu_time(thread->id);
    bool is_running = thread->status.state == 'R';
    thread->active_looks += look < FIRST_LOOKS && (has_run || is_running);
    take_answer(thread);
    if (thread->is_gone || thread->is_done) {
        return;
    }
    enum task_sighting sighting = catch_asleep(thread, &survey->stack);
    /* Only then is its mask its own: sigwait and ppoll put another in its place while they wait. */
    bool is_busy = is_running && has_run && thread->status.sleeps == sleeps;
    if (!thread->is_done && is_busy) {
        interrupt(thread, survey);
    } else if (sighting == TASK_HIDDEN && look >= FIRST_LOOKS && thread->active_looks < FIRST_LOOKS / 2) {
        give_up(thread, "this system does not tell where a sleeping thread is");
    }
}

/* True when every stack that can be had is there. */
static bool look_at_all(struct survey *survey, unsigned look)
{
    bool is_done = look >= FIRST_LOOKS;
    for (struct thread *thread = survey->threads; thread < survey->threads + survey->count; thread++) {
        if (!thread->is_gone && (look < FIRST_LOOKS || !thread->is_done)) {
            look_at(thread, survey, look);
        }
        if (thread->is_gone || thread->is_done) {
            end_interrupt(thread);
        } else {
            is_done = false;
        }
    }
    if (interrupts_signal_is_wanted()) {
        for (size_t i = 0; i < survey->count; i++) {
            end_interrupt(&survey->threads[i]);
        }
        interrupts_return_signal();
    }
    return is_done;
}

static enum journal_thread_state state_of(const struct thread *thread)
{
    if (thread->status.state == 'T' || thread->status.state == 't') {
        return THREAD_STOPPED;
    }
    return thread->answers > 0 || thread->active_looks >= FIRST_LOOKS / 2 ? THREAD_SPINNING : THREAD_BLOCKED;
}

static void save(const struct survey *survey, uint64_t time)
{
    samples_begin_stall();
    for (const struct thread *thread = survey->threads; thread < survey->threads + survey->count; thread++) {
        const struct journal_sample sample = {.reason = SAMPLE_STALL,
                                              .state = (uint8_t)state_of(thread),
                                              .quality = (uint8_t)thread->trace.quality,
                                              .frame_count = thread->trace.count,
                                              .thread = (uint32_t)thread->id,
                                              .signal = JOURNAL_NO_SIGNAL,
                                              .time = time};
        const struct sample_details details = {
            thread->trace.frames,
            {thread->status.name, thread->call.name, thread->call.file, thread->trace.note}};
        if (!thread->is_gone) {
            samples_add_to_stall(&sample, &details);
        }
    }
    samples_commit_stall(time);
}

static void watch(struct survey *survey, uint64_t stall)
{
    const uint64_t start = clock_now();
    bool is_done = false;
    for (unsigned look = 0; !is_done && pulse_stall() == stall; look++) {
        nap(look < FIRST_LOOKS ? BETWEEN_FIRST_LOOKS_NS : BETWEEN_LATER_LOOKS_NS);
        is_done = look_at_all(survey, look) ||
                  (look >= FIRST_LOOKS && clock_nanoseconds_in(clock_now() - start) > PATIENCE_NS);
    }
    interrupts_return_signal();
    if (pulse_stall() == stall) {
        save(survey, start);
    }
}

void stall_sample(uint64_t stall, pid_t other)
{
    size_t capacity = ROOM_FOR_NEW_THREADS;
    tasks_each(count_thread, &capacity);
    size_t bytes = sizeof(struct survey) + capacity * sizeof(struct thread);
    struct survey *survey = memory_map(bytes);
    if (survey == NULL) {
        journal_count_lost_fact();
        return;
    }
    survey->left_out[0] = gettid();
    survey->left_out[1] = other;
    survey->capacity = capacity;
    modules_discover();
    tasks_each(add_thread, survey);
    if (survey->count == 0) {
        journal_count_lost_fact();
    }
    watch(survey, stall);
    munmap(survey, bytes);
}
