/* Usage: halo RING. The first RING ranks each receive before they send; the others wait for them in a sum. */
#include <mpi.h>
#include <stdlib.h>

enum {
    CELLS = 256
};

static void exchange_halo(double *halo, const double *edge, int rank, int ring)
{
    int right = (rank + 1) % ring;
    int left = (rank + ring - 1) % ring;
    MPI_Recv(halo, CELLS, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(edge, CELLS, MPI_DOUBLE, left, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static double halo[CELLS];
    static double edge[CELLS];
    int ring = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 2;
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (ring > 0 && rank < ring) {
        exchange_halo(halo, edge, rank, ring);
    }
    MPI_Allreduce(MPI_IN_PLACE, halo, CELLS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
