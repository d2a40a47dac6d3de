/* Decides when the node's topology goes on record. */
#ifndef P2PTRACE_RECORDER_TOPOLOGY_H
#define P2PTRACE_RECORDER_TOPOLOGY_H

#include "interpose/recorder/call.h"

/* When CUDA has started: each GPU in the order of their ordinals, then the cheap facts of all. */
void topology_add_gpu(const char *pci_id);
void topology_record(void);

/* After a peer call or a copy, which may call for the dear facts. Not under the lock. */
void topology_follow(const struct call *call, enum outcome outcome);

#endif
