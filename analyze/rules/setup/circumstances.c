#include "analyze/rules/setup/circumstances.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"

#include <string.h>

bool failure_ended_process(const struct model *model, const struct failure *failure)
{
    return (triage_exited_badly(model) || model->failures.aborted) && !failure->next_work_ns;
}

struct finding *find_first_of_many(const struct inquiry *inquiry, struct failure *failure,
                                   enum severity severity, struct finding **first)
{
    if (*first && severity <= (*first)->severity) {
        failure->finding = *first;
        (*first)->entry.count += failure->count;
        return NULL;
    }
    struct finding *unworded = inquiry_find(inquiry, failure, severity, NULL);
    *first = failure->finding;
    (*first)->explains_end |= failure_ended_process(inquiry->model, failure);
    return unworded;
}

const struct module *loaded_library(const struct model *model, const char *const *globs)
{
    const struct module *first = NULL;
    GHashTableIter modules;
    g_hash_table_iter_init(&modules, model->reader->modules);
    for (void *value; g_hash_table_iter_next(&modules, NULL, &value);) {
        const struct module *module = value;
        if ((!first || module->id < first->id) && text_matches_any(path_tail(module->path), globs)) {
            first = module;
        }
    }
    return first;
}

char *describe_driver_version(const struct model *model)
{
    const char *text = reader_property(model->reader, "cuda.driver_version");
    int version = text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
    return version > 0 ? g_strdup_printf("%d.%d", version / 1000, version % 1000 / 10) : NULL;
}

static bool lists_every_gpu(const struct model *model, const char *value)
{
    g_autoptr(GString) every = g_string_new(NULL);
    for (guint device = 0; device < g_hash_table_size(model->reader->gpus); device++) {
        g_string_append_printf(every, "%s%u", device ? "," : "", device);
    }
    return strcmp(value, every->str) == 0;
}

const char *late_visible_devices(const struct model *model)
{
    const char *later = reader_property(model->reader, "cuda.visible_devices_later");
    bool was_unset =
        g_strcmp0(reader_property(model->reader, "cuda.visible_devices_at_start"), "(unset)") == 0;
    return later && was_unset && lists_every_gpu(model, later) ? NULL : later;
}

const struct gpu *identified_gpu(const struct model *model, int device)
{
    const struct gpu *gpu = table_get(model->reader->gpus, device);
    return gpu && g_str_has_prefix(gpu->uuid, "GPU-") ? gpu : NULL;
}

void cite_with_maker(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                     const char *text)
{
    if (model_origin(inquiry->model, call) == ORIGIN_LIBRARY) {
        finding_cite(inquiry, finding, call, "%s, by %s", text, path_tail(call->site->module));
    } else {
        finding_cite(inquiry, finding, call, "%s", text);
    }
}
