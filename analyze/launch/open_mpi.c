/* Open MPI's mpirun gives ranks on other nodes only the variables that it is told to. */
#include "analyze/base/text.h"
#include "analyze/launch/forward.h"
#include "analyze/launch/ompi_info.h"

#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER

/*
 * The path of the ompi_info beside the program, or null unless that is Open MPI's launcher. Up to version 4,
 * mpirun is a link to orterun. From version 5 it is a program, which only that neighbour gives away.
 */
static char *find_ompi_info(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *sibling = g_build_filename(folder, "ompi_info", NULL);
    bool is_launcher =
        g_str_equal(path_tail(path), "orterun") ||
        (text_matches_any(path_tail(path), (const char *const[]){"mpirun", "mpirun.openmpi", NULL}) &&
         g_file_test(sibling, G_FILE_TEST_EXISTS));
    return is_launcher ? g_steal_pointer(&sibling) : NULL;
}

/* mpirun refuses -x together with this list, so where the user has one the names go into it. */
static bool join_users_list(struct launch_job *job, guint start, const char *settings)
{
    g_autofree char *chosen = ompi_info_value(settings, LIST_PARAMETER "_delimiter");
    const char *delimiter = chosen ? chosen : ";";
    char **words = launch_job_words(job);
    for (guint i = start + 1; words[i]; i++) {
        if (g_str_equal(words[i - 1], LIST_PARAMETER)) {
            launch_job_replace(job, i, launch_job_extend_list(job, words[i], delimiter));
            return true;
        }
    }
    g_autofree char *listed = ompi_info_value(settings, LIST_PARAMETER);
    const char *list = g_environ_getenv(job->environment, LIST_VARIABLE);
    list = list ? list : listed;
    if (list) {
        g_autofree char *extended = launch_job_extend_list(job, list, delimiter);
        launch_job_set(job, LIST_VARIABLE, extended);
    }
    return list != NULL;
}

/*
 * Adds the library to one program's own -x LD_PRELOAD, and returns the last of those, or else the name. Ours
 * must say the same, since of two settings version 4 takes the last and version 5 the first.
 */
static const char *extend_users_preload(struct launch_job *job, guint start)
{
    const char *setting = "LD_PRELOAD";
    char **words = launch_job_words(job);
    for (guint i = start + 1; words[i] && !g_str_equal(words[i], ":"); i++) {
        if (text_matches_any(words[i - 1], (const char *const[]){"-x", "--x", NULL}) &&
            g_str_has_prefix(words[i], "LD_PRELOAD=")) {
            launch_job_replace(job, i, launch_job_extend_setting(job, words[i]));
            setting = words[i];
        }
    }
    return setting;
}

static void add_options(struct launch_job *job, guint start)
{
    g_autoptr(GPtrArray) names = launch_job_names(job);
    const char *preload = extend_users_preload(job, start);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        launch_job_insert(job, start + 1, g_strdup("-x"));
        launch_job_insert(job, start + 2, g_strdup(g_str_equal(name, "LD_PRELOAD") ? preload : name));
    }
}

/* -x holds for one program, and a colon starts the next. */
static void add_options_to_each(struct launch_job *job, guint start)
{
    for (guint i = start; launch_job_words(job)[i]; i++) {
        if (i == start || g_str_equal(launch_job_words(job)[i], ":")) {
            add_options(job, i);
        }
    }
}

bool open_mpi_forward(struct launch_job *job, guint start, const char *path)
{
    g_autofree char *ompi_info = find_ompi_info(path);
    if (!ompi_info) {
        return false;
    }
    g_autofree char *settings = ompi_info_ask(ompi_info, launch_job_words(job) + start);
    if (!settings) {
        /* A wrong guess between -x and the list would stop the job. */
        print_diagnostic("%s did not answer, so ranks on other nodes may not be traced", ompi_info);
    } else if (!join_users_list(job, start, settings)) {
        add_options_to_each(job, start);
    }
    return true;
}
