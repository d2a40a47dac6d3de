#include "analyze/model/topology.h"

#include "interpose/machine/survey.h"

static const char *look_up(GHashTable *facts, const char *name)
{
    const char *value = g_hash_table_lookup(facts, name);
    return value ? value : SURVEY_UNKNOWN;
}

const char *topology_gpu(GHashTable *facts, int device, const char *fact)
{
    g_autofree char *name = g_strdup_printf(SURVEY_GPU_FACT, device, fact);
    return look_up(facts, name);
}

const char *topology_pair(GHashTable *facts, int from, int to, const char *fact)
{
    g_autofree char *name = g_strdup_printf(SURVEY_PAIR_FACT, from, to, fact);
    return look_up(facts, name);
}

bool topology_is_known(const char *value)
{
    return !g_str_equal(value, SURVEY_UNKNOWN);
}

bool topology_has_nvml(GHashTable *facts)
{
    return g_str_equal(look_up(facts, "nvml"), "ok");
}

static const char *route_between_host_bridges(GHashTable *facts, int from, int to)
{
    const char *first = topology_gpu(facts, from, "numa_node");
    const char *second = topology_gpu(facts, to, "numa_node");
    if (!topology_is_known(first) || !topology_is_known(second)) {
        return SURVEY_UNKNOWN;
    }
    return g_str_equal(first, second) ? "numa-node" : "across-sockets";
}

/* A path is a host bridge, a root port, two ports for each switch, and the GPU. */
static const char *route_by_paths(GHashTable *facts, int from, int to)
{
    g_auto(GStrv) first = g_strsplit(topology_gpu(facts, from, "pci_path"), "/", -1);
    g_auto(GStrv) second = g_strsplit(topology_gpu(facts, to, "pci_path"), "/", -1);
    guint longest = MAX(g_strv_length(first), g_strv_length(second));
    if (MIN(g_strv_length(first), g_strv_length(second)) < 2) {
        return SURVEY_UNKNOWN;
    }
    guint shared = 0;
    while (first[shared] && g_strcmp0(first[shared], second[shared]) == 0) {
        shared++;
    }
    if (shared == 0) {
        return route_between_host_bridges(facts, from, to);
    }
    if (shared == 1) {
        return "host-bridge";
    }
    return longest - shared <= 2 ? "switch" : "switches";
}

const char *topology_link(GHashTable *facts, int from, int to)
{
    if (g_str_equal(topology_pair(facts, from, to, "nvlink"), "yes")) {
        return "nvlink";
    }
    const char *route = topology_pair(facts, from, to, "pci_route");
    return topology_is_known(route) ? route : route_by_paths(facts, from, to);
}

char *topology_describe_gpu(GHashTable *facts, int device)
{
    static const struct {
        const char *fact;
        const char *words;
        bool is_detail; /* left out when unknown */
    } parts[] = {
        {"pci_path", ": PCI path ", false},
        {"numa_node", ", NUMA node ", false},
        {"link_generation", ", link generation ", false},
        {"max_link_generation", " of ", true},
        {"link_width", ", width ", false},
        {"max_link_width", " of ", true},
        {"bus_master", ", bus mastering ", false},
        {"iommu", ", IOMMU ", false},
        {"iommu_group", " in group ", true},
        {"acs", ", ACS ", false},
        {"acs_bridges", " at ", true},
        {"mig", ", MIG ", false},
        {"virtualization", ", virtualization ", true},
    };
    GString *text = g_string_new(NULL);
    g_string_printf(text, "GPU %d", device);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *value = topology_gpu(facts, device, parts[i].fact);
        if (topology_is_known(value) || !parts[i].is_detail) {
            g_string_append_printf(text, "%s%s", parts[i].words, value);
        }
    }
    return g_string_free(text, FALSE);
}

static const char *link_in_words(const char *link)
{
    static const char *const words[][2] = {
        {"nvlink", "NVLink"},
        {"board", "a switch on their shared board"},
        {"switch", "one PCIe switch"},
        {"switches", "several PCIe switches"},
        {"host-bridge", "a PCIe host bridge"},
        {"numa-node", "two PCIe host bridges of one NUMA node"},
        {"across-sockets", "the link between sockets or NUMA nodes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_str_equal(link, words[i][0])) {
            return words[i][1];
        }
    }
    return "an unknown link";
}

static char *describe_status(GHashTable *facts, int from, int to)
{
    if (!topology_has_nvml(facts)) {
        const char *failure = g_hash_table_lookup(facts, "nvml");
        return g_strdup_printf("unknown (%s)", failure ? failure : "it was not asked");
    }
    const char *reads = topology_pair(facts, from, to, "p2p_read");
    const char *writes = topology_pair(facts, from, to, "p2p_write");
    return g_str_equal(reads, writes) ? g_strdup(reads)
                                      : g_strdup_printf("%s for reads and %s for writes", reads, writes);
}

char *topology_describe_pair(GHashTable *facts, int from, int to)
{
    g_autofree char *status = describe_status(facts, from, to);
    return g_strdup_printf("the way from GPU %d to GPU %d is through %s; NVML's P2P status is %s", from, to,
                           link_in_words(topology_link(facts, from, to)), status);
}
