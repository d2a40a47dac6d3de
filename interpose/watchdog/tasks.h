/* What the kernel tells of this process's threads, without disturbing them. */
#ifndef P2PTRACE_TASKS_H
#define P2PTRACE_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum {
    TASK_NAME_BYTES = 16,
    TASK_CALL_ARGUMENTS = 6,
    TASK_NO_CALL = -1,
};

struct task_status {
    char name[TASK_NAME_BYTES];
    char state; /* as ps shows it */
    bool is_debugged;
    uint64_t blocked; /* signals, from bit 0 for signal 1 */
    uint64_t sleeps;
};

/* Where a thread that is not running entered the kernel. */
struct task_position {
    long call; /* TASK_NO_CALL in a page fault, or when stopped in its own code */
    uint64_t arguments[TASK_CALL_ARGUMENTS];
    uintptr_t sp;
    uintptr_t pc;
};

enum task_sighting {
    TASK_ASLEEP,
    TASK_RUNNING,
    TASK_HIDDEN, /* the kernel does not say */
};

enum task_clock {
    TASK_USER_TIME = 1,
    TASK_ALL_TIME = 2,
};

/* Visits them oldest first. The context is passed on. */
void tasks_each(void (*visit)(pid_t id, void *context), void *context);

/* False once the thread has ended. */
bool task_read_status(pid_t id, struct task_status *status);

enum task_sighting task_read_position(pid_t id, struct task_position *position);

/* Adds what a descriptor stands for to a list in `text`. */
void task_append_file(pid_t id, int descriptor, char *text, size_t capacity);

clockid_t task_clock(pid_t id, enum task_clock clock);
uint64_t task_cpu_time(pid_t id);

static inline uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

#endif
