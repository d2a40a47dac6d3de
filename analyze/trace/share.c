#include "analyze/trace/share.h"

#include "analyze/base/text.h"
#include "interpose/process/launcher.h"
#include "interpose/store/store.h"

#include <string.h>
#include <unistd.h>

struct share share_of_this_task(void)
{
    struct launcher launcher;
    launcher_detect(&launcher);
    /* A shell from `srun --pty` has a task's variables, but no other task runs what is typed there. */
    if (!launcher.name || launcher.size == 1 || isatty(STDIN_FILENO)) {
        return (struct share){.tasks = 1, .is_alone = true};
    }
    return (struct share){
        .task = (guint)launcher.rank,
        .tasks = (guint)MAX(launcher.size, 1),
        .is_first_on_node =
            (launcher.local_rank == LAUNCHER_UNKNOWN ? launcher.rank : launcher.local_rank) == 0,
    };
}

/* Ranks spread more evenly than hashes. */
static guint64 number_of(const char *name)
{
    return g_str_has_prefix(name, "rank") ? g_ascii_strtoull(name + strlen("rank"), NULL, 10)
                                          : g_str_hash(name);
}

enum owner share_owner(const struct share *share, const char *journal)
{
    if (share->is_alone) {
        return OWNER_THIS_TASK;
    }
    g_autofree char *original = g_strconcat(journal, STORE_ORIGINAL_SUFFIX, NULL);
    const char *link = g_file_test(original, G_FILE_TEST_IS_SYMLINK) ? original : journal;
    if (!g_file_test(link, G_FILE_TEST_IS_SYMLINK)) {
        return number_of(path_tail(journal)) % share->tasks == share->task ? OWNER_THIS_TASK
                                                                           : OWNER_OTHER_TASK;
    }
    if (!g_file_test(link, G_FILE_TEST_EXISTS)) {
        return g_file_test(link, G_FILE_TEST_IS_SYMLINK) ? OWNER_OTHER_NODE : OWNER_OTHER_TASK;
    }
    return share->is_first_on_node ? OWNER_THIS_TASK : OWNER_OTHER_TASK;
}
