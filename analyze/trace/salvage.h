/* Copies what can be read of a damaged or altered database into one whose schema is ours. */
#ifndef P2PTRACE_ANALYZE_SALVAGE_H
#define P2PTRACE_ANALYZE_SALVAGE_H

#include "analyze/trace/database.h"

struct salvage {
    sqlite3 *source;
    sqlite3 *target;    /* has the schema and no rows */
    int64_t bytes_left; /* to copy; pages that refer to each other could otherwise yield rows without end */
    bool is_damaged;    /* also set on the way, and then counted in each process's damaged_records */
};

bool salvage_copy(struct salvage *salvage, GError **error);

#endif
