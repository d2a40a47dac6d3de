/* What NVIDIA's management library says of each GPU and each pair. */
#include "include/array.h"
#include "interpose/machine/survey.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The vendor's values. */
enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_SUPPORTED = 3,
    P2P_READ = 0,
    P2P_WRITE = 1,
    P2P_NVLINK = 2,
    P2P_STATUS_OK = 0,
    P2P_STATUS_UNKNOWN = 6,
};

static const char *const statuses[] = {"ok",
                                       "chipset-not-supported",
                                       "gpu-not-supported",
                                       "topology-not-supported",
                                       "disabled-by-registry-key",
                                       "not-supported"};
static const char *const routes[] = {[0] = "board",        [10] = "switch",    [20] = "switches",
                                     [30] = "host-bridge", [40] = "numa-node", [50] = "across-sockets"};
static const char *const virtualizations[] = {"none", "passthrough", "vgpu"};

struct nvml {
    int (*start)(void);
    int (*stop)(void);
    const char *(*describe_error)(int result);
    int (*get_gpu)(const char *pci_id, void **gpu);
    int (*get_route)(void *first, void *second, unsigned *level);
    int (*get_status)(void *from, void *to, int capability, unsigned *status);
    int (*get_mig_mode)(void *gpu, unsigned *current, unsigned *pending);
    int (*get_virtualization)(void *gpu, unsigned *mode);
};

#define NAME_IN(names, index) ((index) < ARRAY_LENGTH(names) ? (names)[index] : NULL)

static bool bind(struct nvml *nvml, void *library, void *(*find)(void *library, const char *name))
{
#define BIND(member, name) ((nvml->member = (__typeof__(nvml->member))find(library, name)) != NULL)
    return BIND(start, "nvmlInit_v2") && BIND(stop, "nvmlShutdown") &&
           BIND(describe_error, "nvmlErrorString") && BIND(get_gpu, "nvmlDeviceGetHandleByPciBusId_v2") &&
           BIND(get_route, "nvmlDeviceGetTopologyCommonAncestor") &&
           BIND(get_status, "nvmlDeviceGetP2PStatus") && BIND(get_mig_mode, "nvmlDeviceGetMigMode") &&
           BIND(get_virtualization, "nvmlDeviceGetVirtualizationMode");
#undef BIND
}

static const char *mig_mode(const struct nvml *nvml, void *gpu)
{
    unsigned current = 0;
    unsigned pending = 0;
    int result = nvml->get_mig_mode(gpu, &current, &pending);
    if (result != NVML_SUCCESS) {
        return result == NVML_ERROR_NOT_SUPPORTED ? "off" : NULL;
    }
    return current != 0 ? "on" : "off";
}

static void put_gpu(const struct survey *survey, const struct nvml *nvml, int device, void *gpu)
{
    unsigned mode = 0;
    bool has_mode = nvml->get_virtualization(gpu, &mode) == NVML_SUCCESS;
    survey_put_gpu(survey, device, "virtualization", has_mode ? NAME_IN(virtualizations, mode) : NULL);
    survey_put_gpu(survey, device, "mig", mig_mode(nvml, gpu));
}

static unsigned status_of(const struct nvml *nvml, void *from, void *to, int capability)
{
    unsigned status = 0;
    return nvml->get_status(from, to, capability, &status) == NVML_SUCCESS ? status : P2P_STATUS_UNKNOWN;
}

static void put_pair(const struct survey *survey, const struct nvml *nvml, void *const *gpus, int from,
                     int to)
{
    unsigned level = 0;
    bool has_level = nvml->get_route(gpus[from], gpus[to], &level) == NVML_SUCCESS;
    unsigned reads = status_of(nvml, gpus[from], gpus[to], P2P_READ);
    unsigned writes = status_of(nvml, gpus[from], gpus[to], P2P_WRITE);
    unsigned nvlink = status_of(nvml, gpus[from], gpus[to], P2P_NVLINK);
    const char *has_nvlink = nvlink == P2P_STATUS_OK ? "yes" : "no";
    survey_put_pair(survey, from, to, "pci_route", has_level ? NAME_IN(routes, level) : NULL);
    survey_put_pair(survey, from, to, "nvlink", nvlink < P2P_STATUS_UNKNOWN ? has_nvlink : NULL);
    survey_put_pair(survey, from, to, "p2p_read", NAME_IN(statuses, reads));
    survey_put_pair(survey, from, to, "p2p_write", NAME_IN(statuses, writes));
}

static void put_all(const struct survey *survey, const struct nvml *nvml)
{
    void *gpus[SURVEY_MOST_GPUS] = {0};
    for (int device = 0; device < survey->count; device++) {
        if (nvml->get_gpu(survey->pci_ids[device], &gpus[device]) == NVML_SUCCESS) {
            put_gpu(survey, nvml, device, gpus[device]);
        } else {
            gpus[device] = NULL;
        }
    }
    for (int from = 0; from < survey->count; from++) {
        for (int to = 0; to < survey->count; to++) {
            if (from != to && gpus[from] != NULL && gpus[to] != NULL) {
                put_pair(survey, nvml, gpus, from, to);
            }
        }
    }
}

/* The toolkit's stub prints a warning on standard output when it is started, and gives it for any result. */
static bool is_stub(const struct nvml *nvml)
{
    const char *text = nvml->describe_error(NVML_SUCCESS);
    return text != NULL && strstr(text, "stub") != NULL;
}

void survey_nvml(const struct survey *survey, void *library, void *(*find)(void *library, const char *name))
{
    struct nvml nvml;
    if (library == NULL || !bind(&nvml, library, find)) {
        survey->put("nvml", library == NULL ? SURVEY_NVML_LIBRARY " could not be loaded"
                                            : SURVEY_NVML_LIBRARY " is too old");
        return;
    }
    if (is_stub(&nvml)) {
        survey->put("nvml", SURVEY_NVML_LIBRARY " is the toolkit's stub");
        return;
    }
    int result = nvml.start();
    if (result != NVML_SUCCESS) {
        const char *reason = nvml.describe_error(result);
        survey->put("nvml", reason != NULL ? reason : SURVEY_UNKNOWN);
        return;
    }
    put_all(survey, &nvml);
    survey->put("nvml", "ok");
    /* NVML counts its users, so this leaves the program's own use of it alone. */
    nvml.stop();
}
