/* The kinds of need that resolve_mpi chooses among, and what they have in common. */
#ifndef P2PTRACE_ANALYZE_RESOLVE_MPI_H
#define P2PTRACE_ANALYZE_RESOLVE_MPI_H

#include "analyze/hang/resolve.h"

struct answer resolve_send(const struct resolver *resolver, struct party *party, const struct need *need);
struct answer resolve_receive(const struct resolver *resolver, struct party *party, const struct need *need);
struct answer resolve_collective(const struct resolver *resolver, const struct need *need);
struct answer resolve_meeting(const struct resolver *resolver, const char *name, const struct need *need);

/* An origin needs each target to have posted. A target needs each origin to have started, and completed. */
struct answer resolve_epoch(const struct resolver *resolver, struct party *party, const struct need *need);
struct answer resolve_lock(const struct resolver *resolver, struct party *party, const struct need *need);

/* The node for a rank making the call that it is not known to have made on a communicator. */
struct node *resolver_host(const struct resolver *resolver, const struct party *party, int rank,
                           uint64_t comm);

/* One rank with no trace stands for all such, since a damaged list can name millions. */
GArray *resolver_list_ranks(const struct resolver *resolver, const char *list);

bool party_drives_mpi(const struct party *party);

/* Most MPIs move a started operation on only while its rank is inside some MPI call. */
bool party_neglects(const struct party *party, struct channel channel, int64_t number);

struct answer resolver_join(const struct resolver *resolver, enum lack lack, const GPtrArray *nodes);

#endif
