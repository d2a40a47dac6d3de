/* Parses payloads' JSON. A tree that is done with serves again for a text of its shape, on the same thread.
 */
#ifndef P2PTRACE_ANALYZE_TREES_H
#define P2PTRACE_ANALYZE_TREES_H

#include <jansson.h>

enum {
    TREES_MOST_SPARE = 256 /* of one kind */
};

struct tree;

/* Texts of one kind, which is any address, tend to be alike. */
struct tree *tree_of(const char *text, const void *kind);

/* On the thread that made it. The tree may be null. */
void tree_release(struct tree *tree);

/* An object, or JSON's null if the text is not one. */
json_t *tree_root(const struct tree *tree);

/* As json_object_get, but quicker for a key that is a string literal. */
json_t *tree_member(struct tree *tree, const char *key);

#endif
