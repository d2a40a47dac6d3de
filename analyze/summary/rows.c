#include "analyze/summary/rows.h"

struct rows rows_new(GDestroyNotify free_row)
{
    return (struct rows){g_ptr_array_new_with_free_func(free_row),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void rows_clear(struct rows *rows)
{
    g_hash_table_unref(rows->by_key);
    g_ptr_array_unref(rows->all);
}

void *rows_claim(struct rows *rows, size_t size, const char *key_format, ...)
{
    va_list arguments;
    va_start(arguments, key_format);
    g_autofree char *key = g_strdup_vprintf(key_format, arguments);
    va_end(arguments);
    void *row = g_hash_table_lookup(rows->by_key, key);
    if (!row) {
        row = g_malloc0(size);
        g_ptr_array_add(rows->all, row);
        g_hash_table_insert(rows->by_key, g_steal_pointer(&key), row);
    }
    return row;
}

void total_add(int64_t *total, int64_t amount)
{
    *total += MIN(MAX(amount, 0), INT64_MAX - *total);
}
