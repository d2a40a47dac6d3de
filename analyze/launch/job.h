/* A command and its environment, being changed so that all that it starts is traced. */
#ifndef P2PTRACE_ANALYZE_JOB_H
#define P2PTRACE_ANALYZE_JOB_H

#include <glib.h>
#include <stdbool.h>

typedef struct launch_job {
    GPtrArray *words; /* ends with a null */
    char **environment;
    const char *library;
} launch_job_handle;

/* Starts from our own environment, with the library preloaded. */
struct launch_job launch_job_make(char *const *command, const char *library);
void launch_job_clear(struct launch_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch_job_handle, launch_job_clear)

char **launch_job_words(const struct launch_job *job);
void launch_job_set(struct launch_job *job, const char *name, const char *value);

/* Each takes over the word. */
void launch_job_insert(struct launch_job *job, guint index, char *word);
void launch_job_replace(struct launch_job *job, guint index, char *word);

/* A new array of the variables that every rank needs: LD_PRELOAD and those of p2ptrace. */
GPtrArray *launch_job_names(const struct launch_job *job);

/* A copy of NAME or NAME=VALUE, with the library added if it sets LD_PRELOAD. */
char *launch_job_extend_setting(const struct launch_job *job, const char *setting);

/* A copy of a list of such settings, so extended, and with the names that it lacks. */
char *launch_job_extend_list(const struct launch_job *job, const char *list, const char *delimiter);

#endif
