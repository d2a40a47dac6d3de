/*
 * How the tasks of a launcher divide a folder's journals. They never talk, and the folder changes under them,
 * so a journal's owner depends on nothing but its name and where it lies.
 */
#ifndef P2PTRACE_ANALYZE_SHARE_H
#define P2PTRACE_ANALYZE_SHARE_H

#include <glib.h>
#include <stdbool.h>

struct share {
    guint task;
    guint tasks; /* 1 if the launcher does not say, and then task 0 has all that is not spooled */
    bool is_alone;
    bool is_first_on_node;
};

enum owner {
    OWNER_THIS_TASK,
    OWNER_OTHER_TASK,
    OWNER_OTHER_NODE, /* which may have no task */
};

struct share share_of_this_task(void);
enum owner share_owner(const struct share *share, const char *journal);

#endif
