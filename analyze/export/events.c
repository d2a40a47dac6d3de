#include "analyze/export/events.h"

#include "analyze/base/table.h"
#include "analyze/output/json.h"

enum {
    KERNEL_ID_LIMIT = 1 << 22
};

struct events events_begin(FILE *out)
{
    fputs("{\"traceEvents\":[", out);
    return (struct events){.out = out, .taken = table_new(NULL), .spare_id = KERNEL_ID_LIMIT};
}

void events_end(struct events *events)
{
    fputs("\n]}\n", events->out);
    g_hash_table_unref(events->taken);
}

int64_t events_claim_id(struct events *events, int64_t wanted)
{
    bool usable = wanted > 0 && wanted < KERNEL_ID_LIMIT && g_hash_table_add(events->taken, (void *)wanted);
    return usable ? wanted : events->spare_id++;
}

static void print_event(struct events *events, const struct track *track, const char *phase, json_t *event)
{
    json_object_set_new(event, "ph", json_string(phase));
    json_object_set_new(event, "pid", json_integer(track->pid));
    json_object_set_new(event, "tid", json_integer(track->tid));
    fputs(events->count++ ? ",\n" : "\n", events->out);
    json_dumpf(event, events->out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static void print_metadata(struct events *events, const struct track *track, const char *kind,
                           const char *key, json_t *value)
{
    print_event(events, track, "M", json_pack("{ss s{so}}", "name", kind, "args", key, value));
}

void events_name_process(struct events *events, const struct track *track, const char *name, int64_t order)
{
    print_metadata(events, track, "process_name", "name", text_or_null(name));
    print_metadata(events, track, "process_sort_index", "sort_index", json_integer(order));
}

void events_name_track(struct events *events, const struct track *track, const char *name, int64_t order)
{
    print_metadata(events, track, "thread_name", "name", text_or_null(name));
    print_metadata(events, track, "thread_sort_index", "sort_index", json_integer(order));
}

/* Some releases of Perfetto multiply by 1000 and cut, which makes 1000 ns of 1.001. A quarter more is safe.
 */
static json_t *microseconds(int64_t nanoseconds)
{
    double exact = (double)MAX(nanoseconds, 0);
    double plain = exact / 1000;
    return json_real(plain * 1000 < exact ? (exact + 0.25) / 1000 : plain);
}

void events_print_slice(struct events *events, const struct track *track, int64_t start_ns, int64_t end_ns,
                        json_t *slice)
{
    json_object_set_new(slice, "ts", microseconds(start_ns - track->origin_ns));
    json_object_set_new(slice, "dur", microseconds(end_ns - start_ns));
    print_event(events, track, "X", slice);
}
