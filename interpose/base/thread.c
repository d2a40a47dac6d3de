#include "interpose/base/thread.h"

#include "interpose/base/loader.h"

#include <errno.h>
#include <signal.h>

bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument)
{
    sigset_t blocked;
    sigset_t mask;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); /* which the journal can raise, and which kills if it is blocked */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* The program's thread-local variables come out of the stack. */
    pthread_attr_setstacksize(&attributes, stack_bytes + loader_thread_local_bytes());
    pthread_sigmask(SIG_SETMASK, &blocked, &mask);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    pthread_attr_destroy(&attributes);
    errno = error;
    return error == 0;
}
