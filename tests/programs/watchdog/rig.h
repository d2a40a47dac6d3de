/* What the watchdog's test programs share. */
#ifndef WATCHDOG_RIG_H
#define WATCHDOG_RIG_H

#include "tests/programs/recorder/scenarios.h"

#include <pthread.h>
#include <stdbool.h>

#define APART __attribute__((noinline))

/* A traced call that counts as progress. */
void make_progress(void);

void start_thread(const char *name, void *(*run)(void *));

/* A number that changes with each stall that the watchdog saves, from this process's journal. 0 for none. */
unsigned long latest_stall(void);

bool crash_is_noted(void);

/* Makes progress, and then repeats the step until the next stall has been saved; so many times over. */
void go_through_stalls(int count, void (*step)(void));

#endif
