#include "analyze/output/json.h"

#include "analyze/base/progress.h"
#include "analyze/symbols/frame_text.h"

/* Rises only when a key goes away or changes its meaning. */
enum {
    JSON_FORMAT_VERSION = 1
};

json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *list_of(const GPtrArray *items, json_t *(*convert)(const void *item))
{
    json_t *list = json_array();
    for (guint i = 0; i < items->len; i++) {
        json_array_append_new(list, convert(items->pdata[i]));
    }
    return list;
}

static json_t *convert_text(const void *text)
{
    return text_or_null(text);
}

json_t *list_of_texts(const GPtrArray *texts)
{
    return list_of(texts, convert_text);
}

json_t *list_of_ranks(const struct ranks *ranks)
{
    json_t *list = json_array();
    for (guint i = 0; i < ranks_range_count(ranks); i++) {
        struct rank_range range = ranks_range(ranks, i);
        for (json_int_t rank = range.first; rank <= range.last; rank++) {
            json_array_append_new(list, json_integer(rank));
        }
    }
    return list;
}

json_t *with_frame(json_t *object, const struct frame *frame)
{
    json_object_update_new(
        object, json_pack("{so so so so so}", "file", text_or_null(frame->file), "line",
                          frame->line ? json_integer(frame->line) : json_null(), "function",
                          text_or_null(frame->function), "module", text_or_null(frame->module), "offset",
                          frame->module ? json_integer((json_int_t)frame->offset) : json_null()));
    return object;
}

json_t *with_place(json_t *object, const struct place *place)
{
    g_autofree char *note = place_note(place);
    json_object_set_new(with_frame(object, &place->frame), "note", text_or_null(note));
    return object;
}

void print_json(FILE *out, json_t *object)
{
    json_t *whole = json_pack("{si}", "version", JSON_FORMAT_VERSION);
    json_object_update_new(whole, object);
    progress_hide();
    /* In ASCII, so that nothing in it can steer a terminal. */
    json_dumpf(whole, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(whole);
}
