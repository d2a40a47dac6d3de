#include "analyze/trace/samples.h"

void watch_take(struct watch *watch, const struct watch_cells *row)
{
    watch->ran = true;
    watch->stall_ns = cell_time(row->stall_ns) ? cell_time(row->stall_ns) : DEFAULT_STALL_NS;
    watch->progress_ns = cell_time(row->progress_ns);
    watch->resumed_ns = cell_time(row->resumed_ns);
    watch->longest_beat_ns = cell_count(row->longest_beat_ns);
}

void watch_take_sample(const struct watch *watch, const struct sample_cells *row)
{
    struct sample sample = {
        .reason = cell_is(row->reason, "signal") ? SAMPLE_SIGNAL
                  : cell_is(row->reason, "exit") ? SAMPLE_EXIT
                                                 : SAMPLE_STALL,
        .thread = cell_number(row->thread),
        .time_ns = cell_time(row->time_ns),
        .state = cell_name(row->state),
        .system_call = cell_name(row->system_call),
        .file = cell_name(row->file),
        .quality = cell_name_or(row->quality, "missing"),
        .note = cell_name(row->note),
        .has_stack = !cell_is_null(row->stack),
        .stack = cell_number(row->stack),
        .has_signal = !cell_is_null(row->signal),
        .signal = cell_int_or(row->signal, 0),
        .address = (uint64_t)cell_number(row->address),
        .exit_code = cell_int_or(row->exit_code, 0),
    };
    g_array_append_val(watch->samples, sample);
}

const struct sample *watch_sample(const struct watch *watch, enum journal_sample_reason reason,
                                  int64_t thread)
{
    for (guint i = 0; i < watch->samples->len; i++) {
        const struct sample *sample = &g_array_index(watch->samples, struct sample, i);
        if (sample->reason == reason && (thread == 0 || sample->thread == thread)) {
            return sample;
        }
    }
    return NULL;
}
