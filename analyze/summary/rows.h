/* The summary's tables, and its sums. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_ROWS_H
#define P2PTRACE_ANALYZE_SUMMARY_ROWS_H

#include <glib.h>
#include <stdint.h>

/* Rows in order of appearance, until they are sorted, each found by a key. */
struct rows {
    GPtrArray *all;
    GHashTable *by_key;
};

struct rows rows_new(GDestroyNotify free_row);
void rows_clear(struct rows *rows);

/* The row with that key, which is made of so many zero bytes if there is none. */
void *rows_claim(struct rows *rows, size_t size, const char *key_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Never overflows, whatever a trace claims. Negative amounts count as none. */
void total_add(int64_t *total, int64_t amount);

#endif
