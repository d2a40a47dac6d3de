/* Parses payloads' JSON. A tree that is done with serves again for a text of its shape, on the same thread.
 */
#ifndef P2PTRACE_ANALYZE_TREES_H
#define P2PTRACE_ANALYZE_TREES_H

#include <jansson.h>

enum {
    TREES_MOST_SPARE = 256 /* of one kind */
};

/* An object, or JSON's null if the text is not one. Texts of one kind, which is any address, tend to be
 * alike. */
json_t *tree_of(const char *text, const void *kind);

/* Drops the reference, if the tree is not null. */
void tree_release(json_t *tree, const void *kind);

#endif
