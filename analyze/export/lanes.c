#include "analyze/export/lanes.h"

#include "analyze/base/table.h"

struct open_call {
    int64_t id;
    int depth;
    int64_t end_ns;
};

struct thread_lanes {
    int64_t latest[JOURNAL_MAX_DEPTH]; /* the id of its latest call at each depth, selected or not */
    GArray *lanes[MOST_LANES];         /* stacks of struct open_call; null until they are needed */
};

static void free_thread(void *data)
{
    struct thread_lanes *thread = data;
    for (int lane = 0; lane < MOST_LANES && thread->lanes[lane]; lane++) {
        g_array_unref(thread->lanes[lane]);
    }
    g_free(thread);
}

struct lanes lanes_new(const struct call_selection *selection, const struct trace *trace,
                       const struct process *process)
{
    return (struct lanes){selection, trace, process, table_new(free_thread)};
}

void lanes_clear(struct lanes *lanes)
{
    g_hash_table_unref(lanes->threads);
}

/* Null if the lane is free at that time. */
static const struct open_call *innermost(GArray *lane, int64_t now_ns)
{
    while (lane->len > 0 && g_array_index(lane, struct open_call, lane->len - 1).end_ns <= now_ns) {
        g_array_set_size(lane, lane->len - 1);
    }
    return lane->len > 0 ? &g_array_index(lane, struct open_call, lane->len - 1) : NULL;
}

/* At any remove, because the selection may leave out the calls between. */
static bool is_inside(const struct thread_lanes *thread, const struct call *call,
                      const struct open_call *outer)
{
    return outer->id == call->parent ||
           (outer->depth < call->depth && call->depth <= JOURNAL_MAX_DEPTH &&
            thread->latest[call->depth - 1] == call->parent && thread->latest[outer->depth] == outer->id);
}

/* The lane of a call that holds this one, else the first that is free. MOST_LANES if there is neither. */
static int choose_lane(const struct thread_lanes *thread, const struct call *call, int64_t end_ns)
{
    int first_free = MOST_LANES;
    int lane = 0;
    for (; lane < MOST_LANES && thread->lanes[lane]; lane++) {
        const struct open_call *outer = innermost(thread->lanes[lane], call->start_ns);
        if (!outer) {
            first_free = MIN(first_free, lane);
        } else if (end_ns <= outer->end_ns && is_inside(thread, call, outer)) {
            return lane;
        }
    }
    return MIN(first_free, lane);
}

bool lanes_place(struct lanes *lanes, const struct call *call, struct slot *slot)
{
    struct thread_lanes *thread = table_claim(lanes->threads, call->thread, sizeof *thread);
    if (call->depth < JOURNAL_MAX_DEPTH) {
        thread->latest[call->depth] = call->id;
    }
    if (!selection_has_call(lanes->selection, lanes->trace, call)) {
        return false;
    }
    int64_t end_ns = MAX(call->start_ns, call->finished ? call->end_ns : lanes->process->last_ns);
    int lane = choose_lane(thread, call, end_ns);
    if (lane == MOST_LANES) {
        /* Only a damaged trace has so many. An instant overlaps nothing. */
        *slot = (struct slot){call->thread, MOST_LANES - 1, call->start_ns, call->start_ns};
        return true;
    }
    if (!thread->lanes[lane]) {
        thread->lanes[lane] = g_array_new(FALSE, FALSE, sizeof(struct open_call));
    }
    g_array_append_vals(thread->lanes[lane], &(struct open_call){call->id, call->depth, end_ns}, 1);
    *slot = (struct slot){call->thread, lane, call->start_ns, end_ns};
    return true;
}
