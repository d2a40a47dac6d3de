/*
 * Reads how a node's GPUs are connected, as the named facts of docs/machine.md. The library and the command
 * share it, so it allocates nothing and leaves no descriptor open.
 */
#ifndef P2PTRACE_SURVEY_H
#define P2PTRACE_SURVEY_H

#define SURVEY_GPU_FACT "gpu.%d.%s"
#define SURVEY_PAIR_FACT "peer.%d.%d.%s"
#define SURVEY_UNKNOWN "unknown"
#define SURVEY_NVML_LIBRARY "libnvidia-ml.so.1"

enum {
    SURVEY_MOST_GPUS = 32,
    SURVEY_PCI_ID_BYTES = 32,
};

struct survey {
    void (*put)(const char *name, const char *value);
    int count;
    char pci_ids[SURVEY_MOST_GPUS][SURVEY_PCI_ID_BYTES]; /* by CUDA's ordinal; empty if unknown */
};

void survey_sysfs(const struct survey *survey);

/* Starts NVML and shuts it down again. The library is null if it could not be opened. */
void survey_nvml(const struct survey *survey, void *library, void *(*find)(void *library, const char *name));

/* For those two, and for whatever else is said of a GPU or a pair. A null value is unknown. */
void survey_put_gpu(const struct survey *survey, int device, const char *fact, const char *value);
void survey_put_pair(const struct survey *survey, int from, int to, const char *fact, const char *value);

#endif
