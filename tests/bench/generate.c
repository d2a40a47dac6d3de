/*
 * Usage: scale-generate RANKS CALLS loop|distinct|sendrecv finished|hung, with libp2ptrace.so preloaded.
 * Each rank is a process that makes so many calls, in a ring and in reductions; "distinct" gives every step
 * other buffers, and "sendrecv" makes the ring of MPI_Sendrecv. In a hung job the middle rank then waits for
 * a message, and the others for that rank. Prints the most memory that a rank took, in KiB.
 */
#include "include/journal.h"
#include "pretend_mpi.h"

#include <fcntl.h>
#include <glob.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COUNTS = 8,
    CALLS_PER_STEP = 4,
};

struct job {
    int size;
    long calls;
    bool is_distinct;
    bool uses_sendrecv;
    bool hangs;
};

static void set_number(const char *name, long number)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%ld", number);
    setenv(name, text, 1);
}

/* Three calls. */
static void pass_round(const struct job *job, int rank, int *at, int count)
{
    int left = (rank + job->size - 1) % job->size;
    int right = (rank + 1) % job->size;
    MPI_Status status;
    if (job->uses_sendrecv) {
        for (int i = 1; i < CALLS_PER_STEP; i++) {
            MPI_Sendrecv(at, count, MPI_INT, right, 0, at + COUNTS, count, MPI_INT, left, 0, MPI_COMM_WORLD,
                         &status);
        }
        return;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(at + COUNTS, count, MPI_INT, left, 0, MPI_COMM_WORLD, &request);
    MPI_Send(at, count, MPI_INT, right, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, &status);
}

static void run_rank(const struct job *job, int rank)
{
    int *data = calloc((size_t)job->calls + COUNTS + COUNTS, sizeof *data);
    int result[COUNTS];
    MPI_Status status;
    set_number("SLURM_PROCID", rank);
    pretend_to_be(rank, job->size);
    MPI_Init(NULL, NULL);
    for (long step = 0; step < job->calls / CALLS_PER_STEP; step++) {
        int *at = data + (job->is_distinct ? step : 0);
        int count = 1 + (int)(step % COUNTS);
        pass_round(job, rank, at, count);
        MPI_Allreduce(at, result, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    if (job->hangs) {
        pretend_to_hang();
        if (rank == job->size / 2) {
            MPI_Recv(result, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &status);
        }
        MPI_Allreduce(data, result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    free(data);
}

/* The ranks ran in turn. Their journals' clocks are set back, as if all had begun with the first. */
static bool align_starts(void)
{
    char *pattern = NULL;
    glob_t journals;
    if (asprintf(&pattern, "%s/slurm-%d.0/*.journal", getenv("P2PTRACE_DIR"), (int)getpid()) < 0 ||
        glob(pattern, 0, NULL, &journals) != 0) {
        return false;
    }
    const off_t place = offsetof(struct journal_header, origin_unix_ns);
    uint64_t origin = 0;
    bool is_done = true;
    for (size_t i = 0; is_done && i < journals.gl_pathc; i++) {
        int file = open(journals.gl_pathv[i], O_RDWR);
        is_done = (i == 0 ? pread(file, &origin, sizeof origin, place)
                          : pwrite(file, &origin, sizeof origin, place)) == sizeof origin;
        close(file);
    }
    globfree(&journals);
    free(pattern);
    return is_done;
}

int main(int argc, char **argv)
{
    if (argc != 5 || getenv("P2PTRACE_DIR") == NULL) {
        fputs("usage: P2PTRACE_DIR=FOLDER scale-generate RANKS CALLS loop|distinct|sendrecv finished|hung\n",
              stderr);
        return EXIT_FAILURE;
    }
    const struct job job = {(int)strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10),
                            strcmp(argv[3], "distinct") == 0, strcmp(argv[3], "sendrecv") == 0,
                            strcmp(argv[4], "hung") == 0};
    set_number("SLURM_JOB_ID", getpid());
    set_number("SLURM_STEP_ID", 0);
    set_number("SLURM_STEP_NUM_TASKS", job.size);
    for (int rank = 0; rank < job.size; rank++) {
        pid_t child = fork();
        if (child == 0) {
            run_rank(&job, rank);
            return EXIT_SUCCESS;
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child || status != (job.hangs ? SIGKILL : 0)) {
            fprintf(stderr, "rank %d ended with status %d\n", rank, status);
            return EXIT_FAILURE;
        }
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%ld\n", usage.ru_maxrss);
    return !job.hangs || align_starts() ? EXIT_SUCCESS : EXIT_FAILURE;
}
