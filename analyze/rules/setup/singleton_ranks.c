#include "analyze/rules/rule.h"

struct job_state {
    struct ranks tasks; /* the launcher's ranks that have a world of one */
    int processes;
    bool has_larger_world;
    struct quote init;
    const char *launcher;
    int launcher_size;
    const char *library;
};

static void clear_job(void *state)
{
    ranks_clear(&((struct job_state *)state)->tasks);
}

static void check(const struct inquiry *inquiry)
{
    struct job_state *job = inquiry->job_state;
    const struct model *model = inquiry->model;
    const struct process *process = model->process;
    job->has_larger_world |= process->world_size > 1;
    /* torchrun is no launcher of MPI jobs, so an MPI that its workers import is rightly alone. */
    if (process->world_size != 1 || process->launcher_size < 2 || process->launcher_rank < 0 ||
        !process->launcher || g_str_equal(process->launcher, "torchrun") || !model->comms.init.site ||
        ranks_contain(&job->tasks, process->launcher_rank)) {
        return;
    }
    ranks_add(&job->tasks, process->launcher_rank);
    if (job->processes++ == 0) {
        job->init = quote_call(model, &model->comms.init);
        job->launcher = process->launcher;
        job->launcher_size = process->launcher_size;
        job->library = reader_property(model->reader, "mpi.version");
    }
}

static void conclude(const struct inquiry *inquiry)
{
    const struct job_state *job = inquiry->job_state;
    struct finding *finding = job->processes > 1 && !job->has_larger_world
                                  ? inquiry_flag(inquiry, &job->init, SEVERITY_WARNING, NULL)
                                  : NULL;
    if (!finding) {
        return;
    }
    finding_say(finding, "the launcher started %d tasks, but each is rank 0 in an MPI world of one",
                job->launcher_size);
    finding_quote(finding, &job->init, "%d tasks started MPI, each alone", job->processes);
    finding_quote(finding, NULL, "the launcher is %s, and the program's MPI is %s", job->launcher,
                  job->library ? job->library : "unknown");
    finding_advise(finding, "%s",
                   g_str_equal(job->launcher, "slurm")
                       ? "give srun the interface that this MPI speaks, such as --mpi=pmix or --mpi=pmi2; "
                         "'srun --mpi=list' names them"
                       : "use the mpirun of the MPI that the program loads; compare 'which mpirun' with what "
                         "ldd says of the program");
}

const struct rule singleton_ranks_rule = {
    .name = "singleton-ranks",
    .summary = "The launcher started several tasks, and each has an MPI world of one",
    .explanation =
        "An MPI that does not understand its launcher starts alone. Every task is then rank 0 of 1, does\n"
        "the whole job by itself and picks the same GPU. The finding names the launcher and the MPI.\n"
        "\n"
        "Use the `mpirun` of the MPI that the program loads, or give `srun` the right `--mpi`.\n"
        "\n"
        "Severity: warning, since a farm of independent tasks looks the same.\n"
        "\n"
        "Stays quiet for a launch of one task, a program started with no launcher, the workers of\n"
        "`torchrun`, and a job in which any process has a larger world.\n",
    .layers = LAYER_MPI,
    .per_job = {.size = sizeof(struct job_state), .clear = clear_job},
    .check = check,
    .conclude = conclude,
};
