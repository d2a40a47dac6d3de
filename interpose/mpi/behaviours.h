/* What a row of mpi.def names with DOES: logic that the table cannot express, and the details that it adds.
 */
#ifndef P2PTRACE_MPI_BEHAVIOURS_H
#define P2PTRACE_MPI_BEHAVIOURS_H

#include "interpose/mpi/abi.h"
#include "interpose/mpi/plan.h"

struct behaviour {
    struct call_hook hook;
    void (*after_failure)(struct call *call);
    void (*undo)(struct call *call); /* gives its numbers back, without reading its arguments */
    const struct parameter *details; /* may be null */
    bool keeps;                      /* it needs room for a lifetime */
};

/* clang-format off */
#define DETAILS(...) .details = (const struct parameter[]){__VA_ARGS__, {0}}
#define FACT(id) VALUE(id, INT64, DETAIL) /* a number or a text */
#define FACTS(id) VALUE(id, INT64, DETAIL, .is_array = 1)
/* clang-format on */

/* world.c */
extern const struct behaviour start_world, end_world, abort_world, start_session, end_session;

/* constructors.c */
extern const struct behaviour copy_comm;    /* with the members of its parent */
extern const struct behaviour derive_comm;  /* made by all the members of its parent */
extern const struct behaviour form_comm;    /* made by its own members alone */
extern const struct behaviour bridge_comms; /* made by two groups */
extern const struct behaviour find_parent, free_comm;

/* groups.c */
extern const struct behaviour make_group, free_group, access_window, expose_window;

/* datatypes.c */
extern const struct behaviour make_datatype, free_datatype;

/* packing.c */
extern const struct behaviour pack_data, unpack_data;

/* messages.c */
extern const struct behaviour pass_message, pair_partitions, probe, take_probed;

/* requests.c */
extern const struct behaviour start_requests, cancel_request, free_request;

/* completion.c */
extern const struct behaviour complete;

#endif
