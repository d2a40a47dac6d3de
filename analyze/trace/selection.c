#include "analyze/trace/selection.h"

#include "analyze/base/text.h"

struct call_selection selection_of_all(void)
{
    return (struct call_selection){.names = g_ptr_array_new_null_terminated(0, g_free, TRUE),
                                   .since_ns = INT64_MIN,
                                   .until_ns = INT64_MAX,
                                   .max_depth = INT_MAX};
}

void selection_clear(struct call_selection *selection)
{
    ranks_clear(&selection->ranks);
    g_ptr_array_unref(selection->names);
}

bool selection_has_process(const struct call_selection *selection, const struct process *process)
{
    return ranks_range_count(&selection->ranks) == 0 || ranks_contain(&selection->ranks, process->rank);
}

/* A call that lasts into the period belongs to it: that is where a hang shows. */
static bool overlaps_period(const struct call_selection *selection, const struct trace *trace,
                            int64_t start_ns, int64_t end_ns)
{
    return start_ns - trace->start_ns <= selection->until_ns &&
           end_ns - trace->start_ns >= selection->since_ns;
}

bool selection_has_call(const struct call_selection *selection, const struct trace *trace,
                        const struct call *call)
{
    return call->depth <= selection->max_depth && (!selection->only_failed || call_failed(call)) &&
           overlaps_period(selection, trace, call->start_ns, call->finished ? call->end_ns : INT64_MAX) &&
           (selection->names->len == 0 ||
            text_matches_any(call->site->name, (const char *const *)selection->names->pdata));
}

bool selection_has_gap(const struct call_selection *selection, const struct trace *trace,
                       const struct process *process)
{
    return process->dropped_calls > 0 &&
           (!process->gap_end_ns ||
            overlaps_period(selection, trace, process->gap_start_ns, process->gap_end_ns));
}
