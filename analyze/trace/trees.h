/* Parses payloads' JSON. Texts recur among payloads and among ranks, and then share a tree. One thread only.
 */
#ifndef P2PTRACE_ANALYZE_TREES_H
#define P2PTRACE_ANALYZE_TREES_H

#include <jansson.h>

/* A new reference to an object that must not be changed, or JSON's null if the text is not one. */
json_t *tree_of(const char *text);

#endif
