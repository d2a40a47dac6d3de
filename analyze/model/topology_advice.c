/* Only the driver's own word is given as a reason. A setting that may matter is advice, never a cause. */
#include "analyze/model/topology.h"

#define MOVE_THE_CARDS "Put both cards under one PCIe switch or in other slots, or join them by NVLink."
#define COPY_INSTEAD "cudaMemcpyPeer works all the same, through host memory."

struct refusal {
    const char *status;
    const char *reason;
    const char *advice;
};

static const struct refusal by_mig = {NULL,
                                      "MIG is on, and CUDA gives a MIG instance no access to another GPU",
                                      "Turn MIG off if the job needs peer access."};
static const struct refusal by_status[] = {
    {"chipset-not-supported", "NVML's reason is that the chipset is not supported", MOVE_THE_CARDS},
    {"topology-not-supported", "NVML's reason is that the PCIe topology is not supported", MOVE_THE_CARDS},
    {"gpu-not-supported", "NVML's reason is that the GPU model does not support it",
     "Peer access needs other GPUs."},
    {"disabled-by-registry-key", "NVML's reason is that a driver setting has turned it off",
     "Look for the key under RegistryDwords in /proc/driver/nvidia/params."},
    {"not-supported", "NVML says that it is not supported, and gives no reason", NULL},
    {"ok", "NVML says that it is supported, so the reason is unknown", NULL},
};
static const struct refusal unexplained = {NULL, "the reason is unknown", NULL};

static bool either_has(GHashTable *facts, int from, int to, const char *fact, const char *value)
{
    return g_str_equal(topology_gpu(facts, from, fact), value) ||
           g_str_equal(topology_gpu(facts, to, fact), value);
}

static const struct refusal *refusal_of(GHashTable *facts, int from, int to)
{
    if (either_has(facts, from, to, "mig", "on")) {
        return &by_mig;
    }
    const char *reads = topology_pair(facts, from, to, "p2p_read");
    const char *status = g_str_equal(reads, "ok") ? topology_pair(facts, from, to, "p2p_write") : reads;
    for (size_t i = 0; i < G_N_ELEMENTS(by_status); i++) {
        if (g_str_equal(status, by_status[i].status)) {
            return &by_status[i];
        }
    }
    return &unexplained;
}

const char *topology_refusal_reason(GHashTable *facts, int from, int to)
{
    return refusal_of(facts, from, to)->reason;
}

/* Advice follows "try:", so it begins in lower case, unless with a name such as ACS. */
static char *finish_advice(GString *advice, const char *last_sentence)
{
    g_string_append(advice, last_sentence);
    if (!g_ascii_isupper(advice->str[1])) {
        advice->str[0] = g_ascii_tolower(advice->str[0]);
    }
    return g_string_free(advice, FALSE);
}

static void add_suspects(GString *advice, GHashTable *facts, int from, int to)
{
    static const struct {
        const char *fact;
        const char *value;
        const char *advice;
    } suspects[] = {
        {"bus_master", "off", "Bus mastering is off, which a working GPU needs: see the kernel's log. "},
        {"iommu", "translated", "The IOMMU translates addresses: try booting with iommu=pt or with it off. "},
        {"acs", "on", "ACS sends peer traffic up to the host bridge: try turning it off on those bridges. "},
        {"virtualization", "passthrough", "This is a virtual machine: ask about the host's IOMMU and ACS. "},
        {"virtualization", "vgpu", "This is a virtual GPU: ask whether its profile allows peer access. "},
        {"acs", "unknown", "Run 'p2ptrace doctor' as root to see the state of ACS. "},
    };
    if (g_str_equal(topology_link(facts, from, to), "nvlink")) {
        g_string_append(advice, "See 'nvidia-smi nvlink --status', and the fabric manager if there is one. ");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(suspects); i++) {
        if (either_has(facts, from, to, suspects[i].fact, suspects[i].value)) {
            g_string_append(advice, suspects[i].advice);
        }
    }
}

char *topology_refusal_advice(GHashTable *facts, int from, int to)
{
    const struct refusal *refusal = refusal_of(facts, from, to);
    GString *advice = g_string_new(NULL);
    if (refusal->advice) {
        g_string_printf(advice, "%s ", refusal->advice);
    } else {
        add_suspects(advice, facts, from, to);
        g_string_append(advice, "Compare with 'nvidia-smi topo -p2p r', and try the cards in other slots. ");
    }
    return finish_advice(advice, COPY_INSTEAD);
}

char *topology_failure_advice(GHashTable *facts, int from, int to)
{
    GString *advice = g_string_new(NULL);
    add_suspects(advice, facts, from, to);
    return finish_advice(advice,
                         "Look in the kernel's log for Xid, DMAR and IO_PAGE_FAULT lines. Until it is "
                         "cured, leave peer access off, and set NCCL_P2P_DISABLE=1.");
}
