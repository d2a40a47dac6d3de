#include "job.h"

#include <fcntl.h>
#include <sys/stat.h>

int rank;
int size;
int data[TOO_MANY_TO_BUFFER];

static void start_at(int thread_level)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Barrier(WORLD);
}

void start(void)
{
    start_at(MPI_THREAD_SINGLE);
}

void start_with_threads(void)
{
    start_at(MPI_THREAD_MULTIPLE);
}

MPI_Comm split(int colour)
{
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, colour, rank, &part);
    return part;
}

int open_gate(void)
{
    mkfifo("gate", S_IRUSR | S_IWUSR);
    return open("gate", O_RDWR);
}
