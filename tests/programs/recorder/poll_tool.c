/* Stands between the tracer and MPI, so that a test can act from inside a chosen poll. */
#include "poll_tool.h"

#include <mpi.h>
#include <stddef.h>

void (*inside_poll)(void);

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    if (inside_poll != NULL) {
        inside_poll();
    }
    return PMPI_Test(request, flag, status);
}
