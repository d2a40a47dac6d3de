#include "analyze/trace/trees.h"

#include "include/hash.h"

#include <glib.h>
#include <stdbool.h>

enum {
    MOST_TREES = 8192, /* of some 3 KB each */
    LONGEST_SHARED_TEXT = 2048,
    SEEN_SLOTS = 1 << 18,
    MOST_SEEN = SEEN_SLOTS / 16,
};

static guint hash_text(const void *text)
{
    return (guint)hash_bytes(HASH_SEED, text, strlen(text));
}

static void release_tree(void *tree)
{
    json_decref(tree);
}

/* Rarely wrong, and then at no cost but time. To keep texts that come only once would double their cost. */
static bool was_seen_lately(const char *text)
{
    static bool seen[SEEN_SLOTS];
    static guint count;
    bool *slot = &seen[hash_text(text) % SEEN_SLOTS];
    if (*slot) {
        return true;
    }
    if (++count % MOST_SEEN == 0) {
        memset(seen, 0, sizeof seen);
    }
    *slot = true;
    return false;
}

static json_t *parse(const char *text)
{
    json_t *tree = json_loads(text, 0, NULL);
    if (!tree) {
        /* One stray byte in a kernel's name should not cost the other arguments. */
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        tree = json_loads(valid, 0, NULL);
    }
    if (json_is_object(tree)) {
        return tree;
    }
    json_decref(tree);
    return json_null();
}

json_t *tree_of(const char *text)
{
    static GHashTable *trees;
    if (!trees) {
        trees = g_hash_table_new_full(hash_text, g_str_equal, g_free, release_tree);
    }
    json_t *tree = g_hash_table_lookup(trees, text);
    if (tree) {
        return json_incref(tree);
    }
    tree = parse(text);
    if (strlen(text) <= LONGEST_SHARED_TEXT && was_seen_lately(text)) {
        if (g_hash_table_size(trees) == MOST_TREES) {
            g_hash_table_remove_all(trees);
        }
        g_hash_table_insert(trees, g_strdup(text), json_incref(tree));
    }
    return tree;
}
