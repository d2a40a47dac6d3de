/* Ending all that a command has started on this node, whatever process groups it made. */
#ifndef P2PTRACE_ANALYZE_DESCENDANTS_H
#define P2PTRACE_ANALYZE_DESCENDANTS_H

/* Before the command starts: its orphans then become our children, and stay in sight. */
void descendants_adopt(void);

/* Asks our children to end, which lets a launcher end its ranks on other nodes. Then kills what is left. */
void descendants_end(void);

#endif
