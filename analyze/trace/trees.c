#include "analyze/trace/trees.h"

#include "analyze/base/table.h"

#include <stdbool.h>
#include <string.h>

enum {
    MEMO_BITS = 5,
    MEMO_PROBES = 4,
};

struct tree {
    json_t *root;
    GPtrArray *spares; /* of its kind */
    /* Refilling keeps the members, so these last as long as the root. */
    struct memo {
        const char *key; /* a literal */
        void *member;    /* null if there is none */
    } memos[(1 << MEMO_BITS) + MEMO_PROBES];
};

/*
 * Refilling takes a tenth of the time of parsing, and jansson has no call for it. It knows only the plainest
 * spelling of integers, strings and null, and leaves all else to jansson. Each of these functions moves *at
 * past what it has read.
 */

static bool skip(const char **at, char expected)
{
    bool is_there = **at == expected;
    *at += is_there;
    return is_there;
}

/* The string's first byte, or null. */
static const char *read_string(const char **at, size_t *length)
{
    const char *first = *at + 1;
    if (**at != '"') {
        return NULL;
    }
    const char *end = first;
    while ((unsigned char)(*end - ' ') <= '~' - ' ' && *end != '"' && *end != '\\') {
        end++;
    }
    *length = (size_t)(end - first);
    *at = end;
    return skip(at, '"') ? first : NULL;
}

static json_t *refill_string(json_t *old, const char **at)
{
    size_t length = 0;
    const char *text = read_string(at, &length);
    if (!text || !json_is_string(old)) {
        return text ? json_stringn_nocheck(text, length) : NULL;
    }
    bool is_same = json_string_length(old) == length && memcmp(json_string_value(old), text, length) == 0;
    return is_same || json_string_setn_nocheck(old, text, length) == 0 ? old : NULL;
}

static json_t *refill_integer(json_t *old, const char **at)
{
    enum {
        MOST_DIGITS = 18
    };
    int sign = skip(at, '-') ? -1 : 1;
    const char *first = *at;
    json_int_t number = 0;
    for (; **at >= '0' && **at <= '9' && *at - first < MOST_DIGITS; ++*at) {
        number = 10 * number + (**at - '0');
    }
    if (*at == first || (*first == '0' && *at - first > 1)) {
        return NULL;
    }
    return json_integer_set(old, sign * number) == 0 ? old : json_integer(sign * number);
}

static json_t *refill(json_t *old, const char **at);

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the old tree, which jansson limits */
static bool refill_object(json_t *object, const char **at)
{
    char separator = '{';
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        size_t length = 0;
        const char *key = skip(at, separator) ? read_string(at, &length) : NULL;
        const char *old_key = json_object_iter_key(member);
        if (!key || strncmp(old_key, key, length) != 0 || old_key[length] != '\0' || !skip(at, ':')) {
            return false;
        }
        json_t *old = json_object_iter_value(member);
        json_t *value = refill(old, at);
        if (value != old && json_object_iter_set_new(object, member, value) != 0) {
            return false;
        }
        separator = ',';
    }
    return (separator == ',' || skip(at, '{')) && skip(at, '}');
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool refill_array(json_t *array, const char **at)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *old = json_array_get(array, i);
        json_t *value = skip(at, i == 0 ? '[' : ',') ? refill(old, at) : NULL;
        if (value != old && json_array_set_new(array, i, value) != 0) {
            return false;
        }
    }
    return (json_array_size(array) > 0 || skip(at, '[')) && skip(at, ']');
}

/* The old value, changed; or a new one to take its place; or null. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static json_t *refill(json_t *old, const char **at)
{
    if (old->refcount != 1 && !json_is_null(old)) {
        return NULL; /* somebody has kept it */
    }
    switch (**at) {
    case '{':
        return json_is_object(old) && refill_object(old, at) ? old : NULL;
    case '[':
        return json_is_array(old) && refill_array(old, at) ? old : NULL;
    case '"':
        return refill_string(old, at);
    case 'n':
        return skip(at, 'n') && skip(at, 'u') && skip(at, 'l') && skip(at, 'l') ? json_null() : NULL;
    default:
        return refill_integer(old, at);
    }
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

static void free_tree(void *tree)
{
    json_decref(((struct tree *)tree)->root);
    g_free(tree);
}

static GPtrArray *spares_of(const void *kind)
{
    static GPrivate by_kind = G_PRIVATE_INIT((GDestroyNotify)g_hash_table_unref);
    GHashTable *table = g_private_get(&by_kind);
    if (!table) {
        table = table_new((GDestroyNotify)g_ptr_array_unref);
        g_private_set(&by_kind, table);
    }
    GPtrArray *spares = g_hash_table_lookup(table, kind);
    if (!spares) {
        spares = g_ptr_array_new_with_free_func(free_tree);
        g_hash_table_insert(table, (void *)kind, spares);
    }
    return spares;
}

struct tree *tree_of(const char *text, const void *kind)
{
    GPtrArray *spares = spares_of(kind);
    struct tree *tree = spares->len > 0 ? g_ptr_array_steal_index_fast(spares, spares->len - 1) : NULL;
    const char *at = text;
    if (tree && *text == '{' && refill(tree->root, &at) && *at == '\0') {
        return tree;
    }
    g_clear_pointer(&tree, free_tree);
    return g_memdup2(&(struct tree){.root = parse(text), .spares = spares}, sizeof *tree);
}

void tree_release(struct tree *tree)
{
    if (tree && tree->spares->len < TREES_MOST_SPARE) {
        g_ptr_array_add(tree->spares, tree);
    } else if (tree) {
        free_tree(tree);
    }
}

json_t *tree_root(const struct tree *tree)
{
    return tree->root;
}

/* The linker puts the program's constants between these two; see end(3). */
static bool is_literal(const char *text)
{
    extern const char etext[];
    extern const char edata[];
    return (uintptr_t)text >= (uintptr_t)etext && (uintptr_t)text < (uintptr_t)edata;
}

json_t *tree_member(struct tree *tree, const char *key)
{
    struct memo *first = &tree->memos[(uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMO_BITS)];
    for (struct memo *memo = first; is_literal(key) && memo < first + MEMO_PROBES; memo++) {
        if (!memo->key) {
            *memo = (struct memo){key, json_object_iter_at(tree->root, key)};
        }
        if (memo->key == key) {
            return memo->member ? json_object_iter_value(memo->member) : NULL;
        }
    }
    return json_object_get(tree->root, key);
}
