/*
 * Usage: both_ways [LIBRARY]. Loops over calls on one rank, and now and then changes one thing about them.
 * With a library, that is unloaded before each call, which leaves the recorder no shortcut to take.
 */
#include <alloca.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline))
#define STAY(value) __asm__ volatile("" : : "r"(value) : "memory")
#define CALL(call) (unload(), (void)(call))

enum {
    ROUNDS = 150,
    ROUNDS_ALIKE = 4
};

enum knob {
    COUNT,
    OFFSET,
    IN_PLACE,
    ROOT,
    TAG,
    WILDCARD,
    CALLER,
    FRAME_SIZE,
    DEVICE,
    PINNED,
    DATATYPE,
    COMM,
    KNOBS
};

static const char *library;
static int knobs[KNOBS];
static _Alignas(4096) int data[2][1024];
static MPI_Datatype datatype;
static MPI_Comm comm;
static int answer;

FRAME static void unload(void)
{
    void *handle = library == NULL ? NULL : dlopen(library, RTLD_NOW);
    if (library != NULL && (handle == NULL || dlclose(handle) != 0)) {
        abort();
    }
}

FRAME static void reduce(void)
{
    CALL(MPI_Allreduce(knobs[IN_PLACE] ? MPI_IN_PLACE : data[0], &data[1][knobs[OFFSET]], 1 + knobs[COUNT],
                       MPI_INT, MPI_SUM, comm));
    STAY(0);
}

FRAME static void from_here(void)
{
    reduce();
    STAY(1);
}

FRAME static void from_there(void)
{
    reduce();
    STAY(2);
}

/* With a root of 1 it fails. */
FRAME static void broadcast(void)
{
    STAY(alloca(16 + 512 * (size_t)knobs[FRAME_SIZE]));
    CALL(MPI_Bcast(data[0], 1, datatype, knobs[ROOT], comm));
    STAY(0);
}

/* The receive's arguments are passed on the stack. */
FRAME static void exchange(void)
{
    CALL(MPI_Sendrecv(data[0], 1, MPI_INT, 0, knobs[TAG], &data[1][knobs[OFFSET]], 1 + knobs[COUNT], MPI_INT,
                      0, knobs[WILDCARD] ? MPI_ANY_TAG : knobs[TAG], comm, MPI_STATUS_IGNORE));
    STAY(0);
}

FRAME static void poll_then_send(void)
{
    MPI_Request requests[2];
    CALL(
        MPI_Irecv(data[1], 1, MPI_INT, knobs[WILDCARD] ? MPI_ANY_SOURCE : 0, knobs[TAG], comm, &requests[0]));
    for (int i = 0; i < 4 + knobs[COUNT]; i++) {
        CALL(MPI_Test(&requests[0], &answer, MPI_STATUS_IGNORE));
        CALL(MPI_Iprobe(0, i / 3, comm, &answer, MPI_STATUS_IGNORE));
        CALL(cudaGetDevice(&answer));
    }
    CALL(MPI_Isend(data[0], 1, MPI_INT, 0, knobs[TAG], comm, &requests[1]));
    CALL(MPI_Waitall(2, requests, (MPI_Status[2]){0}));
}

FRAME static void ask(void)
{
    CALL(cudaGetDevice(&answer));
    CALL(cudaGetLastError());
    unload();
    errno = EDOM;
    MPI_Comm_rank(comm, &answer);
    if (errno != EDOM) {
        abort();
    }
}

static void make_datatype(void)
{
    MPI_Type_contiguous(1 + knobs[DATATYPE], MPI_INT, &datatype);
    MPI_Type_commit(&datatype);
}

static void turn(enum knob knob)
{
    knobs[knob] = !knobs[knob];
    if (knob == DEVICE) {
        cudaSetDevice(knobs[DEVICE]);
    } else if (knob == PINNED) {
        knobs[PINNED] ? cudaHostRegister(data, sizeof data, 0) : cudaHostUnregister(data);
    } else if (knob == DATATYPE) {
        MPI_Type_free(&datatype);
        make_datatype();
    } else if (knob == COMM) {
        MPI_Comm_free(&comm);
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    }
}

int main(int argc, char **argv)
{
    library = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    make_datatype();
    for (int round = 1; round <= ROUNDS; round++) {
        (knobs[CALLER] ? from_there : from_here)();
        broadcast();
        exchange();
        poll_then_send();
        ask();
        if (round % ROUNDS_ALIKE == 0) {
            turn(round / ROUNDS_ALIKE % KNOBS);
        }
    }
    MPI_Type_free(&datatype);
    return MPI_Finalize();
}
