#include "analyze/report/dossier.h"

#include "analyze/hang/hang.h"
#include "analyze/model/topology.h"
#include "analyze/report/scenes.h"
#include "analyze/rules/check.h"
#include "analyze/rules/rule.h"
#include "analyze/summary/steps.h"

#include <string.h>

struct compiling {
    struct dossier *dossier;
    struct summary *summary; /* of the job being read */
};

static char *slot_key(const char *host, const struct gpu *gpu)
{
    return g_strdup_printf("%s %s %s", host, gpu->uuid, gpu->pci);
}

const struct slot *dossier_slot(const struct dossier *dossier, const char *host, const struct gpu *gpu)
{
    g_autofree char *key = slot_key(host, gpu);
    return g_hash_table_lookup(dossier->slots, key);
}

static struct slot describe_slot(GHashTable *facts, int device)
{
    const char *path = topology_gpu(facts, device, "pci_path");
    g_autofree char *text = topology_describe_gpu(facts, device);
    /* The sentence opens with this process's ordinal and the path, which the tree shows in its own way. */
    const char *rest = strstr(text, "NUMA node");
    return (struct slot){topology_is_known(path) ? g_intern_string(path) : NULL,
                         g_intern_string(rest ? rest : text), topology_has_nvml(facts)};
}

static void note_slots(GHashTable *slots, const struct reader *reader)
{
    GHashTableIter gpus;
    g_hash_table_iter_init(&gpus, reader->gpus);
    for (void *device, *gpu; g_hash_table_iter_next(&gpus, &device, &gpu);) {
        g_autofree char *key = slot_key(reader->process->host, gpu);
        const struct slot *known = g_hash_table_lookup(slots, key);
        if (!known || !known->path || (!known->from_nvml && topology_has_nvml(reader->properties))) {
            struct slot slot = describe_slot(reader->properties, (int)(intptr_t)device);
            g_hash_table_insert(slots, g_steal_pointer(&key), g_memdup2(&slot, sizeof slot));
        }
    }
}

static void end_process(const struct model *model, void *gathering, void *data)
{
    struct compiling *compiling = data;
    if (!compiling->summary) {
        compiling->summary = summary_new(trace_job_label(model->reader->trace, model->process));
    }
    summary_add_process(compiling->summary, model, gathering);
    note_slots(compiling->dossier->slots, model->reader);
}

static void end_job(struct hang *hang, void *data)
{
    struct compiling *compiling = data;
    hang_keep_graver(compiling->dossier->hang, hang);
    if (compiling->summary) {
        summaries_add(compiling->dossier->summaries, g_steal_pointer(&compiling->summary));
    }
}

static void want_scenes(GHashTable *scenes, const GPtrArray *findings)
{
    for (guint i = 0; i < MIN(findings->len, FINDINGS_WITH_SCENES); i++) {
        const struct finding *finding = findings->pdata[i];
        scenes_want(scenes, &finding->mark);
        for (guint j = 0; j < MIN(finding->evidence->len, EVIDENCE_SHOWN); j++) {
            const struct evidence *evidence = finding->evidence->pdata[j];
            if (evidence->mark.process != finding->mark.process || evidence->mark.id != finding->mark.id) {
                scenes_want(scenes, &evidence->mark);
            }
        }
    }
}

static void want_scenes_of_hang(GHashTable *scenes, const struct hang *hang)
{
    for (guint i = 0; hang->verdict != HANG_NONE && i < MIN(hang->groups->len, GROUPS_WITH_SCENES); i++) {
        scenes_want(scenes, &((const struct group *)hang->groups->pdata[i])->first->call.mark);
    }
}

struct dossier *dossier_make(struct trace *trace, const struct policy *policy)
{
    struct dossier *dossier = g_new(struct dossier, 1);
    *dossier = (struct dossier){.trace = trace,
                                .hang = g_new(struct hang, 1),
                                .summaries = summaries_new(),
                                .slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                .scenes = scenes_new()};
    hang_init(dossier->hang);
    struct compiling compiling = {.dossier = dossier};
    dossier->report = check_trace_with(trace, policy,
                                       &(struct companion){gathering_new, gathering_observe, gathering_free,
                                                           end_process, end_job, &compiling});
    want_scenes(dossier->scenes, dossier->report->findings);
    want_scenes_of_hang(dossier->scenes, dossier->hang);
    scenes_read(dossier->scenes, trace);
    return dossier;
}

void dossier_free(struct dossier *dossier)
{
    g_hash_table_unref(dossier->scenes);
    g_hash_table_unref(dossier->slots);
    g_ptr_array_unref(dossier->summaries);
    hang_clear(dossier->hang);
    g_free(dossier->hang);
    report_free(dossier->report);
    g_free(dossier);
}

const struct finding *dossier_lead(const struct dossier *dossier)
{
    return dossier->report->findings->len ? dossier->report->findings->pdata[0] : NULL;
}

bool dossier_leads_with_hang(const struct dossier *dossier)
{
    return dossier_lead(dossier) && dossier_lead(dossier)->rule == hang_rule.name;
}
