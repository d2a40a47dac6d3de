/* Whether two members' collectives differ because one's are the other's, moved along. */
#ifndef P2PTRACE_ANALYZE_SERIES_SHIFT_H
#define P2PTRACE_ANALYZE_SERIES_SHIFT_H

#include "analyze/rules/messages/series.h"

/* Whether the calls around the first mismatch show that `member` left out the one that `other` made there. */
bool series_shows_skip(const struct series *series, const struct member *member, const struct member *other);

/* Whether they show that the two made that call and the next in opposite orders. */
bool series_shows_swap(const struct series *series, const struct member *member, const struct member *other);

#endif
