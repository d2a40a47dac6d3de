/* Built under the name of Cray's MPI, which ends the process inside MPI_Init when it misses its GPU library.
 */
#include <mpi.h>
#include <stdlib.h>

int MPI_Init(int *argc, char ***argv)
{
    if (getenv("MPICH_GPU_SUPPORT_ENABLED")) {
        exit(EXIT_FAILURE);
    }
    return PMPI_Init(argc, argv);
}
