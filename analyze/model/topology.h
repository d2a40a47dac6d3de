/*
 * How a node's GPUs are connected. `facts` maps the names in docs/machine.md to their values, as a reader's
 * `properties` does; GPUs go by that process's ordinals. Every string here is "unknown" rather than null.
 */
#ifndef P2PTRACE_ANALYZE_TOPOLOGY_H
#define P2PTRACE_ANALYZE_TOPOLOGY_H

#include <glib.h>
#include <stdbool.h>

/* One fact, such as "numa_node" of a GPU, or "p2p_read" of a pair. */
const char *topology_gpu(GHashTable *facts, int device, const char *fact);
const char *topology_pair(GHashTable *facts, int from, int to, const char *fact);

bool topology_is_known(const char *value);

/* Whether NVML has answered. In a healthy job only the first process of each node asks it. */
bool topology_has_nvml(GHashTable *facts);

/*
 * "nvlink", or else the route over PCI: "board", "switch", "switches", "host-bridge", "numa-node" or
 * "across-sockets". Without NVML an NVLink goes unseen, and the route is worked out from the PCI paths.
 */
const char *topology_link(GHashTable *facts, int from, int to);

/* These two give a sentence to free, with every fact that bears on peer access. */
char *topology_describe_gpu(GHashTable *facts, int device);
char *topology_describe_pair(GHashTable *facts, int from, int to);

/* Why the pair has no peer access, as far as the driver itself says. The sentence names no GPU. */
const char *topology_refusal_reason(GHashTable *facts, int from, int to);

/* What to try, as text to free: when the query says no, and when it says yes but peer access then fails. */
char *topology_refusal_advice(GHashTable *facts, int from, int to);
char *topology_failure_advice(GHashTable *facts, int from, int to);

#endif
