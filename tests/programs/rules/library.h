/* A library that is built under a vendor's name. */
#ifndef P2PTRACE_TESTS_RULES_LIBRARY_H
#define P2PTRACE_TESTS_RULES_LIBRARY_H

void library_probe(void);
int library_allocate_too_much(void);
void library_enable_peer(int peer);

#endif
