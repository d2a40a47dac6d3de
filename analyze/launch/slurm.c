/* srun passes on every variable, unless --export or one of its defaults names some or none. */
#include "analyze/base/text.h"
#include "analyze/launch/forward.h"

#include <string.h>

#define EXPORT "--export"

static char *extend_export(const struct launch_job *job, const char *list)
{
    if (g_ascii_strcasecmp(list, "ALL") == 0) {
        return g_strdup(list);
    }
    bool is_none = g_ascii_strcasecmp(list, "NONE") == 0 || g_ascii_strcasecmp(list, "NIL") == 0;
    return launch_job_extend_list(job, is_none ? "" : list, ",");
}

/*
 * A copy of the value that a list gives LD_PRELOAD, if ours would displace it: beside ALL, the environment
 * takes precedence. So would the user's own, traced or not.
 */
static char *displaced_preload(const char *list)
{
    g_auto(GStrv) settings = g_strsplit(list, ",", -1);
    bool has_all = false;
    const char *preload = NULL;
    for (char **setting = settings; *setting; setting++) {
        has_all |= g_ascii_strcasecmp(*setting, "ALL") == 0;
        preload = g_str_has_prefix(*setting, "LD_PRELOAD=") ? strchr(*setting, '=') + 1 : preload;
    }
    return has_all && !g_getenv("LD_PRELOAD") ? g_strdup(preload) : NULL;
}

static void extend_option(struct launch_job *job, guint index, const char *prefix)
{
    g_autofree char *list = extend_export(job, launch_job_words(job)[index] + strlen(prefix));
    launch_job_replace(job, index, g_strconcat(prefix, list, NULL));
    g_autofree char *displaced = displaced_preload(list);
    if (displaced) {
        job->environment = g_environ_unsetenv(job->environment, "LD_PRELOAD");
    }
}

void slurm_extend_defaults(struct launch_job *job)
{
    static const char *const defaults[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        const char *list = g_environ_getenv(job->environment, defaults[i]);
        if (!list) {
            continue;
        }
        g_autofree char *extended = extend_export(job, list);
        launch_job_set(job, defaults[i], extended);
        /* Not unset, since a script's other programs need it. */
        g_autofree char *displaced = displaced_preload(extended);
        if (displaced) {
            launch_job_set(job, "LD_PRELOAD", displaced);
        }
    }
}

/*
 * The program may have an --export of its own. It is the first word that is no option and no option's value.
 * Rather than know each version's options, take what follows one for its value unless that can be run.
 */
static bool is_program(const char *previous, const char *word)
{
    static const char *const naming[] = {"-[AJpq]", "--account", "--job-name", "--partition",
                                         "--qos",   "--*prolog", "--*epilog",  NULL};
    if (word[0] == '-' || text_matches_any(previous, naming)) {
        return false;
    }
    g_autofree char *path = g_find_program_in_path(word);
    return path || !text_matches_any(previous, (const char *const[]){"-?", "--*", NULL}) ||
           strchr(previous, '=');
}

bool slurm_forward(struct launch_job *job, guint start, const char *path __attribute__((unused)))
{
    char **words = launch_job_words(job);
    /* By the name given, since a site may have linked that to a wrapper. */
    if (!g_str_equal(path_tail(words[start]), "srun")) {
        return false;
    }
    bool in_options = true;
    for (guint i = start + 1; words[i]; i++) {
        if (in_options && g_str_equal(words[i - 1], EXPORT)) {
            extend_option(job, i, "");
        } else if (in_options && g_str_has_prefix(words[i], EXPORT "=")) {
            extend_option(job, i, EXPORT "=");
        } else {
            /* A colon starts the next part of a heterogeneous step. */
            in_options = g_str_equal(words[i], ":") || (in_options && !is_program(words[i - 1], words[i]));
        }
    }
    return true;
}
