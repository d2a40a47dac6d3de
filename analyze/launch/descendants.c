#include "analyze/launch/descendants.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_US = 20000,
    PATIENCE_US = 10 * G_USEC_PER_SEC,
};

void descendants_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool is_our_child(const char *pid)
{
    g_autofree char *path = g_build_filename("/proc", pid, "status", NULL);
    g_autofree char *line = g_strdup_printf("\nPPid:\t%d\n", getpid());
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) && g_strrstr(status, line);
}

/* Each gets a signal once: a second makes mpirun give up cleaning. A child's pid is ours until we reap it. */
static void signal_children(int signal, GHashTable *told)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        guint64 pid = 0;
        if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL) && is_our_child(name) &&
            g_hash_table_add(told, GSIZE_TO_POINTER(pid))) {
            kill((pid_t)pid, signal);
        }
    }
}

static bool end_with(int signal)
{
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (int64_t start_us = g_get_monotonic_time(); g_get_monotonic_time() - start_us < PATIENCE_US;
         g_usleep(PAUSE_US)) {
        signal_children(signal, told);
        pid_t reaped = 0;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0) {
        }
        if (reaped < 0) {
            return true;
        }
    }
    return false;
}

void descendants_end(void)
{
    if (!end_with(SIGTERM)) {
        end_with(SIGKILL);
    }
}
