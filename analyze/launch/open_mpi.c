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

static void add_options(struct launch_job *job, guint start)
{
    g_autoptr(GPtrArray) names = launch_job_names(job);
    /* From the end, so that what is inserted moves nothing that is still to be read. */
    for (guint i = job->words->len - 1; i-- > start;) {
        char **word = launch_job_words(job) + i;
        if (word[1] && text_matches_any(word[0], (const char *const[]){"-x", "--x", NULL})) {
            launch_job_replace(job, i + 1, launch_job_extend_setting(job, word[1]));
        }
        /* -x holds for one program, and a colon starts the next. */
        bool starts_program = i == start || g_str_equal(word[0], ":");
        for (guint name = 0; starts_program && name < names->len; name++) {
            launch_job_insert(job, i + 1, g_strdup("-x"));
            launch_job_insert(job, i + 2, g_strdup(names->pdata[name]));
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
        add_options(job, start);
    }
    return true;
}
