#include "analyze/export/timeline.h"

#include "analyze/base/progress.h"
#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/export/clocks.h"
#include "analyze/export/events.h"
#include "analyze/export/slices.h"
#include "analyze/output/json.h"

#include <inttypes.h>

struct timeline {
    struct trace *trace;
    const struct call_selection *selection;
    struct events events;
    struct timeline_totals totals;
    const GArray *arrows;
    const int64_t *delays;
    GHashTable *ends; /* a process's index -> an array of its struct arrow_end, which lie in `arrows` */
    int rank_digits;

    /* Of the present process. */
    guint index;
    const struct process *process;
    struct track notes;
    GHashTable *threads; /* id -> a struct track for each of its lanes, zeroed until it is used */
};

static const struct track *track_of(struct timeline *timeline, int64_t thread, int lane)
{
    struct track *tracks = table_claim(timeline->threads, thread, MOST_LANES * sizeof *tracks);
    struct track *track = &tracks[lane];
    if (!track->tid) {
        bool is_main = thread == timeline->process->pid;
        *track = timeline->notes;
        track->tid =
            is_main && lane == 0 ? track->pid : events_claim_id(&timeline->events, lane ? 0 : thread);
        g_autofree char *owner =
            is_main ? g_strdup("main thread") : g_strdup_printf("thread %" PRId64, thread);
        g_autofree char *name = lane ? g_strdup_printf("%s, polls %d", owner, lane) : g_strdup(owner);
        events_name_track(&timeline->events, track, name,
                          (is_main ? 1 : 2 + thread % INT16_MAX) * MOST_LANES + lane);
    }
    return track;
}

/* Ranks have leading zeros, for viewers that sort by name. */
static void print_heading(struct timeline *timeline, const struct process *process)
{
    const char *job = trace_job_label(timeline->trace, process);
    g_autofree char *name =
        g_strdup_printf("%s%s%srank %0*d: %s on %s", job ? "job " : "", job ? job : "", job ? ", " : "",
                        timeline->rank_digits, process->rank, path_tail(process->executable), process->host);
    timeline->notes = (struct track){events_claim_id(&timeline->events, process->pid),
                                     events_claim_id(&timeline->events, 0),
                                     timeline->trace->start_ns - timeline->delays[timeline->index]};
    events_name_process(&timeline->events, &timeline->notes, name, timeline->index);
    events_name_track(&timeline->events, &timeline->notes, "notes", 0);
}

/* One from outside the chosen period goes to its edge, so as not to stretch the timeline. */
static void print_note(struct timeline *timeline, int64_t start_ns, int64_t end_ns, json_t *slice)
{
    const struct call_selection *selection = timeline->selection;
    int64_t origin_ns = timeline->trace->start_ns;
    int64_t since_ns = MIN(selection->since_ns, timeline->process->last_ns - origin_ns);
    events_print_slice(&timeline->events, &timeline->notes,
                       origin_ns + CLAMP(start_ns - origin_ns, since_ns, selection->until_ns),
                       origin_ns + CLAMP(MAX(start_ns, end_ns) - origin_ns, since_ns, selection->until_ns),
                       slice);
}

static void print_shortcomings(struct timeline *timeline, const struct reader *reader)
{
    const struct process *process = reader->process;
    int64_t start_ns = process->start_ns;
    int64_t delay_ns = timeline->delays[timeline->index];
    for (guint i = 0; i < reader->blind_spots->len; i++) {
        const struct blind_spot *spot = &g_array_index(reader->blind_spots, struct blind_spot, i);
        print_note(timeline, start_ns, start_ns,
                   slice_of_note(json_pack("{so}", "reason", text_or_null(spot->reason)),
                                 "the %s layer was not recorded", spot->layer));
    }
    if (delay_ns) {
        print_note(timeline, start_ns, start_ns, slice_of_note(NULL, "moved %" PRId64 " ns later", delay_ns));
    }
    if (process->damaged_records) {
        print_note(timeline, start_ns, start_ns,
                   slice_of_note(NULL, "%" PRId64 " damaged record%s left out", process->damaged_records,
                                 plural(process->damaged_records)));
    }
    if (selection_has_gap(timeline->selection, timeline->trace, process)) {
        print_note(timeline, MAX(process->gap_start_ns, start_ns),
                   process->gap_end_ns ? process->gap_end_ns : process->last_ns,
                   slice_of_note(NULL, "%" PRId64 " call%s dropped", process->dropped_calls,
                                 plural(process->dropped_calls)));
    }
}

static void print_ending(struct timeline *timeline, const struct process *process)
{
    int64_t end_ns = process->last_ns;
    int64_t after_ns = end_ns - timeline->trace->start_ns;
    if (after_ns <= timeline->selection->until_ns) {
        print_note(timeline, end_ns, end_ns,
                   process->exit_ns ? slice_of_note(NULL, "exited with %d", process->exit_code)
                                    : slice_of_note(NULL, "last sign of life"));
    }
}

