#include "analyze/launch/forward.h"

#include "analyze/base/text.h"

#include <stdlib.h>

static bool forward_through(struct launch_job *job, guint start)
{
    g_autofree char *found = g_find_program_in_path(launch_job_words(job)[start]);
    g_autofree char *path = found ? realpath(found, NULL) : NULL;
    return path && (open_mpi_forward(job, start, path) || hydra_forward(job, start, path) ||
                    slurm_forward(job, start, path));
}

/* Any other program's arguments are its own, even if one names a launcher. */
static bool runs_its_arguments(const char *program)
{
    static const char *const wrappers[] = {"env",    "nice",    "nohup", "numactl", "salloc", "setsid",
                                           "stdbuf", "taskset", "time",  "timeout", NULL};
    return text_matches_any(path_tail(program), wrappers);
}

/* In "env A=1 LD_PRELOAD=other.so ./app", before a launcher or after it, the library would be lost. */
static void extend_env_commands(struct launch_job *job)
{
    static const char *const settings_and_options[] = {"*=*", "-*", NULL};
    static const char *const options_with_values[] = {"-u", "--unset", "-C", "--chdir", NULL};
    char **words = launch_job_words(job);
    bool in_env = false;
    for (guint i = 0; words[i]; i++) {
        in_env = in_env && (text_matches_any(words[i], settings_and_options) ||
                            text_matches_any(words[i - 1], options_with_values));
        if (in_env) {
            launch_job_replace(job, i, launch_job_extend_setting(job, words[i]));
        }
        in_env |= g_str_equal(path_tail(words[i]), "env");
    }
}

void forward_variables(struct launch_job *job)
{
    slurm_extend_defaults(job);
    extend_env_commands(job);
    guint candidates = runs_its_arguments(launch_job_words(job)[0]) ? job->words->len - 1 : 1;
    for (guint start = 0; start < candidates && !forward_through(job, start); start++) {
    }
}
