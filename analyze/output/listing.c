#include "analyze/output/listing.h"

#include "analyze/base/text.h"
#include "analyze/symbols/frame_text.h"
#include "analyze/trace/call_text.h"

#include <inttypes.h>

enum {
    DEEPEST_INDENT = 16
};

static double seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

static void print_heading(const struct listing *listing, const struct reader *reader)
{
    const struct process *process = reader->process;
    const char *job = trace_job_label(listing->trace, process);
    print_line(listing->out, "# rank %d%s%s: %s, pid %" PRId64 " on %s", process->rank, job ? " of job " : "",
               job ? job : "", process->executable, process->pid, process->host);
    for (guint i = 0; i < reader->blind_spots->len; i++) {
        const struct blind_spot *spot = &g_array_index(reader->blind_spots, struct blind_spot, i);
        print_line(listing->out, "# the %s layer was not recorded: %s", spot->layer, spot->reason);
    }
    if (process->damaged_records) {
        print_line(listing->out, "# %" PRId64 " damaged record%s left out", process->damaged_records,
                   plural(process->damaged_records));
    }
}

static void print_gap(const struct listing *listing, const struct process *process)
{
    g_autoptr(GString) period = g_string_new(NULL);
    if (process->gap_end_ns) {
        g_string_printf(period, " from here to %.6f",
                        seconds(process->gap_end_ns - listing->trace->start_ns));
    }
    print_line(listing->out, "[%d] --- %" PRId64 " call%s dropped%s ---", process->rank,
               process->dropped_calls, plural(process->dropped_calls), period->str);
}

static void print_ending(const struct listing *listing, const struct process *process)
{
    if (process->exit_ns) {
        print_line(listing->out, "[%d] +++ exited with %d +++", process->rank, process->exit_code);
    } else {
        print_line(listing->out, "[%d] +++ %s +++", process->rank,
                   process->replaced                             ? "went on as another program"
                   : process_liveness(process) == LIVENESS_ALIVE ? "still running"
                                                                 : "no exit on record");
    }
}

static void print_stack(const struct listing *listing, const struct call *call, const struct stack *stack)
{
    for (guint level = 0; level < stack->frames->len; level++) {
        const struct frame *frame = &g_array_index(stack->frames, struct frame, level);
        g_autofree char *text = frame_describe(frame);
        print_line(listing->out, "        > %s%s", text, frame->inlined ? " (inlined)" : "");
    }
    if (!call->site->stack_complete) {
        print_line(listing->out, "        > (the rest of the stack is not on record)");
    }
}

static void print_call(struct listing *listing, struct reader *reader, const struct call *call)
{
    g_autofree char *text = call_describe(call);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "[%d", reader->process->rank);
    if (call->thread != reader->process->pid) {
        g_string_append_printf(line, " thread %" PRId64, call->thread);
    }
    g_string_append_printf(line, "] %.6f %*s%s", seconds(call->start_ns - listing->trace->start_ns),
                           2 * MIN(call->depth, DEEPEST_INDENT), "", text);
    if (call->repeats > 1) {
        g_string_append_printf(line, " (%" PRId64 " times)", call->repeats);
    }
    if (call->finished) {
        g_string_append_printf(line, " <%.6f>", seconds(call->end_ns - call->start_ns));
    }
    if (call->payload->device != NO_DEVICE) {
        g_string_append_printf(line, " on device %d", call->payload->device);
    }
    const struct stack *stack = reader_stack(reader, call->site);
    if (!call->parent && stack->frames->len > 0) {
        g_autofree char *position = frame_short_position(&stack->place.frame);
        g_string_append_printf(line, " at %s", position);
        char *note = place_note(&stack->place);
        if (note) {
            g_hash_table_add(listing->notes, note);
        }
    }
    print_line(listing->out, "%s", line->str);
    if (listing->with_stacks) {
        print_stack(listing, call, stack);
    }
}

void listing_print_process(struct reader *reader, void *data)
{
    struct listing *listing = data;
    const struct process *process = reader->process;
    bool gap_ahead = selection_has_gap(listing->selection, listing->trace, process);
    print_heading(listing, reader);
    for (struct call call; !ferror(listing->out) && reader_next_call(reader, &call); listing->calls_read++) {
        if (gap_ahead && call.start_ns >= process->gap_start_ns) {
            print_gap(listing, process);
            gap_ahead = false;
        }
        if (selection_has_call(listing->selection, listing->trace, &call)) {
            print_call(listing, reader, &call);
        }
    }
    if (gap_ahead) {
        print_gap(listing, process);
    }
    print_ending(listing, process);
}