/* A failure is over too soon to be seen from afar, so each site's first is also a note. */
static void print_calls(struct timeline *timeline, struct reader *reader)
{
    struct lanes lanes = lanes_new(timeline->selection, timeline->trace, reader->process);
    g_autoptr(GHashTable) failed_sites = table_new(NULL);
    for (struct call call; !ferror(timeline->events.out) && reader_next_call(reader, &call);
         timeline->totals.calls_read++) {
        struct slot slot;
        if (!lanes_place(&lanes, &call, &slot)) {
            continue;
        }
        json_t *slice = slice_of_call(reader, &call);
        if (call_failed(&call) && g_hash_table_add(failed_sites, (void *)call.site)) {
            print_note(
                timeline, slot.end_ns, slot.end_ns,
                slice_of_note(json_incref(json_object_get(slice, "args")), "%s failed", call.site->name));
        }
        events_print_slice(&timeline->events, track_of(timeline, slot.thread, slot.lane), slot.start_ns,
                           slot.end_ns, slice);
        timeline->totals.calls++;
    }
    lanes_clear(&lanes);
}

/*
 * An arrow joins two instants inside the calls, not the calls: Perfetto turns an arrow round if its target
 * began first, as a waiting receive has.
 */
static void print_messages(struct timeline *timeline)
{
    const GPtrArray *ends = table_get(timeline->ends, timeline->index);
    for (guint i = 0; ends && i < ends->len; i++) {
        const struct arrow_end *end = ends->pdata[i];
        size_t index = (size_t)((const char *)end - timeline->arrows->data) / sizeof(struct arrow);
        const struct arrow *arrow = &g_array_index(timeline->arrows, struct arrow, index);
        events_print_slice(&timeline->events, track_of(timeline, end->thread, end->lane), end->time_ns,
                           end->time_ns, slice_of_message(arrow, end, (int64_t)index + 1));
    }
}

static void print_process(struct reader *reader, void *data)
{
    struct timeline *timeline = data;
    timeline->process = reader->process;
    g_hash_table_remove_all(timeline->threads);
    print_heading(timeline, reader->process);
    print_shortcomings(timeline, reader);
    print_calls(timeline, reader);
    print_messages(timeline);
    print_ending(timeline, reader->process);
}

static void add_end(GHashTable *ends, struct arrow_end *end)
{
    if (!table_get(ends, end->process)) {
        table_set(ends, end->process, g_ptr_array_new());
    }
    g_ptr_array_add(table_get(ends, end->process), end);
}

static void keep_forward_arrows(struct timeline *timeline)
{
    for (guint i = 0; i < timeline->arrows->len; i++) {
        struct arrow *arrow = &g_array_index(timeline->arrows, struct arrow, i);
        if (clocks_shortfall(arrow, timeline->delays) > 0) {
            timeline->totals.backward_arrows++;
        } else {
            timeline->totals.arrows++;
            add_end(timeline->ends, &arrow->from);
            add_end(timeline->ends, &arrow->to);
        }
    }
}

static int count_rank_digits(const struct trace *trace)
{
    int highest = 0;
    for (guint i = 0; i < trace->processes->len; i++) {
        highest = MAX(highest, g_array_index(trace->processes, struct process, i).rank);
    }
    return snprintf(NULL, 0, "%d", highest);
}

struct timeline_totals timeline_print(FILE *out, struct trace *trace, const struct call_selection *selection)
{
    g_autoptr(GHashTable) ends = table_new((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) threads = table_new(g_free);
    struct timeline timeline = {.trace = trace,
                                .selection = selection,
                                .ends = ends,
                                .threads = threads,
                                .rank_digits = count_rank_digits(trace)};
    guint missing = trace->missing->len;
    g_autoptr(GArray) arrows = arrows_find(trace, selection, &timeline.totals.sends);
    g_ptr_array_set_size(trace->missing, (int)missing); /* the second pass finds the same */
    g_autofree int64_t *delays = clocks_align(arrows, trace->processes->len);
    timeline.arrows = arrows;
    timeline.delays = delays;
    keep_forward_arrows(&timeline);
    timeline.events = events_begin(out);
    for (; timeline.index < trace->processes->len; timeline.index++) {
        struct process *process = &g_array_index(trace->processes, struct process, timeline.index);
        if (selection_has_process(selection, process)) {
            timeline.totals.any_process_read |=
                reader_visit(trace, process, print_process, &timeline) == NULL;
        }
        timeline.totals.longest_delay_ns = MAX(timeline.totals.longest_delay_ns, delays[timeline.index]);
    }
    progress_hide();
    events_end(&timeline.events);
    return timeline.totals;
}
