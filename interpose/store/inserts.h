/* Puts rows into a database, as those of process 1. */
#ifndef P2PTRACE_STORE_INSERTS_H
#define P2PTRACE_STORE_INSERTS_H

#include "interpose/store/sql.h"

/* The output's rows go to its database from the one to the other. */
void inserts_begin(struct output *output);
void inserts_end(struct output *output);

#endif
