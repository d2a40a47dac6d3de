/* Quotes for rules that must remember many calls, before they know which ones a report will need. */
#ifndef P2PTRACE_ANALYZE_CITATIONS_H
#define P2PTRACE_ANALYZE_CITATIONS_H

#include "analyze/model/quote.h"

/* Of one process. */
struct citations {
    GPtrArray *quotes;
    GHashTable *sites;
};

void citations_init(struct citations *citations);
void citations_clear(struct citations *citations);

/* Moves the quotes to an array that frees them with g_free, for them to outlast the process. */
void citations_hand_over(struct citations *citations, GPtrArray *quotes);

/*
 * Once a site has been quoted with several sets of arguments, its further successful calls share a quote that
 * leaves the arguments out.
 */
const struct quote *citations_add(struct citations *citations, const struct model *model,
                                  const struct call *call);

/* The same, always with the arguments. */
const struct quote *citations_add_whole(struct citations *citations, const struct model *model,
                                        const struct call *call);

#endif
