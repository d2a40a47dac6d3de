#include "analyze/doctor/print.h"
#include "analyze/model/topology.h"
#include "analyze/output/json.h"

static json_t *convert_transfer(const struct transfer *transfer)
{
    if (!transfer->is_compared) {
        return json_null();
    }
    json_int_t speed = (json_int_t)transfer->bytes_per_second;
    return json_pack("{si sI so}", "bytes", TRIAL_BYTES, "wrong_bytes", (json_int_t)transfer->wrong_bytes,
                     "bytes_per_second", speed ? json_integer(speed) : json_null());
}

static json_t *convert_pair(const struct pair *pair, GHashTable *facts)
{
    const struct trial *trial = &pair->trial;
    const struct transfer *transfers = trial->transfers;
    bool is_pair = trial->from != trial->to;
    return json_pack("{si si ss so so so so so so so so}", "from", trial->from, "to", trial->to, "result",
                     health_name(pair->health), "can_access",
                     is_pair && trial->step > STEP_QUERY ? json_boolean(trial->can_access) : json_null(),
                     "link", text_or_null(is_pair ? topology_link(facts, trial->from, trial->to) : NULL),
                     "message", text_or_null(pair->message), "advice", text_or_null(pair->advice), "copy",
                     convert_transfer(&transfers[STEP_COPY]), "peer_copy",
                     convert_transfer(&transfers[STEP_PEER_COPY]), "kernel_write",
                     convert_transfer(&transfers[STEP_KERNEL_WRITE]), "kernel_read",
                     convert_transfer(&transfers[STEP_KERNEL_READ]));
}

static json_t *convert_facts(GHashTable *facts)
{
    json_t *object = json_object();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(facts), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next) {
        json_object_set_new(object, name->data, text_or_null(g_hash_table_lookup(facts, name->data)));
    }
    return object;
}

void diagnosis_print_json(FILE *out, const struct diagnosis *diagnosis)
{
    GHashTable *facts = diagnosis->inventory.facts;
    json_t *tests = json_array();
    for (guint i = 0; i < diagnosis->pairs->len; i++) {
        json_array_append_new(tests, convert_pair(&g_array_index(diagnosis->pairs, struct pair, i), facts));
    }
    g_autofree char *summary = diagnosis_summary(diagnosis);
    print_json(out, json_pack("{ss so si so so}", "verdict", health_name(diagnosis->worst), "message",
                              text_or_null(summary), "gpus", diagnosis->inventory.count, "tests", tests,
                              "facts", convert_facts(facts)));
}
