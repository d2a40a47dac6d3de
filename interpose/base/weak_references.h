/*
 * A program can test for a traced function through a weak reference. The loader binds that to our export even
 * when no library defines the function, and the program would then call it.
 */
#ifndef P2PTRACE_WEAK_REFERENCES_H
#define P2PTRACE_WEAK_REFERENCES_H

/* Makes such references null again, as they would be untraced, in every loaded file. Not under the lock. */
void weak_references_repair(void);

#endif
