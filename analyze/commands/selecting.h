/* The options and the outcome of a command that works on a selection of calls. */
#ifndef P2PTRACE_ANALYZE_SELECTING_H
#define P2PTRACE_ANALYZE_SELECTING_H

#include "analyze/commands/command.h"
#include "analyze/trace/selection.h"

enum {
    OPTION_SINCE = OPTION_FIRST_OWN,
    OPTION_UNTIL,
};

#define SELECTION_LETTERS "r:n:fd:"
/* clang-format off */
#define SELECTION_OPTIONS \
    {"rank", required_argument, NULL, 'r'}, {"name", required_argument, NULL, 'n'}, \
    {"failed", no_argument, NULL, 'f'}, {"since", required_argument, NULL, OPTION_SINCE}, \
    {"until", required_argument, NULL, OPTION_UNTIL}, {"depth", required_argument, NULL, 'd'}
/* clang-format on */
#define SELECTION_HELP                                                                                       \
    "  -r, --rank LIST     only these ranks, such as 0,4-7\n"                                                \
    "  -n, --name GLOBS    only these functions; separate with commas, or repeat the option\n"               \
    "  -f, --failed        only calls that failed\n"                                                         \
    "      --since TIME    only calls in progress at or after TIME\n"                                        \
    "      --until TIME    only calls begun by TIME\n"                                                       \
    "  -d, --depth N       only calls nested at most N deep; 0 gives the outermost\n"
#define SELECTION_TIME_HELP                                                                                  \
    "TIME counts from the launch's start, in seconds or with a unit: ns, us, ms, s, m, h.\n"

/* As an option_handler, for those options. */
const char *selecting_take_option(struct call_selection *selection, int option, const char *value);

/* Opens the trace if the selection makes sense and has a process in it, or says why not. */
struct trace *selecting_open_trace(const struct invocation *invocation,
                                   const struct call_selection *selection);

/* Warns of what the trace lacks, and returns the exit status. */
int selecting_conclude(const struct trace *trace, bool any_call_read, bool any_process_read);

#endif
