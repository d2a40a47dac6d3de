/* The half of mpi-context-mismatch that watches for MPI calls which leave another context current. */
#ifndef P2PTRACE_ANALYZE_CONTEXT_SWITCHES_H
#define P2PTRACE_ANALYZE_CONTEXT_SWITCHES_H

#include "analyze/rules/rule.h"

/*
 * The table, by thread, holds the switches whose effect is not known yet. It frees them with g_free.
 * The set gets the cause of each call that made a context which MPI then took a thread away from.
 */
void context_switches_observe(GHashTable *switches, GHashTable *abandoned, const struct inquiry *inquiry,
                              const struct call *call);

#endif
