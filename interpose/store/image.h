/* A journal's bytes in memory, with its header checked. Nothing after the header can be trusted. */
#ifndef P2PTRACE_STORE_IMAGE_H
#define P2PTRACE_STORE_IMAGE_H

#include "include/journal.h"
#include "interpose/store/store.h"

struct image {
    const struct journal_header *header;
    const struct journal_block *blocks; /* block 0 is the header */
    size_t block_count;
    size_t mapped_bytes;
    uint64_t blocks_in_use; /* as the header had it before any block was read */
    uint64_t stall_time;    /* likewise: if it has changed, the stall's samples may be torn */
    bool is_cut_short;
};

/* A copy that holds together even if the process is still writing. */
bool image_snapshot(const char *path, struct image *image, struct store_error *error);

/* The file itself, for a journal in which no block will be reused. */
bool image_map(const char *path, struct image *image, struct store_error *error);

/* The same copy as a snapshot's, into an empty file, with no more memory than one block. */
bool image_copy(const char *path, int target);

bool image_read_header(const char *path, struct journal_header *header);

void image_close(const struct image *image);

int64_t image_digest(const struct image *image);

/* Unix time in nanoseconds, and a duration. */
int64_t image_time(const struct image *image, uint64_t ticks);
int64_t image_duration(const struct image *image, uint64_t ticks);

/* The same, or SQL_NULL for 0. */
int64_t image_time_or_null(const struct image *image, uint64_t ticks);

/* The words of a block that hold records; 0 if its header makes no sense. */
static inline size_t image_block_used(const struct journal_block *block)
{
    uint32_t used = __atomic_load_n(&block->used, __ATOMIC_ACQUIRE);
    return used <= JOURNAL_BLOCK_WORDS ? used : 0;
}

#endif
