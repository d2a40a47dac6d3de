/* Opened with RTLD_DEEPBIND, so that a message arrives when the player wants it to, and leaves no record. */
#include <mpi.h>

void courier_deliver(int tag);

void courier_deliver(int tag)
{
    MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
}
