/* Which driver and GPUs this node has, and how they are connected. */
#ifndef P2PTRACE_DOCTOR_INVENTORY_H
#define P2PTRACE_DOCTOR_INVENTORY_H

#include "analyze/doctor/isolation.h"

#include <glib.h>

struct inventory {
    int count;
    GHashTable *facts; /* as model/topology.h reads them, with each GPU's `name` and `pci` */
    char *obstacle;    /* a sentence, if there is no GPU to test */
    struct isolation isolation;
};

struct inventory inventory_take(double seconds);
void inventory_clear(struct inventory *inventory);

#endif
