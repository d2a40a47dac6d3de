/*
 * The watchdog's threads. They run only while the main thread or one that has made a traced call is alive, so
 * the last thread of the process is always the program's own. Call these under the guard, and not under the
 * lock.
 */
#ifndef P2PTRACE_WATCHDOG_H
#define P2PTRACE_WATCHDOG_H

/* For a thread's first traced call, and for that thread's end. */
void watchdog_hold(void);
void watchdog_release(void);

/* These bracket something that the kernel allows only in a process with one thread. */
void watchdog_pause(void);
void watchdog_resume(void);

/* For when recording has ended. Returns once the threads have gone. */
void watchdog_stop(void);

#endif
