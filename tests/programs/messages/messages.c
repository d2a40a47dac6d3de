/* Sends and receives that disagree, and some that only seem to. For two ranks. */
#include "world.h"

#include <cuda_runtime.h>
#include <pthread.h>
#include <stdlib.h>

static void send_wrongly(MPI_Comm comm)
{
    for (int i = 0; i < 3; i++) {
        MPI_Send(out, 2, MPI_INT, 1, 1, comm); /* SEND_INTS */
    }
    MPI_Send(out, 4, MPI_INT, 1, 2, comm);
    MPI_Send(out, 3, MPI_INT, 1, 3, comm);
    MPI_Send(out, 1, MPI_INT, 1, 4, comm);
    MPI_Send(out, 1, MPI_INT, 1, 5, comm);
    MPI_Send(out, 1, MPI_INT, 1, 6, comm);
    MPI_Send(out, 1, MPI_INT, 1, 6, comm); /* UNRECEIVED */
}

static void receive_wrongly(MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message = MPI_MESSAGE_NULL;
    for (int i = 0; i < 3; i++) {
        MPI_Recv(in, 2, MPI_FLOAT, 0, 1, comm, IGNORE); /* FLOATS */
    }
    MPI_Recv(in, 2, MPI_INT, 0, 2, comm, IGNORE);                      /* SHORT */
    MPI_Irecv(in, 1, mixed_type(), MPI_ANY_SOURCE, 3, comm, &request); /* MIXED */
    MPI_Wait(&request, IGNORE);
    MPI_Mprobe(0, 4, comm, &message, IGNORE);
    MPI_Mrecv(in, 1, MPI_FLOAT, &message, IGNORE);         /* PROBED */
    MPI_Recv_init(in, 1, MPI_FLOAT, 0, 5, comm, &request); /* PERSISTENT */
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Recv(in, 1, MPI_INT, 0, 6, comm, IGNORE);
}

SCENARIO(messages_differ)
{
    start();
    (rank == 0 ? send_wrongly : receive_wrongly)(duplicate());
    return MPI_Finalize();
}

static int truncate_from(int source)
{
    start();
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Send(out, 8, MPI_INT, 1, 0, WORLD);
    } else if (source == MPI_ANY_SOURCE) {
        MPI_Recv(in, 2, MPI_INT, source, MPI_ANY_TAG, WORLD, IGNORE); /* FATAL_WILDCARD */
    } else {
        MPI_Irecv(in, 2, MPI_INT, source, 0, WORLD, &request); /* FATAL_REQUEST */
        MPI_Wait(&request, IGNORE);
    }
    return await_abort();
}

SCENARIO(truncate_request)
{
    return truncate_from(0);
}

SCENARIO(truncate_wildcard)
{
    return truncate_from(MPI_ANY_SOURCE);
}

SCENARIO(truncate_after_wrong_type)
{
    start();
    for (int tag = 0; tag < 2; tag++) {
        if (rank == 0) {
            MPI_Send(out, tag == 0 ? 2 : 8, MPI_INT, 1, tag, WORLD);
        } else {
            MPI_Request request = MPI_REQUEST_NULL;
            MPI_Irecv(in, 2, tag == 0 ? MPI_FLOAT : MPI_INT, 0, tag, WORLD, &request); /* FATAL_SECOND */
            MPI_Wait(&request, IGNORE);
        }
    }
    return await_abort();
}

static void pass(int count, MPI_Datatype type, int capacity, MPI_Datatype expected)
{
    if (rank == 0) {
        MPI_Send(out, count, type, 1, 0, WORLD);
    } else {
        MPI_Recv(in, capacity, expected, 0, 0, WORLD, IGNORE);
    }
}

/* The first receive is numbered last if it is a wildcard, and takes a number from the second if cancelled. */
static void receive_out_of_turn(int source, int tag)
{
    MPI_Request requests[2];
    if (rank == 1) {
        MPI_Irecv(in, 1, MPI_INT, source, tag, WORLD, &requests[0]);
        MPI_Irecv(in + 2, 2, MPI_DOUBLE, 0, tag, WORLD, &requests[1]);
        if (source == 0) {
            MPI_Cancel(&requests[0]);
            MPI_Wait(&requests[0], IGNORE);
        }
    }
    MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Waitall(2, requests, (MPI_Status[2]){0});
        MPI_Recv(in, 1, MPI_SHORT, 0, tag, WORLD, IGNORE);
        return;
    }
    if (source != 0) {
        MPI_Send(out, 1, MPI_INT, 1, tag, WORLD);
    }
    MPI_Send(out, 2, MPI_DOUBLE, 1, tag, WORLD);
    MPI_Send(out, 1, MPI_SHORT, 1, tag, WORLD);
}

/* Nobody learns what this receive took. */
static void receive_unseen(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Ssend(out, 1, MPI_INT, 1, 9, WORLD);
        MPI_Send(out, 1, MPI_FLOAT, 1, 9, WORLD);
    } else {
        MPI_Irecv(in + 32, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Recv(in, 1, MPI_FLOAT, 0, 9, WORLD, IGNORE);
    }
}

