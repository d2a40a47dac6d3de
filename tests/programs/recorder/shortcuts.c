/* Loops of polls on one rank, in which one thing changes after the loop has settled. */
#include "include/journal.h"
#include "poll_tool.h"

#include <cuda.h>
#include <fcntl.h>
#include <glob.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define STAY(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
    ROUNDS = 100,
    TAG = 7
};

static MPI_Request requests[3];
static int data[3];
static int flag;
static jmp_buf escape;

FRAME static void test(void)
{
    MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
    STAY(0);
}

FRAME static void from_here(void)
{
    test();
    STAY(1);
}

FRAME static void from_there(void)
{
    test();
    STAY(2);
}

FRAME static void change_stack(int round)
{
    (round % 4 == 3 ? from_there : from_here)();
    STAY(0);
}

FRAME static void change_handle(int round, size_t position)
{
    if (round == ROUNDS / 4) {
        requests[position] = requests[2];
    }
}

FRAME static void change_request(int round)
{
    change_handle(round, 0);
    test();
}

FRAME static void change_element(int round)
{
    change_handle(round, 1);
    MPI_Testany(2, requests, &(int){0}, &flag, MPI_STATUS_IGNORE);
}

FRAME static void change_tag(int round)
{
    MPI_Iprobe(0, round < ROUNDS / 4, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    STAY(0);
}

static uint64_t heartbeat(int journal)
{
    struct journal_header header;
    if (pread(journal, &header, sizeof header, 0) != sizeof header) {
        abort();
    }
    return header.heartbeat;
}

static void await_whole_beat(void)
{
    glob_t found;
    if (glob("*/*/*.journal", 0, NULL, &found) != 0) {
        abort();
    }
    int journal = open(found.gl_pathv[0], O_RDONLY);
    for (int beats = 0; beats < 2; beats++) {
        for (uint64_t last = heartbeat(journal); heartbeat(journal) == last;) {
            usleep(1000);
        }
    }
    close(journal);
    globfree(&found);
}

/* Not MPI_Test: with the tool's call inside it, every repeat reads the clock. */
FRAME static void slow_down(int round)
{
    if (round == ROUNDS - 1) {
        await_whole_beat();
    }
    MPI_Iprobe(0, TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    STAY(0);
}

static void *send_message(void *unused)
{
    MPI_Send(&(int){0}, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
    return unused;
}

/* From another thread, since any call on this one would end its run of polls. */
static void answer(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_message, NULL);
    pthread_join(thread, NULL);
}

static void die(void)
{
    raise(SIGKILL);
}

static void leave(void)
{
    longjmp(escape, 1);
}

static void call_cuda(void)
{
    cuInit(0);
    STAY(0);
}

static void (*event)(void);

FRAME static void meet_event(int round)
{
    inside_poll = round == ROUNDS / 4 ? event : NULL;
    if (flag == 0) {
        if (setjmp(escape) == 0) {
            test();
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*poll)(int round);
        void (*event)(void);
    } scenarios[] = {
        {"stack", change_stack, NULL},  {"request", change_request, NULL}, {"element", change_element, NULL},
        {"tag", change_tag, NULL},      {"answer", meet_event, answer},    {"kill", meet_event, die},
        {"longjmp", meet_event, leave}, {"child", meet_event, call_cuda},  {"slow", slow_down, NULL}};

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Request posted[3];
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(&data[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
        posted[i] = requests[i];
    }
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        event = scenarios[i].event;
        for (int round = 0; round < ROUNDS && strcmp(argv[1], scenarios[i].name) == 0; round++) {
            scenarios[i].poll(round);
        }
    }
    for (int i = flag; i < 3; i++) {
        MPI_Cancel(&posted[i]);
        MPI_Wait(&posted[i], MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
