#include "analyze/rules/gpu_mpi/ipc_causes.h"

#include "analyze/base/table.h"

struct ipc_end ipc_end_of(const struct model *model, int device)
{
    const struct reader *reader = model->reader;
    const struct gpu *gpu = table_get(reader->gpus, device);
    return (struct ipc_end){
        .rank = model->process->rank,
        .boot_id = model->process->boot_id,
        .gpu = gpu ? gpu->uuid : NULL,
        .pid_namespace = reader_property(reader, "namespace.pid"),
        .ipc_namespace = reader_property(reader, "namespace.ipc"),
        .cgroup = reader_property(reader, "cgroup"),
        .visible_devices = reader_variable(reader, "CUDA_VISIBLE_DEVICES"),
    };
}

static void add_uuid(void *ordinal __attribute__((unused)), void *gpu, void *uuids)
{
    g_hash_table_add(uuids, (void *)((const struct gpu *)gpu)->uuid);
}

GHashTable *ipc_visible_gpus(const struct model *model)
{
    GHashTable *uuids = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach(model->reader->gpus, add_uuid, uuids);
    return uuids;
}

const char *ipc_explain_export(const struct inquiry *inquiry, struct finding *finding,
                               const struct call *call, const struct allocation *allocation)
{
    if (!g_str_has_suffix(call->site->name, "IpcGetMemHandle") || !allocation->made.site) {
        return NULL;
    }
    const char *cause = allocation->source == ALLOCATION_POOL ? "the memory is from a pool"
                        : allocation->source == ALLOCATION_MAPPED
                            ? "the memory is a mapped range of virtual memory"
                        : allocation->kind == MEMORY_MANAGED ? "the memory is managed"
                                                             : NULL;
    if (cause) {
        finding_cite(inquiry, finding, &allocation->made,
                     "this kind of IPC takes only cudaMalloc's memory, and this came from");
        finding_advise(finding,
                       "allocate the buffers that are sent with cudaMalloc, or use a release of the library "
                       "that can share this kind of memory");
    }
    return cause;
}

static bool differ(const char *left, const char *right)
{
    return left && right && left != right;
}

static const char *explain_hidden(struct finding *finding, const struct ipc_end *importer,
                                  const struct ipc_end *exporter)
{
    finding_quote(finding, NULL, "rank %d offers memory of %s, which rank %d cannot see", exporter->rank,
                  exporter->gpu, importer->rank);
    if (importer->visible_devices) {
        finding_quote(finding, NULL, "rank %d has CUDA_VISIBLE_DEVICES=%s", importer->rank,
                      importer->visible_devices);
    }
    if (differ(importer->cgroup, exporter->cgroup)) {
        finding_quote(finding, NULL, "their cgroups differ: %s and %s", importer->cgroup, exporter->cgroup);
    }
    finding_advise(
        finding, "let every rank see all the GPUs that the job has on its node (in Slurm, --gpu-bind=none), "
                 "and choose one with cudaSetDevice");
    return "the peer's GPU is hidden";
}

const char *ipc_explain_import(struct finding *finding, const struct ipc_end *importer, GHashTable *visible,
                               const struct ipc_end *exporter)
{
    if (exporter->rank == importer->rank || exporter->boot_id != importer->boot_id) {
        return NULL;
    }
    if (exporter->gpu && g_hash_table_size(visible) > 0 && !g_hash_table_contains(visible, exporter->gpu)) {
        return explain_hidden(finding, importer, exporter);
    }
    bool pid = differ(importer->pid_namespace, exporter->pid_namespace);
    bool ipc = differ(importer->ipc_namespace, exporter->ipc_namespace);
    if (!pid && !ipc) {
        return NULL;
    }
    finding_quote(finding, NULL, "ranks %d and %d are in different %s namespaces", importer->rank,
                  exporter->rank,
                  pid && ipc ? "PID and IPC"
                  : pid      ? "PID"
                             : "IPC");
    finding_advise(finding,
                   "run a node's ranks in one container, or let the containers share these namespaces "
                   "(in Docker, --pid=host --ipc=host)");
    return "the ranks' namespaces differ";
}
