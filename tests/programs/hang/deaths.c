/* Rank 1 goes first, and the launcher ends the others, which are inside a call by then. */
#include "job.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Returns only on rank 1. */
static void start_and_leave_others_waiting(void)
{
    start();
    if (rank != 1) {
        MPI_Sendrecv(data, 1, MPI_INT, 1, 0, data + 1, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        pause();
    }
    RECEIVE(0, 0);
    RECEIVE(2, 0);
}

static int *forbidden_memory(void)
{
    return mmap(NULL, sizeof(int), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

SCENARIO(fault_in_own_code)
{
    start_and_leave_others_waiting();
    *(volatile int *)forbidden_memory() = 1; /* AT 1 */
    return MPI_Finalize();
}

SCENARIO(fault_inside_call)
{
    start_and_leave_others_waiting();
    MPI_Send(forbidden_memory(), 1, MPI_INT, 0, 0, WORLD); /* AT 1 */
    return MPI_Finalize();
}

SCENARIO(aborted)
{
    start_and_leave_others_waiting();
    abort(); /* AT 1 */
}

SCENARIO(exit_without_finalize)
{
    start_and_leave_others_waiting();
    exit(EXIT_SUCCESS); /* AT 1 */
}

SCENARIO(mpi_abort)
{
    start_and_leave_others_waiting();
    return MPI_Abort(WORLD, 3); /* AT 1 */
}

SCENARIO(invalid_argument)
{
    start_and_leave_others_waiting();
    SEND(99, 0); /* AT 1 */
    return MPI_Finalize();
}

static void leave(int number)
{
    _exit(number); /* the report gives this line, and the fault's as its caller */
}

/* As Intel's Fortran runtime does. */
SCENARIO(fault_into_handler_that_exits)
{
    start_and_leave_others_waiting();
    signal(SIGSEGV, leave);
    *(volatile int *)forbidden_memory() = 1; /* AT 1 */
    return MPI_Finalize();
}

static void abort_job(int number)
{
    MPI_Abort(WORLD, number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): as PETSc does */
}

/* This one does not go first: it is told to go, outside any call. */
SCENARIO(aborts_when_terminated)
{
    signal(SIGTERM, abort_job);
    start_and_leave_others_waiting();
    return pause(); /* AT 1 */
}

/* As in a debugger, or on a node that has frozen. */
SCENARIO(stopped_alone)
{
    start_and_leave_others_waiting();
    return raise(SIGSTOP);
}

/* As when memory runs out: the rank can leave no word of it. */
SCENARIO(killed_alone)
{
    start_and_leave_others_waiting();
    return raise(SIGKILL);
}
