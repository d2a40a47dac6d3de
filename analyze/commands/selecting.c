#include "analyze/commands/selecting.h"

#include "analyze/base/duration.h"
#include "analyze/base/text.h"

static bool add_names(GPtrArray *names, const char *list)
{
    g_auto(GStrv) globs = g_strsplit(list, ",", -1);
    for (char **glob = globs; *glob; glob++) {
        g_ptr_array_add(names, g_strdup(*glob));
    }
    return globs[0] != NULL;
}

const char *selecting_take_option(struct call_selection *selection, int option, const char *value)
{
    switch (option) {
    case 'r':
        return ranks_parse(&selection->ranks, value) ? NULL : "a list such as 0,4-7";
    case 'n':
        return add_names(selection->names, value) ? NULL : "a name or a glob";
    case 'd':
        return parse_count(value, 0, &selection->max_depth) ? NULL : "a number from 0";
    case 'f':
        selection->only_failed = true;
        return NULL;
    default:
        return duration_parse(value, option == OPTION_SINCE ? &selection->since_ns : &selection->until_ns)
                   ? NULL
                   : "a time such as 1.5 or 20ms";
    }
}

struct trace *selecting_open_trace(const struct invocation *invocation,
                                   const struct call_selection *selection)
{
    if (selection->since_ns > selection->until_ns) {
        command_misused(invocation, "--since is later than --until");
        return NULL;
    }
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    if (!trace) {
        return NULL;
    }
    for (guint i = 0; i < trace->processes->len; i++) {
        if (selection_has_process(selection, &g_array_index(trace->processes, struct process, i))) {
            return g_steal_pointer(&trace);
        }
    }
    g_autofree char *who = ranks_describe(&selection->ranks);
    print_diagnostic("%s holds no trace of %s", trace->path, who);
    return NULL;
}

int selecting_conclude(const struct trace *trace, bool any_call_read, bool any_process_read)
{
    command_warn_of_missing(trace);
    if (any_call_read) {
        return STATUS_CLEAN;
    }
    if (!any_process_read) {
        return STATUS_UNUSABLE;
    }
    print_diagnostic("the trace holds no calls");
    return STATUS_UNKNOWN;
}
