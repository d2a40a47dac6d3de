/* Changes to single values of a database, and to those inside its JSON. */
#ifndef P2PTRACE_FUZZ_VALUES_H
#define P2PTRACE_FUZZ_VALUES_H

#include <glib.h>
#include <sqlite3.h>

/*
 * Adds the SQL function mutated(OLD, OTHER, SEED), where OTHER is the same column of another row. Unless SEED
 * is 0, like values get the same change, so that ranks agree on an odd one.
 */
void values_add_function(sqlite3 *db, GRand *random);

#endif
