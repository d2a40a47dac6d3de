/* What the peer rules say of the link between two devices. */
#ifndef P2PTRACE_ANALYZE_PEER_LINK_H
#define P2PTRACE_ANALYZE_PEER_LINK_H

#include "analyze/rules/rule.h"

/* inquiry_flag with a note, for so many calls about one direction. */
struct finding *peer_link_note(const struct inquiry *inquiry, const struct quote *call, int device, int peer,
                               int64_t calls);

/* Adds the way between them, NVML's word on it, and each one's place on the PCI bus. */
void peer_link_cite_topology(const struct inquiry *inquiry, struct finding *finding, int device, int peer);

/* A failed enable between them, in either direction. Null if there is none. */
const struct failure *peer_link_failed_enable(const struct model *model, int device, int peer);

#endif
