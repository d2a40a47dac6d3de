/* All that the page says of one trace, as data: check, hang and summary from one pass over the calls. */
#ifndef P2PTRACE_ANALYZE_DOSSIER_H
#define P2PTRACE_ANALYZE_DOSSIER_H

#include "analyze/rules/report.h"
#include "analyze/trace/reader.h"

enum {
    FINDINGS_WITH_SCENES = 50,
    GROUPS_WITH_SCENES = 16,
    EVIDENCE_SHOWN = 30, /* of one finding */
};

/* Where a GPU is plugged in. */
struct slot {
    const char *path; /* null if it is unknown */
    const char *facts;
    bool from_nvml;
};

struct dossier {
    struct trace *trace;
    struct report *report;
    struct hang *hang;
    GPtrArray *summaries;
    GHashTable *slots;
    GHashTable *scenes; /* as in scenes.h, for the first findings, their evidence and the first groups */
};

/* The trace and the policy must outlast it. */
struct dossier *dossier_make(struct trace *trace, const struct policy *policy);
void dossier_free(struct dossier *dossier);

typedef struct dossier dossier_handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dossier_handle, dossier_free);

/* Never null for a GPU of a summary's node. */
const struct slot *dossier_slot(const struct dossier *dossier, const char *host, const struct gpu *gpu);

/* The gravest, or null. */
const struct finding *dossier_lead(const struct dossier *dossier);

/* Whether that is the hang's verdict, which the section on the hang then tells better. */
bool dossier_leads_with_hang(const struct dossier *dossier);

#endif
