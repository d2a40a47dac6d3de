/* Sets of rules, as users name them. A set holds the rules' own name strings. */
#ifndef P2PTRACE_ANALYZE_RULE_SET_H
#define P2PTRACE_ANALYZE_RULE_SET_H

#include <glib.h>
#include <stdbool.h>

GHashTable *rule_set_new(void);

/* Adds a list of names or globs, with commas between. It is an error if one of them matches no rule. */
bool rule_set_add(GHashTable *set, const char *list, GError **error);

#endif
