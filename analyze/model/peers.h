/* What the program asked about peer access, and what it enabled. */
#ifndef P2PTRACE_ANALYZE_PEERS_H
#define P2PTRACE_ANALYZE_PEERS_H

#include "analyze/model/devices.h"

/* Whether `device` may reach the memory of `peer`. */
struct peer_link {
    int device;
    int peer;
    struct call query; /* the latest; none if the program never asked */
    bool possible;     /* its answer */
    bool attempted;    /* an enable followed that query */
    bool enabled;
    struct call attribute_query; /* the latest cudaDeviceGetP2PAttribute, or the driver's form */
};

/* The circumstances of an enable. Either device may be NO_DEVICE. */
struct peer_enable {
    int current; /* when the driver was asked */
    int peer;
    struct device_selection selection;
    struct peer_link link;     /* from the current device to the peer */
    struct peer_link intended; /* the link that the program seems to have meant; often the same */
    struct peer_link reverse;
    int peers_enabled; /* from the current device, before this call */
};

struct peers {
    GHashTable *links;          /* pair -> struct peer_link */
    GHashTable *latest_by_peer; /* peer -> the link last asked about */
};

void peers_init(struct peers *peers);
void peers_clear(struct peers *peers);
void peers_feed(struct peers *peers, const struct devices *devices, const struct call *call);

bool call_enables_peer(const struct call *call);
bool call_queries_peer(const struct call *call);

/* As it stands; all blank if nothing was asked or enabled. */
struct peer_link peers_link(const struct peers *peers, int device, int peer);

/* The devices, the call and the answer of a query that succeeded. */
struct peer_link peers_read_query(const struct call *call);

/* Describes an enable that has not been fed yet. */
struct peer_enable peers_describe_enable(const struct peers *peers, const struct devices *devices,
                                         const struct call *call);

/* Corrects that by the driver call inside it, since the runtime may change the context on the way. */
void peers_refine_enable(const struct peers *peers, const struct devices *devices, const struct call *inner,
                         struct peer_enable *enable);

#endif
