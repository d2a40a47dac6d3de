#include "analyze/diff/state.h"

#include "analyze/base/text.h"
#include "analyze/diff/fields.h"
#include "analyze/symbols/frame_text.h"

enum {
    MOST_LINKS = 256
};

char *call_position(struct reader *reader, const struct call *call)
{
    return frame_short_position(&reader_stack(reader, call->site)->place.frame);
}

static void add(GArray *state, enum field_kind kind, const char *name, const char *shown, const char *key)
{
    struct field field = {kind, g_strdup(name), g_strdup(shown), g_strdup(key)};
    g_array_append_val(state, field);
}

static void describe_device(GArray *state, const struct walk *walk)
{
    const struct call *call = &walk->call;
    struct device_selection selection = devices_selection(&walk->devices, call->thread);
    int device = call->payload->device;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, device == NO_DEVICE ? "none" : "%d", device);
    g_autofree char *key = g_strdup(text->str);
    if (selection.call.site && selection.call.id != call->id) {
        g_autofree char *position = call_position(walk->reader, &selection.call);
        if (selection.device == device) {
            g_string_append_printf(text, ", chosen at %s", position);
        } else {
            g_string_append_printf(text, ", but %d was chosen at %s", selection.device, position);
        }
    }
    add(state, FIELD_STATE, "device", text->str, key);
}

static void describe_context(GArray *state, const struct walk *walk, const struct call *maker)
{
    const char *kind = !walk->call.payload->context    ? "none"
                       : !maker                        ? "of unknown origin"
                       : call_is(maker, "cuCtxCreate") ? "not the primary one"
                                                       : "the primary one";
    bool is_created = walk->call.payload->context && maker && call_is(maker, "cuCtxCreate");
    g_autofree char *position = is_created ? call_position(walk->reader, maker) : NULL;
    g_autofree char *shown = g_strconcat(kind, position ? "; made at " : NULL, position, NULL);
    add(state, FIELD_STATE, "context", shown, kind);
}

static int compare_links(const void *left, const void *right)
{
    const struct peer_link *a = left;
    const struct peer_link *b = right;
    return a->device != b->device ? (a->device > b->device) - (a->device < b->device)
                                  : (a->peer > b->peer) - (a->peer < b->peer);
}

static void describe_peers(GArray *state, const struct walk *walk)
{
    g_autoptr(GList) links = g_list_sort(g_hash_table_get_values(walk->peers.links), compare_links);
    for (const GList *item = links; item && state->len < MOST_LINKS; item = item->next) {
        const struct peer_link *link = item->data;
        bool bears_on_call =
            call_has_class(&walk->call, CLASS_PEER) && link->device == walk->call.payload->device;
        const char *answer = !link->query.site ? "never asked"
                             : link->possible  ? "the query said yes"
                                               : "the query said no";
        g_autofree char *name = g_strdup_printf("peer %d -> %d", link->device, link->peer);
        g_autofree char *shown = g_strdup_printf("%s; %s", answer, link->enabled ? "enabled" : "not enabled");
        add(state, bears_on_call ? FIELD_STATE : FIELD_REMOTE_STATE, name, shown, NULL);
    }
}

void state_note_switch(GArray *state, const struct walk *walk)
{
    struct device_selection selection = devices_selection(&walk->devices, walk->call.thread);
    int device = walk->call.payload->device;
    if (!selection.call.site || !selection.switched.site || device == NO_DEVICE ||
        device == selection.device || fields_find(state, SWITCH_FIELD)) {
        return;
    }
    const struct call *hidden = &selection.switched;
    g_autofree char *position = call_position(walk->reader, hidden);
    g_autofree char *key = g_strdup_printf("%d", device);
    g_autofree char *shown =
        g_strdup_printf("to device %d, by %s in %s, under the call at %s", device, hidden->site->name,
                        hidden->site->module ? path_tail(hidden->site->module) : "unknown code", position);
    add(state, FIELD_STATE, SWITCH_FIELD, shown, key);
}

void state_describe(GArray *state, const struct walk *walk, const struct call *context_maker)
{
    describe_device(state, walk);
    describe_context(state, walk, context_maker);
    describe_peers(state, walk);
    state_note_switch(state, walk);
}
