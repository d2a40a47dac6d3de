#include "analyze/trace/limits.h"

#include "analyze/base/text.h"

static bool check(const char *what, int number, int least, GError **error)
{
    return (number >= least && number <= MOST_RANKS) ||
           set_error(error, "damaged: its %s is %d, and the limits are %d and %d", what, number, least,
                     MOST_RANKS);
}

bool limits_check(const struct process *process, GError **error)
{
    return check("rank", process->rank, 0, error) && check("world size", process->world_size, 0, error) &&
           check("launcher's rank", process->launcher_rank, -1, error) &&
           check("launcher's size", process->launcher_size, 0, error) &&
           check("local rank", process->local_rank, -1, error);
}
