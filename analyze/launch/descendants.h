/* Ending all that a command has started on this node, whatever process groups it made. */
#ifndef P2PTRACE_ANALYZE_DESCENDANTS_H
#define P2PTRACE_ANALYZE_DESCENDANTS_H

#include <glib.h>

/*
 * Before the command starts: its orphans then become our children, and stay in sight. Returns a new set of
 * the children that we have already, such as the reader of `2> >(tee log)`, which are not the command's.
 */
GHashTable *descendants_adopt(void);

/* Asks our children to end, which lets a launcher end its ranks on other nodes. Then kills what is left. */
void descendants_end(GHashTable *spared);

#endif
