/* Getting a job's variables through its launcher, to the ranks on every node. */
#ifndef P2PTRACE_ANALYZE_FORWARD_H
#define P2PTRACE_ANALYZE_FORWARD_H

#include "analyze/launch/job.h"

/* Once the job's environment is complete. */
void forward_variables(struct launch_job *job);

/*
 * Each does nothing, and returns false, unless the word at `start` is its launcher. The path is that word's
 * file, with links resolved.
 */
typedef bool launcher_forward(struct launch_job *job, guint start, const char *path);
launcher_forward open_mpi_forward, hydra_forward, slurm_forward;

/* For any srun, in a script too. */
void slurm_extend_defaults(struct launch_job *job);

#endif
