/* What a call does, as bits. Traces store these values: add bits, never renumber. */
#ifndef P2PTRACE_CALL_CLASS_H
#define P2PTRACE_CALL_CLASS_H

#include <stdbool.h>
#include <stdint.h>

enum call_class {
    CLASS_QUERY = 1 << 0,        /* changes nothing */
    CLASS_BLOCKING = 1 << 1,     /* may wait for the GPU or for another rank */
    CLASS_POLL = 1 << 2,         /* asks whether work is done; fruitless repeats fold */
    CLASS_QUEUED = 1 << 3,       /* puts work on a stream */
    CLASS_ALLOCATE = 1 << 4,     /* makes, maps or registers memory */
    CLASS_FREE = 1 << 5,         /* undoes that */
    CLASS_COPY = 1 << 6,         /* moves bytes between buffers */
    CLASS_SET = 1 << 7,          /* fills a buffer */
    CLASS_LAUNCH = 1 << 8,       /* starts a kernel or a graph */
    CLASS_SYNC = 1 << 9,         /* on success, the work that it names has finished */
    CLASS_SELECT = 1 << 10,      /* may change the thread's current context */
    CLASS_PEER = 1 << 11,        /* asks about or changes peer access */
    CLASS_IPC = 1 << 12,         /* shares an object between processes */
    CLASS_LAST_ERROR = 1 << 13,  /* returns an earlier call's error, not its own */
    CLASS_COLLECTIVE = 1 << 14,  /* every member of a communicator must call it, in one order */
    CLASS_LIFECYCLE = 1 << 15,   /* starts or ends a library */
    CLASS_SEND = 1 << 16,        /* sends a message to one rank */
    CLASS_RECEIVE = 1 << 17,     /* takes a message from one rank */
    CLASS_NONBLOCKING = 1 << 18, /* starts operations that a later call completes */
    CLASS_PERSISTENT = 1 << 19,  /* sets up an operation for later calls to start */
    CLASS_COMPLETE = 1 << 20,    /* completes requests */
    CLASS_NEIGHBOR = 1 << 21,    /* a collective that exchanges data only with neighbours in a topology */
    CLASS_ONE_SIDED = 1 << 22,   /* acts on a window */
    CLASS_FILE = 1 << 23,        /* acts on a file */
};

/* Whether such a call shows that the program is getting on. A stuck one can still poll and ask questions. */
static inline bool call_class_is_progress(uint32_t classes)
{
    const uint32_t work = CLASS_BLOCKING | CLASS_QUEUED | CLASS_ALLOCATE | CLASS_FREE | CLASS_COPY |
                          CLASS_SET | CLASS_LAUNCH | CLASS_COLLECTIVE | CLASS_LIFECYCLE | CLASS_SEND |
                          CLASS_RECEIVE | CLASS_NONBLOCKING | CLASS_ONE_SIDED | CLASS_FILE;
    return (classes & work) != 0 && (classes & CLASS_POLL) == 0;
}

#endif
