/* Sets of ranks, held as ranges so that their size does not depend on the size of the job. */
#ifndef P2PTRACE_ANALYZE_RANKS_H
#define P2PTRACE_ANALYZE_RANKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct rank_range {
    int first;
    int last;
};

/* Zeroed memory is the empty set. */
struct ranks {
    GArray *ranges; /* of struct rank_range: ascending, with a gap between any two */
};

void ranks_add(struct ranks *ranks, int rank);
void ranks_add_all(struct ranks *ranks, const struct ranks *others);
void ranks_clear(struct ranks *ranks);

int64_t ranks_count(const struct ranks *ranks);
guint ranks_range_count(const struct ranks *ranks);
struct rank_range ranks_range(const struct ranks *ranks, guint index);
bool ranks_contain(const struct ranks *ranks, int rank);

/* The ranks from 0 to size - 1 that the set lacks. */
struct ranks ranks_missing(const struct ranks *ranks, int size);

/* Adds a list such as "0,4-7". */
bool ranks_parse(struct ranks *ranks, const char *list);

/* "rank 3" or "ranks 0-2,5", cut short when there are many ranges. */
char *ranks_describe(const struct ranks *ranks);

#endif
