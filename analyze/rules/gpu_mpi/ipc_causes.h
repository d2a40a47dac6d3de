/* What keeps two processes of a node from sharing GPU memory. */
#ifndef P2PTRACE_ANALYZE_IPC_CAUSES_H
#define P2PTRACE_ANALYZE_IPC_CAUSES_H

#include "analyze/rules/rule.h"

/* A process at one end of CUDA IPC. Strings are interned, and null if unknown. */
struct ipc_end {
    int rank;
    const char *boot_id;
    const char *gpu; /* the UUID of the one whose memory it offered */
    const char *pid_namespace;
    const char *ipc_namespace;
    const char *cgroup;
    const char *visible_devices;
};

struct ipc_end ipc_end_of(const struct model *model, int device);

/* A new set of the UUIDs that the process can see. */
GHashTable *ipc_visible_gpus(const struct model *model);

/* Each returns the cause in a few words, or null if it finds none. With one, it adds evidence and advice. */
const char *ipc_explain_export(const struct inquiry *inquiry, struct finding *finding,
                               const struct call *call, const struct allocation *allocation);
const char *ipc_explain_import(struct finding *finding, const struct ipc_end *importer, GHashTable *visible,
                               const struct ipc_end *exporter);

#endif
