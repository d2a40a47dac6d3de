#include "job.h"

#include <pthread.h>

static pthread_t in_background(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

static void *receive_from_partner(void *unused)
{
    MPI_Recv(data + 1, 1, MPI_INT, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

SCENARIO(every_thread_receives)
{
    start_with_threads();
    pthread_t thread = in_background(receive_from_partner);
    RECEIVE(1 - rank, 0); /* AT 0 1 */
    pthread_join(thread, NULL);
    return MPI_Finalize();
}

/* Rank 0's main thread is outside MPI, but only to wait for the thread that is inside. */
SCENARIO(cycle_through_join)
{
    start_with_threads();
    if (rank == 0) {
        pthread_join(in_background(receive_from_partner), NULL);
    }
    RECEIVE(0, 0); /* AT 1 */
    return MPI_Finalize();
}

static void *poll_for_orders(void *unused)
{
    for (int found = 0; !found; usleep(1000)) {
        MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
    }
    return unused;
}

SCENARIO(cycle_beside_polling_thread)
{
    start_with_threads();
    in_background(poll_for_orders);
    RECEIVE(1 - rank, 0); /* AT 0 1 */
    return MPI_Finalize();
}

/* The polling thread does not make rank 1 a rank that waits. */
SCENARIO(busy_beside_polling_thread)
{
    start_with_threads();
    if (rank == 1) {
        in_background(poll_for_orders);
        COMPUTE_FOR_EVER(); /* AT 1 */
    }
    RECEIVE(1, 0); /* AT 0 */
    return MPI_Finalize();
}

static void *ask_and_compute(void *unused)
{
    MPI_Comm_size(WORLD, &size);
    COMPUTE_FOR_EVER();
    return unused;
}

/* The thread has only asked a question so far, but may yet send. */
SCENARIO(cycle_beside_computing_thread)
{
    start_with_threads();
    if (rank == 0) {
        in_background(ask_and_compute);
    }
    RECEIVE(1 - rank, 0); /* AT 1 */
    return MPI_Finalize();
}

static void *send_when_let_through(void *unused)
{
    int value = 0;
    MPI_Send(&value, 1, MPI_INT, 1, 1, WORLD);
    if (read(open_gate(), &value, 1) == 1) {
        MPI_Send(&value, 1, MPI_INT, 1, 1, WORLD);
    }
    return unused;
}

SCENARIO(thread_can_break_cycle)
{
    start_with_threads();
    if (rank == 0) {
        pthread_t thread = in_background(send_when_let_through);
        RECEIVE(1, 0);
        pthread_join(thread, NULL);
    } else {
        RECEIVE(0, 1);
        RECEIVE(0, 1); /* AT 1 */
        SEND(0, 0);
    }
    return MPI_Finalize();
}
