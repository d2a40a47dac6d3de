#include "analyze/base/duration.h"
#include "analyze/hang/wording.h"
#include "analyze/output/hang_report.h"
#include "analyze/output/json.h"
#include "analyze/symbols/frame_text.h"

static json_t *seconds(int64_t nanoseconds)
{
    return json_real((double)nanoseconds / SECOND_NS);
}

static json_t *convert_stack(const GArray *frames)
{
    json_t *list = json_array();
    for (guint i = 0; frames && i < frames->len; i++) {
        json_array_append_new(list, with_frame(json_object(), &g_array_index(frames, struct frame, i)));
    }
    return list;
}

static json_t *convert_sighting(const struct sighting *sighting)
{
    const struct sample *sample = &sighting->sample;
    if (!sighting->frames) {
        return json_null();
    }
    return json_pack("{so so so so so so so so}", "state", text_or_null(sample->state), "system_call",
                     text_or_null(sample->system_call), "file", text_or_null(sample->file), "library",
                     text_or_null(sighting_library(sighting)), "signal",
                     sample->signal ? json_integer(sample->signal) : json_null(), "quality",
                     text_or_null(sample->quality), "note", text_or_null(sample->note), "stack",
                     convert_stack(sighting->frames));
}

static json_t *convert_group(const void *item)
{
    const struct group *group = item;
    const struct activity *activity = group->first;
    g_autofree char *message = group_describe(group);
    json_t *object = json_pack("{so sb ss so so so}", "ranks", list_of_ranks(&group->ranks), "culprit",
                               activity->party->culprit, "state", activity_state_name(activity), "message",
                               text_or_null(message), "name", text_or_null(activity->call.name), "call",
                               text_or_null(activity->call.text));
    json_object_update_new(with_place(object, activity_place(activity)),
                           json_pack("{so so so so}", "waited_s", seconds(group->lasted_ns), "waits_for",
                                     list_of_ranks(&group->waits_for), "stack",
                                     convert_stack(activity->frames), "sample",
                                     convert_sighting(activity_sighting(activity))));
    return object;
}

static json_t *convert_notes(const GArray *notes)
{
    json_t *list = json_array();
    for (guint i = 0; i < notes->len; i++) {
        const struct note *note = &g_array_index(notes, struct note, i);
        g_autofree char *position = frame_position(&note->quote.place.frame);
        g_autofree char *text = g_strconcat(note->text, note->quote.text ? "; at " : NULL, position, ": ",
                                            note->quote.text, NULL);
        json_array_append_new(list, text_or_null(text));
    }
    return list;
}

void hang_print_json(FILE *out, const struct hang *hang, const struct trace *trace)
{
    const struct party *any = hang->parties->len ? hang->parties->pdata[0] : NULL;
    print_json(out,
               json_pack("{so so ss so so sb sb so so so so so}", "trace", text_or_null(trace->path), "job",
                         text_or_null(hang->job), "verdict", hang_verdict_name(hang->verdict), "summary",
                         text_or_null(hang->summary), "culprits", list_of_ranks(&hang->culprits), "proved",
                         hang->proved, "running", hang->running, "stall_s",
                         any ? seconds(any->stall_ns) : json_null(), "groups",
                         list_of(hang->groups, convert_group), "notes", convert_notes(hang->notes), "advice",
                         text_or_null(hang->advice), "missing", list_of_texts(trace->missing)));
}
