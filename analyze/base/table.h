/* Hash tables keyed by the 64-bit numbers that traces use: ids, threads, handles. */
#ifndef P2PTRACE_ANALYZE_TABLE_H
#define P2PTRACE_ANALYZE_TABLE_H

#include <glib.h>
#include <stdint.h>

G_STATIC_ASSERT(sizeof(void *) == sizeof(int64_t));

static inline GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

static inline void *table_get(GHashTable *table, int64_t key)
{
    return g_hash_table_lookup(table, (void *)key);
}

static inline void table_set(GHashTable *table, int64_t key, void *value)
{
    g_hash_table_insert(table, (void *)key, value);
}

/* The value under that key, which is made of so many zero bytes if there is none. */
static inline void *table_claim(GHashTable *table, int64_t key, size_t size)
{
    void *value = table_get(table, key);
    if (!value) {
        value = g_malloc0(size);
        table_set(table, key, value);
    }
    return value;
}

/* One key from two numbers of which only the low 32 bits matter. */
static inline int64_t table_pair(int64_t high, int64_t low)
{
    /* Mixed, because GLib hashes only the low half of a pointer. */
    return (int64_t)((uint64_t)high << 32 | (uint32_t)((uint32_t)low + (uint32_t)high * 65599U));
}

#endif
