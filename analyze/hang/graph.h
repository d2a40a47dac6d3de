/* The wait-for graph: waits for all or for any of several things, and the ends that those lead to. */
#ifndef P2PTRACE_ANALYZE_GRAPH_H
#define P2PTRACE_ANALYZE_GRAPH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum node_kind {
    NODE_ALL, /* over when all its targets are */
    NODE_ANY,
    /* The ends have no targets. */
    END_OUTSIDE,   /* a thread in the program's own code */
    END_INSIDE,    /* a call that waits for no rank and no known work */
    END_FINALIZED, /* a rank that is done with communication */
    END_EXITED,    /* one that left without saying so */
    END_GPU,       /* work that depends on no other rank */
    END_ARRIVED,   /* an operation that everyone has entered */
    END_UNKNOWN,
};

/* What it takes to believe that a wait is one, in rising order. */
enum proof {
    PROOF_CERTAIN,
    PROOF_SETTLED,  /* it may end by itself, as a buffered send does, but then it does so at once */
    PROOF_THREADS,  /* a thread that has made no call yet may end it */
    PROOF_DOUBTFUL, /* a polling program may give up, and a CUDA call may only be slow */
};

struct node {
    enum node_kind kind;
    struct party *party;       /* whose it is; null for an operation that ranks share */
    struct activity *activity; /* if it stands for a thread */
    bool is_host;              /* it stands for the party making further calls */
    bool is_choice;            /* the program asked for any, as by a wildcard; other NODE_ANYs are doubts */
    enum proof proof;
    const char *reason; /* of END_UNKNOWN; interned */
    GPtrArray *targets;
    GPtrArray *sources;

    bool stuck;
    bool on_cycle;
    guint unreleased;
    guint visit; /* the walk that last reached it */
    guint order; /* this and the following are for finding cycles */
    guint lowest;
    guint component;
};

struct graph {
    GPtrArray *nodes;
    guint walks;
};

void graph_init(struct graph *graph);
void graph_clear(struct graph *graph);
struct node *graph_add(struct graph *graph, enum node_kind kind, struct party *party);
/* Moves them all, after its own. */
void graph_take_nodes(struct graph *graph, struct graph *from);
void graph_link(struct node *from, struct node *to);

static inline bool node_is_end(const struct node *node)
{
    return node->kind > NODE_ANY;
}

typedef bool node_test(const struct node *node, const void *data);

bool node_is_not_host(const struct node *node, const void *data);

/* Releases the nodes that pass the test, then all that this ends the wait of. The rest are marked as stuck.
 */
void graph_reduce(struct graph *graph, node_test *is_released, const void *data);

/* After a reduction that released every end: marks the cycles, but not what is queued behind them. */
bool graph_mark_cycles(struct graph *graph);

/* A new array of the starts and of the nodes that they lead to, by way of nodes that pass the test. */
GPtrArray *graph_walk(struct graph *graph, const GPtrArray *starts, node_test *goes_on, const void *data);

struct node *unknown_end(struct graph *graph, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
