#include "analyze/launch/job.h"

#include "analyze/launch/library.h"

#include <string.h>

#define PRELOAD "LD_PRELOAD"

struct launch_job launch_job_make(char *const *command, const char *library)
{
    struct launch_job job = {g_ptr_array_new_with_free_func(g_free), g_get_environ(), library};
    for (; *command; command++) {
        g_ptr_array_add(job.words, g_strdup(*command));
    }
    g_ptr_array_add(job.words, NULL);
    g_autofree char *preload = library_preload(library, g_getenv(PRELOAD));
    launch_job_set(&job, PRELOAD, preload);
    return job;
}

void launch_job_clear(struct launch_job *job)
{
    g_ptr_array_unref(job->words);
    g_strfreev(job->environment);
}

char **launch_job_words(const struct launch_job *job)
{
    return (char **)job->words->pdata;
}

void launch_job_set(struct launch_job *job, const char *name, const char *value)
{
    job->environment = g_environ_setenv(job->environment, name, value, TRUE);
}

void launch_job_insert(struct launch_job *job, guint index, char *word)
{
    g_ptr_array_insert(job->words, (gint)index, word);
}

void launch_job_replace(struct launch_job *job, guint index, char *word)
{
    g_free(job->words->pdata[index]);
    job->words->pdata[index] = word;
}

GPtrArray *launch_job_names(const struct launch_job *job)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (char *const *setting = job->environment; *setting; setting++) {
        if (g_str_has_prefix(*setting, "P2PTRACE_") || g_str_has_prefix(*setting, PRELOAD "=")) {
            g_ptr_array_add(names, g_strndup(*setting, strcspn(*setting, "=")));
        }
    }
    return names;
}

char *launch_job_extend_setting(const struct launch_job *job, const char *setting)
{
    if (!g_str_has_prefix(setting, PRELOAD "=")) {
        return g_strdup(setting);
    }
    g_autofree char *preload = library_preload(job->library, setting + strlen(PRELOAD "="));
    return g_strconcat(PRELOAD "=", preload, NULL);
}

static gboolean is_setting_of(const void *setting, const void *name)
{
    return g_str_has_prefix(setting, name) && strcspn(setting, "=") == strlen(name);
}

char *launch_job_extend_list(const struct launch_job *job, const char *list, const char *delimiter)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) given = g_strsplit(list, delimiter, -1);
    for (char **setting = given; *setting; setting++) {
        g_ptr_array_add(settings, launch_job_extend_setting(job, *setting));
    }
    g_autoptr(GPtrArray) names = launch_job_names(job);
    for (guint i = 0; i < names->len; i++) {
        if (!g_ptr_array_find_with_equal_func(settings, names->pdata[i], is_setting_of, NULL)) {
            g_ptr_array_add(settings, g_strdup(names->pdata[i]));
        }
    }
    g_ptr_array_add(settings, NULL);
    return g_strjoinv(delimiter, (char **)settings->pdata);
}
