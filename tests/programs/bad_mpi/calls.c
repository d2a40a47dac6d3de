/* The mistakes that misuse.c cannot make: those that start or end MPI, or need a launcher or a second rank.
 */
#include "tests/programs/recorder/scenarios.h"

#include <mpi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WILD ((void *)0x1008)
#define WILD_HANDLE(type) ((type)(uintptr_t)WILD)

/* STEP...: any may be the last. */
SCENARIO(takes_steps)
{
    int provided = 0;
    for (char **step = arguments; *step != NULL; step++) {
#define STEP(name, call)                                                                                     \
    if (strcmp(*step, name) == 0) {                                                                          \
        printf("%d\n", (call) != MPI_SUCCESS);                                                               \
    }
        printf("= %s: ", *step);
        fflush(stdout);
        STEP("init", MPI_Init(NULL, NULL))
        STEP("init-wild", MPI_Init(WILD, WILD))
        STEP("init-level", MPI_Init_thread(NULL, NULL, 77, &provided))
        STEP("init-provided", MPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, WILD))
        STEP("barrier", MPI_Barrier(MPI_COMM_WORLD))
        STEP("finalize", MPI_Finalize())
        STEP("abort-null", MPI_Abort(MPI_COMM_NULL, 5))
        STEP("abort-wild", MPI_Abort(WILD_HANDLE(MPI_Comm), 5))
    }
}

static sigjmp_buf escape;

static void survive(int signal)
{
    siglongjmp(escape, signal);
}

static int class_of(int result)
{
    MPI_Error_class(result, &result);
    return result;
}

#define ATTEMPT(call)                                                                                        \
    if (sigsetjmp(escape, 1) == 0) {                                                                         \
        printf("= " #call ": %d\n", class_of(call));                                                         \
    } else {                                                                                                 \
        printf("= " #call ": fault\n");                                                                      \
    }

/* None names a program, a port or a socket, so no process is started or reached. */
static void reach_for_others(void)
{
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Info none = MPI_INFO_NULL;
    ATTEMPT(MPI_Comm_spawn(WILD, WILD, 1, none, 77, MPI_COMM_WORLD, &other, WILD))
    ATTEMPT(MPI_Comm_spawn(WILD, WILD, 1, none, 0, MPI_COMM_NULL, WILD, WILD))
    ATTEMPT(MPI_Comm_spawn(NULL, MPI_ARGV_NULL, 1, none, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE))
    ATTEMPT(MPI_Comm_spawn(WILD, MPI_ARGV_NULL, -1, none, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE))
    ATTEMPT(MPI_Comm_spawn(WILD, WILD, 1, none, 0, WILD_HANDLE(MPI_Comm), &other, WILD))
    ATTEMPT(MPI_Comm_spawn_multiple(1, WILD, WILD, WILD, WILD, 77, MPI_COMM_WORLD, &other, WILD))
    ATTEMPT(MPI_Comm_spawn_multiple(1, NULL, NULL, NULL, NULL, 0, MPI_COMM_SELF, &other, NULL))
    ATTEMPT(MPI_Comm_accept(WILD, none, 0, MPI_COMM_NULL, WILD))
    ATTEMPT(MPI_Comm_connect(WILD, none, 0, MPI_COMM_NULL, WILD))
    ATTEMPT(MPI_Comm_join(-1, NULL))
}

/* Both ranks make each mistake, and it is met before either waits for the other. */
static void err_together(int peer)
{
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(mprotect(pages + page, page, PROT_NONE));
    const int *one_of_two = (const int *)(pages + page) - 1;
    const int ones[] = {1, 1};
    const int places[] = {0, 1};
    int in[2] = {0};
    int out[2] = {0};
    MPI_Comm comm = MPI_COMM_WORLD;
    ATTEMPT(MPI_Alltoallv(in, one_of_two, places, MPI_INT, out, ones, places, MPI_INT, comm))
    ATTEMPT(MPI_Allgatherv(in, 1, MPI_INT, out, one_of_two, places, MPI_INT, comm))
    ATTEMPT(MPI_Reduce_scatter(in, out, one_of_two, MPI_INT, MPI_SUM, comm))
    ATTEMPT(MPI_Alltoallw(in, ones, places, WILD, out, ones, places, WILD, comm))
    ATTEMPT(MPI_Allreduce(in, out, 1, WILD_HANDLE(MPI_Datatype), MPI_SUM, comm))
    ATTEMPT(MPI_Send(in, 1, WILD_HANDLE(MPI_Datatype), peer, 0, comm))
    ATTEMPT(MPI_Sendrecv(in, 1, MPI_INT, peer, 0, out, 1, MPI_INT, 2, 0, comm, WILD))
    ATTEMPT(MPI_Bcast(in, 1, MPI_INT, 2, comm))
    ATTEMPT(MPI_Comm_create(comm, WILD_HANDLE(MPI_Group), WILD))
    ATTEMPT(MPI_Allreduce(ones, out, 1, MPI_INT, MPI_SUM, comm))
    REQUIRE(out[0] == 2);
}

SCENARIO(errs_on_two_ranks)
{
    int rank = 0;
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    REQUIRE(freopen(rank == 0 ? "out.0" : "out.1", "w", stdout) != NULL);
    signal(SIGSEGV, survive);
    reach_for_others();
    err_together(1 - rank);
    signal(SIGSEGV, SIG_DFL);
    OK(MPI_Finalize());
}
