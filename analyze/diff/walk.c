#include "analyze/diff/walk.h"

#include "analyze/base/table.h"
#include "analyze/diff/fields.h"
#include "include/hash.h"

#include <string.h>

void walk_init(struct walk *walk, struct reader *reader, bool across_ranks)
{
    *walk = (struct walk){.reader = reader, .across_ranks = across_ranks, .forms = table_new(g_free)};
    threads_init(&walk->threads);
    devices_init(&walk->devices);
    peers_init(&walk->peers);
    objects_init(&walk->objects);
}

void walk_clear(struct walk *walk)
{
    objects_clear(&walk->objects);
    peers_clear(&walk->peers);
    devices_clear(&walk->devices);
    threads_clear(&walk->threads);
    g_hash_table_unref(walk->forms);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

static void hash_fields(const struct walk *walk, struct form *form)
{
    g_autoptr(GArray) fields = fields_of_call(&walk->call, &walk->devices, walk->across_ranks);
    form->hash = hash_text(HASH_SEED, walk->call.site->name);
    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = &g_array_index(fields, struct field, i);
        if (field->kind == FIELD_KERNEL_POINTER) {
            form->kernel_pointers =
                (uint32_t)hash_text(hash_text(form->kernel_pointers, field->name), field_key(field)) | 1;
        } else if (*field_key(field)) {
            form->hash = hash_text(form->hash, field_key(field));
        }
    }
}

static bool is_named(const struct call *call, const char *parameter, const char *name)
{
    return g_strcmp0(call_string(call, parameter), name) == 0;
}

static bool is_idle_poll(const struct call *call)
{
    if (call_failed(call)) {
        return false;
    }
    if (call_is_fruitless_poll(call) || (call->site->api == API_NCCL && call_has_class(call, CLASS_POLL))) {
        return true;
    }
    return call_has_class(call, CLASS_COMPLETE) &&
           (is_named(call, "index", "MPI_UNDEFINED") || is_named(call, "outcount", "MPI_UNDEFINED") ||
            (call_has_class(call, CLASS_POLL) && is_named(call, "request", "MPI_REQUEST_NULL")));
}

static bool is_choice(const struct call *call)
{
    json_t *args = call_args(call);
    return is_named(call, "source", "MPI_ANY_SOURCE") || is_named(call, "tag", "MPI_ANY_TAG") ||
           is_named(call, "recvtag", "MPI_ANY_TAG") || json_object_get(call_details(call), "matched") ||
           (call_has_class(call, CLASS_COMPLETE | CLASS_POLL) &&
            (json_object_get(args, "index") || json_object_get(args, "outcount")));
}

const struct form *walk_form(struct walk *walk)
{
    const struct call *call = &walk->call;
    uint64_t key = hash_word((uintptr_t)call->site->name + call->finished, (uint64_t)call->payload->id);
    struct form *form = table_claim(walk->forms, (int64_t)key, sizeof *form);
    if (form->hash) {
        return form;
    }
    *form = (struct form){
        .handles = handles_of_call(call),
        .is_idle_poll = is_idle_poll(call),
        .is_choice = is_choice(call),
        .is_batch = call_succeeded(call) && json_object_get(call_args(call), "outcount"),
    };
    hash_fields(walk, form);
    return form;
}

bool walk_next(struct walk *walk)
{
    struct call *call = &walk->call;
    if (call->site) {
        peers_feed(&walk->peers, &walk->devices, call);
        if (call_may_make_object(call)) {
            objects_feed(&walk->objects, call, &walk_form(walk)->handles);
        }
    }
    if (!reader_next_call(walk->reader, call)) {
        call->site = NULL;
        return false;
    }
    devices_feed(&walk->devices, threads_feed(&walk->threads, call), call);
    return true;
}
