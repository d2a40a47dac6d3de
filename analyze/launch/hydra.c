/*
 * Hydra, the launcher of the MPICH family, passes on every variable unless an option, a file or HYDRA_ENV
 * says otherwise. Those set with -genv pass in any case.
 */
#include "analyze/base/text.h"
#include "analyze/launch/forward.h"
#include "analyze/launch/library.h"

#define HYDRA "mpiexec.hydra"

/* Intel MPI's mpirun and mpiexec are no links to Hydra, but stand beside it. */
static bool is_hydra(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *sibling = g_build_filename(folder, HYDRA, NULL);
    return text_matches_any(path_tail(path), (const char *const[]){HYDRA, "mpirun", "mpiexec", NULL}) &&
           g_file_test(sibling, G_FILE_TEST_EXISTS);
}

/* They are "-env NAME VALUE" or "-env NAME=VALUE", and override ours. */
static void extend_users_settings(struct launch_job *job, guint start)
{
    static const char *const options[] = {"-env", "-genv", "--env", "--genv", NULL};
    char **words = launch_job_words(job);
    for (guint i = start + 1; words[i]; i++) {
        if (!text_matches_any(words[i - 1], options)) {
            continue;
        }
        if (g_str_equal(words[i], "LD_PRELOAD") && words[i + 1]) {
            launch_job_replace(job, i + 1, library_preload(job->library, words[i + 1]));
        } else {
            launch_job_replace(job, i, launch_job_extend_setting(job, words[i]));
        }
    }
}

bool hydra_forward(struct launch_job *job, guint start, const char *path)
{
    if (!is_hydra(path)) {
        return false;
    }
    extend_users_settings(job, start);
    g_autoptr(GPtrArray) names = launch_job_names(job);
    for (guint i = 0; i < names->len; i++) {
        launch_job_insert(job, start + 1, g_strdup("-genv"));
        launch_job_insert(job, start + 2, g_strdup(names->pdata[i]));
        launch_job_insert(job, start + 3, g_strdup(g_environ_getenv(job->environment, names->pdata[i])));
    }
    return true;
}
