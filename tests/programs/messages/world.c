#include "world.h"

int rank;
int size;
int out[64];
int in[64];

void start(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

int await_abort(void)
{
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}

MPI_Comm duplicate(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(WORLD, &comm); /* DUPLICATE */
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

MPI_Datatype mixed_type(void)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE},
                           &type);
    MPI_Type_commit(&type);
    return type;
}
