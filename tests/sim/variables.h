/* Reads P2PSIM_ variables, for the libraries that must agree on the node. A bad value ends the process. */
#ifndef P2PSIM_VARIABLES_H
#define P2PSIM_VARIABLES_H

#include "export_table.h"

#define PCI_ID_FORMAT "0000:%02X:00.0"

static inline int gpu_pci_bus(int gpu)
{
    return 0x10 + 8 * gpu;
}

_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate_zeroed(size_t bytes);

int parse_number(const char *variable, const char *text, int least, int most);
/* A copy that lasts whatever the program does to its environment; NULL if unset or empty. */
char *read_text(const char *variable);
int read_number(const char *variable, int fallback, int least, int most);
int read_gpu_count(void);
void read_pairs(const char *variable, bool pairs[MAX_DEVICES][MAX_DEVICES]);

#endif
