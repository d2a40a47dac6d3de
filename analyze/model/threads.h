/* How far each thread has got. */
#ifndef P2PTRACE_ANALYZE_THREADS_H
#define P2PTRACE_ANALYZE_THREADS_H

#include "analyze/trace/call.h"

/* A thread's fruitless polls since its last progress. */
struct poll_loop {
    GHashTable *polls; /* payload id -> the latest such call; null before the thread's first */
    int64_t count;
    int64_t start_ns;
    int64_t end_ns;
};

struct thread {
    int64_t id;
    struct call outermost; /* its latest call at depth 0; none while the calls seen have lost their parent */
    struct call innermost; /* the deepest unfinished call inside that one */
    struct call open_cuda; /* the outermost unfinished CUDA call, at any depth */
    struct call last_work; /* its latest progress at depth 0, other than allocating and freeing */
    struct poll_loop loop;
    const struct site *nesting[JOURNAL_MAX_DEPTH]; /* of its latest call at each depth */
};

struct threads {
    GHashTable *by_id;
    GPtrArray *all;     /* of struct thread, in order of appearance */
    struct call latest; /* at depth 0, on any thread */
    int64_t call_count;
    int64_t progress_ns; /* the last, on any thread */
};

void threads_init(struct threads *threads);
void threads_clear(struct threads *threads);

/* Returns the calling thread. */
const struct thread *threads_feed(struct threads *threads, const struct call *call);

/* Of the call that the thread's latest was made inside. Null at depth 0, and if that call was dropped. */
const struct site *thread_parent(const struct thread *thread, const struct call *latest);

/* Whether it is a poll that found nothing, or has not returned. */
bool call_is_fruitless_poll(const struct call *call);

#endif
