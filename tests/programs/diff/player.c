/*
 * Usage: player WORD[:NUMBER]... Makes the calls that the words name. The words between "thread" and "join"
 * are another thread's. What stands between "rank:N" and the next such word is for that rank alone.
 */
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <mpi.h>
#include <nccl.h>
#include <p2psim.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum {
    OBJECTS = 3,
    BYTES = 1024,
};

static int rank;
static int inbox[OBJECTS];
static MPI_Request requests[OBJECTS] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
static void *memory;
static cudaStream_t streams[OBJECTS];
static cudaGraphExec_t graphs[OBJECTS];

void blas_multiply(void);

P2PSIM_KERNEL(idle, sizeof(void *))
{
    (void)launch;
}

static void capture(int number)
{
    cudaGraph_t graph = NULL;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(memory, number, BYTES, streams[0]);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&graphs[number], graph, 0);
}

static void play_cuda(const char *word, int number)
{
    if (strcmp(word, "cuda") == 0) {
        cudaMalloc(&memory, BYTES);
        for (int i = 0; i < OBJECTS; i++) {
            cudaStreamCreate(&streams[i]);
        }
    } else if (strcmp(word, "fill") == 0) {
        cudaMemsetAsync(memory, 0, BYTES, streams[number]); /* FILL */
    } else if (strcmp(word, "job") == 0) {
        cudaMemset(memory, number, BYTES);
    } else if (strcmp(word, "sync") == 0) {
        cudaStreamSynchronize(streams[number]); /* SYNC */
    } else if (strcmp(word, "query") == 0) {
        cudaStreamQuery(streams[number]);
    } else if (strcmp(word, "count") == 0) {
        cudaGetDeviceCount(&number);
    } else if (strcmp(word, "launch") == 0) {
        cudaLaunchConfig_t config = {.gridDim = {1, 1, 1}, .blockDim = {1, 1, 1}, .stream = streams[number]};
        cudaLaunchKernelExC(&config, (const void *)idle, (void *[]){&memory});
    } else if (strcmp(word, "capture") == 0) {
        capture(number);
    } else if (strcmp(word, "graph") == 0) {
        cudaGraphLaunch(graphs[number], streams[0]);
    } else if (strcmp(word, "many") == 0) {
        for (int i = 0; i < number; i++) {
            cudaMemsetAsync(memory, i % 7, BYTES, streams[0]);
        }
    }
}

static void play_library(const char *word, int number)
{
    static ncclComm_t comms[2];
    if (strcmp(word, "multiply") == 0) {
        blas_multiply();
    } else if (strcmp(word, "nccl") == 0) {
        ncclCommInitAll(comms, 2, NULL);
    } else if (strcmp(word, "share") == 0) {
        ncclGroupStart();
        ncclBcast(memory, 0, ncclInt, 0, comms[number], NULL);
        ncclBcast(memory, 0, ncclInt, 0, comms[!number], NULL);
        ncclGroupEnd();
    }
}

static void deliver(int tag)
{
    void (*courier)(int tag) = NULL;
    *(void **)&courier = dlsym(dlopen("libcourier.so", RTLD_NOW | RTLD_DEEPBIND), "courier_deliver");
    courier(tag);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the words pair the requests up */
static void play_mpi(const char *word, int number)
{
    if (strcmp(word, "mpi") == 0) {
        MPI_Init(NULL, NULL);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    } else if (strcmp(word, "end") == 0) {
        MPI_Finalize();
    } else if (strcmp(word, "post") == 0) {
        MPI_Irecv(&inbox[number], 1, MPI_INT, 0, number, MPI_COMM_SELF, &requests[number]);
    } else if (strcmp(word, "post-any") == 0) {
        MPI_Irecv(&inbox[number], 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF, &requests[number]);
    } else if (strcmp(word, "deliver") == 0) {
        deliver(number);
    } else if (strcmp(word, "test") == 0) {
        MPI_Test(&requests[number], &(int){0}, MPI_STATUS_IGNORE);
    } else if (strcmp(word, "wait") == 0) {
        MPI_Wait(&requests[number], MPI_STATUS_IGNORE); /* WAIT */
    } else if (strcmp(word, "any") == 0) {
        MPI_Waitany(OBJECTS, requests, &number, MPI_STATUS_IGNORE);
    } else if (strcmp(word, "some") == 0) {
        MPI_Waitsome(OBJECTS, requests, &number, (int[OBJECTS]){0}, (MPI_Status[OBJECTS]){0});
    } else if (strcmp(word, "send") == 0) {
        MPI_Send(inbox, 1, MPI_INT, MPI_PROC_NULL, number, MPI_COMM_WORLD); /* SEND */
    } else if (strcmp(word, "barrier") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(word, "ibarrier") == 0) {
        MPI_Ibarrier(MPI_COMM_WORLD, &(MPI_Request){MPI_REQUEST_NULL});
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void play_ending(const char *word, int number)
{
    if (strcmp(word, "signal") == 0) {
        raise(number); /* SIGNAL */
    } else if (strcmp(word, "exit") == 0) {
        exit(number);
    } else if (strcmp(word, "alarm") == 0) {
        /* In processor time, so that it cannot ring before a preempted process has reached its wait. */
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = number * 1000L}, NULL);
    }
}

/* Returns the word at which it stopped. */
static void *play(void *start)
{
    bool is_mine = true;
    char **word = start;
    for (; *word && strcmp(*word, "join") != 0; word++) {
        char *digits = *word;
        const char *name = strsep(&digits, ":");
        int number = digits ? (int)strtol(digits, NULL, 10) : 0;
        if (strcmp(name, "rank") == 0) {
            is_mine = !digits || number == rank;
        } else if (strcmp(name, "thread") == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, play, word + 1);
            pthread_join(thread, (void **)&word);
        } else if (is_mine) {
            play_cuda(name, number);
            play_library(name, number);
            play_mpi(name, number);
            play_ending(name, number);
        }
    }
    return word;
}

int main(int argc __attribute__((unused)), char **argv)
{
    play(argv + 1);
    return EXIT_SUCCESS;
}
