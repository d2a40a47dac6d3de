#include "analyze/launch/descendants.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_US = 20000,
    PATIENCE_US = 10 * G_USEC_PER_SEC,
};

static bool is_our_child(const char *pid)
{
    g_autofree char *path = g_build_filename("/proc", pid, "status", NULL);
    g_autofree char *line = g_strdup_printf("\nPPid:\t%d\n", getpid());
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) && g_strrstr(status, line);
}

/* A new set of process ids. A child's is ours until we reap it. */
static GHashTable *list_children(GHashTable *except)
{
    GHashTable *children = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        guint64 pid = 0;
        if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL) &&
            !(except && g_hash_table_contains(except, GSIZE_TO_POINTER(pid))) && is_our_child(name)) {
            g_hash_table_add(children, GSIZE_TO_POINTER(pid));
        }
    }
    return children;
}

GHashTable *descendants_adopt(void)
{
    GHashTable *spared = list_children(NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return spared;
}

/* Each gets the signal once: a second makes mpirun give up cleaning. */
static bool end_with(int signal, GHashTable *spared)
{
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (int64_t start_us = g_get_monotonic_time(); g_get_monotonic_time() - start_us < PATIENCE_US;
         g_usleep(PAUSE_US)) {
        g_autoptr(GHashTable) children = list_children(spared);
        if (g_hash_table_size(children) == 0) {
            return true;
        }
        GHashTableIter each;
        g_hash_table_iter_init(&each, children);
        for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
            pid_t pid = (pid_t)GPOINTER_TO_SIZE(key);
            if (waitpid(pid, NULL, WNOHANG) == 0 && g_hash_table_add(told, key)) {
                kill(pid, signal);
            }
        }
    }
    return false;
}

void descendants_end(GHashTable *spared)
{
    if (!end_with(SIGTERM, spared)) {
        end_with(SIGKILL, spared);
    }
}
