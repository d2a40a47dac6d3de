/* Room for our larger jobs, where the program has left little: on a small thread, a coroutine or a signal's
 * stack. */
#ifndef P2PTRACE_SPARE_STACK_H
#define P2PTRACE_SPARE_STACK_H

void spare_stack_run(void (*job)(void));

/* Stays on a thread's own stack if that has room, since a garbage collector expects to find the thread there.
 */
void spare_stack_run_if_cramped(void (*job)(void));

#endif