SCENARIO(messages_agree)
{
    start();
    MPI_Datatype mixed = mixed_type();
    pass(2, MPI_INT, 8, MPI_INT);
    pass(0, MPI_INT, 8, MPI_FLOAT);
    pass(1, MPI_INT, 2, mixed);
    pass(1, mixed, 3, mixed_type());
    pass(2, MPI_INT, 8, MPI_BYTE);
    pass(8, MPI_PACKED, 1, MPI_DOUBLE);
    pass(1, MPI_LONG, 1, MPI_INT64_T);
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    receive_out_of_turn(MPI_ANY_SOURCE, 7);
    receive_out_of_turn(0, 8);
    receive_unseen();
    return MPI_Finalize();
}

static void *receive_in_thread(void *unused)
{
    MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    return unused;
}

/* Rank 1's calls would deadlock in this order, but a thread could have received at any time. */
SCENARIO(threads_exchange)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Send(out, 1, MPI_INT, 1 - rank, 0, WORLD);
    pthread_t thread;
    if (rank == 0) {
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    } else if (pthread_create(&thread, NULL, receive_in_thread, NULL) == 0) {
        pthread_join(thread, NULL);
    }
    return MPI_Finalize();
}

/* The ranks' journals fill at different speeds, so that they drop different calls. */
SCENARIO(long_exchange)
{
    start();
    MPI_Comm comms[] = {WORLD, duplicate()};
    MPI_Request requests[3];
    MPI_Recv_init(in + 32, 1, MPI_INT, 1 - rank, 3, WORLD, &requests[2]);
    for (int round = 0; round < 6000; round++) {
        MPI_Comm comm = comms[round < 3000 ? round % 2 : 0];
        MPI_Datatype type = round % 3 ? MPI_INT : MPI_FLOAT;
        MPI_Irecv(in, 1 + round % 5, type, round % 7 ? 1 - rank : MPI_ANY_SOURCE, round % 7 == 0, comm,
                  &requests[0]);
        MPI_Isend(out, 1 + round % 5, type, 1 - rank, round % 7 == 0, comm, &requests[1]);
        MPI_Start(&requests[2]);
        MPI_Send(out, 1, MPI_INT, 1 - rank, 3, WORLD);
        MPI_Waitall(3, requests, (MPI_Status[3]){0});
        MPI_Bcast(in, 1 + round % 3, type, round % 2, comm);
        if (rank == 0) {
            MPI_Comm_size(WORLD, &size);
        }
        if (round == 3000) {
            MPI_Comm_free(&comms[1]);
        }
    }
    if (rank == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 3, WORLD); /* LATE_UNRECEIVED */
    }
    MPI_Allreduce(out, in, 1, MPI_INT, rank ? MPI_MIN : MPI_MAX, WORLD); /* LATE_OPERATION */
    return MPI_Finalize();
}

/* The second receive is numbered 2, but takes message 1. */
SCENARIO(cancel_among_dropped)
{
    start();
    if (rank == 0) {
        MPI_Barrier(WORLD);
        MPI_Send(out, 1, MPI_FLOAT, 1, 0, WORLD);
        MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
        return MPI_Finalize();
    }
    MPI_Request requests[2];
    MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Irecv(in + 1, 1, MPI_FLOAT, 0, 0, WORLD, &requests[1]);
    for (int round = 0; round < 60000; round++) {
        MPI_Comm_size(WORLD, &size);
        if (round == 30000) {
            MPI_Cancel(&requests[0]);
            MPI_Wait(&requests[0], IGNORE);
        }
    }
    MPI_Barrier(WORLD);
    MPI_Wait(&requests[1], IGNORE);
    MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    return MPI_Finalize();
}

SCENARIO(pass_pinned_memory)
{
    int *pinned = NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    start();
    cudaMallocHost((void **)&pinned, sizeof out);
    MPI_Send_init(pinned, 10, MPI_INT, 1 - rank, 0, WORLD, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        MPI_Recv(in, 10, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
        MPI_Wait(&request, IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, pinned, 4, MPI_INT, MPI_SUM, WORLD);
    return MPI_Finalize();
}

/* Each moves two ints, which lie apart. */
SCENARIO(move_strided_data)
{
    int *base = NULL;
    MPI_Datatype pair = MPI_DATATYPE_NULL;
    MPI_Win window = MPI_WIN_NULL;
    MPI_File file = MPI_FILE_NULL;
    start();
    MPI_Type_vector(2, 1, 8, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 1, pair, 0, 0, 2, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 0, out, 1, pair, IGNORE);
    MPI_File_read_at(file, 0, in, 1, pair, IGNORE);
    MPI_File_close(&file);
    MPI_Sendrecv(out, 1, pair, 0, 0, in, 2, MPI_INT, 0, 0, WORLD, IGNORE);
    return MPI_Finalize();
}

SCENARIO(talk_to_self)
{
    start();
    for (int i = getenv("TWICE") ? 2 : 1; i > 0; i--) {
        MPI_Sendrecv(out, i, MPI_INT, 0, 0, in, i, MPI_INT, 0, 0, WORLD, IGNORE);
    }
    return MPI_Finalize();
}
