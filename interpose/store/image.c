#include "interpose/store/image.h"

#include "include/hash.h"
#include "interpose/store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A running process may have added this many blocks of facts by the time that its calls have been copied. */
enum {
    SPARE_BLOCKS = 64
};

static bool check_header(int file, struct image *image, struct store_error *error)
{
    struct stat status;
    struct journal_header header;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, JOURNAL_MAGIC, sizeof header.magic) != 0) {
        return store_fail(error, "not a p2ptrace journal");
    }
    if (header.version > JOURNAL_VERSION) {
        return store_fail(error, "journal format %u is newer than this p2ptrace, which reads up to %d",
                          header.version, JOURNAL_VERSION);
    }
    if (header.version == 0 || header.block_bytes != JOURNAL_BLOCK_BYTES) {
        return store_fail(error, "the journal's header is damaged");
    }
    *image = (struct image){.block_count = (size_t)status.st_size / JOURNAL_BLOCK_BYTES,
                            .blocks_in_use = header.blocks_in_use,
                            .stall_time = header.stall_time,
                            .is_cut_short = status.st_size % JOURNAL_BLOCK_BYTES != 0};
    return true;
}

static int open_journal(const char *path, struct image *image, struct store_error *error)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    char original[PATH_MAX + sizeof STORE_ORIGINAL_SUFFIX];
    snprintf(original, sizeof original, "%s" STORE_ORIGINAL_SUFFIX, path);
    int file = open(original, flags);
    file = file >= 0 ? file : open(path, flags);
    if (file < 0) {
        store_fail(error, "%s", strerror(errno));
    } else if (!check_header(file, image, error)) {
        close(file);
        file = -1;
    }
    return file;
}

/*
 * The block's header is read before and after its records. The first reading says how many were whole, and
 * the second whether the block was reused meanwhile. Returns false at the end of the file.
 */
static bool copy_block(int file, struct journal_block *blocks, size_t index, bool *is_cut_short)
{
    struct journal_block *block = &blocks[index];
    const size_t header_bytes = offsetof(struct journal_block, words);
    off_t offset = (off_t)(index * sizeof *block);
    if (pread(file, block, header_bytes, offset) != (ssize_t)header_bytes) {
        return false;
    }
    size_t bytes = image_block_used(block) * JOURNAL_WORD_BYTES;
    ssize_t got = bytes == 0 ? 0 : pread(file, block->words, bytes, offset + (off_t)header_bytes);
    if (got != (ssize_t)bytes) {
        *is_cut_short = true;
        block->used = got < 0 ? 0 : (uint32_t)got / JOURNAL_WORD_BYTES;
    }
    uint64_t serial = 0;
    if (bytes > 0 &&
        (pread(file, &serial, sizeof serial, offset) != sizeof serial || serial != block->serial)) {
        block->used = 0;
    }
    return true;
}

static bool is_now_facts_or_kept(int file, size_t index)
{
    uint32_t kind = BLOCK_EMPTY;
    off_t offset = (off_t)(index * JOURNAL_BLOCK_BYTES + offsetof(struct journal_block, kind));
    return pread(file, &kind, sizeof kind, offset) == sizeof kind &&
           (kind == BLOCK_FACTS || kind == BLOCK_KEPT);
}

static void copy_journal(int file, struct journal_block *blocks, size_t capacity, struct image *image)
{
    image->block_count = 1;
    while (image->block_count < capacity &&
           copy_block(file, blocks, image->block_count, &image->is_cut_short)) {
        image->block_count++;
    }
    /* These again, so that they are no older than any call. */
    for (size_t i = 1; i < capacity; i++) {
        if (is_now_facts_or_kept(file, i) && copy_block(file, blocks, i, &image->is_cut_short) &&
            i >= image->block_count) {
            image->block_count = i + 1;
        }
    }
    /* The header last of all, since it vouches for the samples. */
    if (pread(file, blocks, sizeof *blocks, 0) != sizeof *blocks ||
        pread(file, blocks, sizeof *image->header, 0) != sizeof *image->header) {
        image->is_cut_short = true;
    }
}

static bool load(const char *path, bool copies, struct image *image, struct store_error *error)
{
    int file = open_journal(path, image, error);
    if (file < 0) {
        return false;
    }
    size_t count = image->block_count + (copies ? SPARE_BLOCKS : 0);
    image->mapped_bytes = count * JOURNAL_BLOCK_BYTES;
    struct journal_block *blocks = copies ? mmap(NULL, image->mapped_bytes, PROT_READ | PROT_WRITE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                          : mmap(NULL, image->mapped_bytes, PROT_READ, MAP_SHARED, file, 0);
    bool loaded = blocks != MAP_FAILED || store_fail(error, "%s", strerror(errno));
    if (loaded && copies) {
        copy_journal(file, blocks, count, image);
    }
    close(file);
    image->blocks = blocks;
    image->header = (const struct journal_header *)blocks;
    return loaded;
}

bool image_snapshot(const char *path, struct image *image, struct store_error *error)
{
    return load(path, true, image, error);
}

bool image_map(const char *path, struct image *image, struct store_error *error)
{
    return load(path, false, image, error);
}

bool image_read_header(const char *path, struct journal_header *header)
{
    int file = open_journal(path, &(struct image){0}, &(struct store_error){0});
    if (file < 0) {
        return false;
    }
    bool is_whole = pread(file, header, sizeof *header, 0) == sizeof *header;
    close(file);
    return is_whole;
}

void image_close(const struct image *image)
{
    munmap((void *)image->blocks, image->mapped_bytes);
}

int64_t image_digest(const struct image *image)
{
    size_t header_bytes = image->header->version == 1 ? offsetof(struct journal_header, watch)
                                                      : offsetof(struct journal_first_block, stall);
    uint64_t hash = hash_bytes(HASH_SEED, image->header, header_bytes);
    for (size_t i = 1; i < image->block_count; i++) {
        hash = hash_bytes(hash, image->blocks[i].words,
                          image_block_used(&image->blocks[i]) * JOURNAL_WORD_BYTES);
    }
    return (int64_t)(hash >> 1);
}

int64_t image_duration(const struct image *image, uint64_t ticks)
{
    return (int64_t)((unsigned __int128)ticks * image->header->tick_length >> JOURNAL_TICK_SHIFT & INT64_MAX);
}

int64_t image_time(const struct image *image, uint64_t ticks)
{
    uint64_t elapsed = ticks > image->header->origin_ticks ? ticks - image->header->origin_ticks : 0;
    return (int64_t)((image->header->origin_unix_ns + (uint64_t)image_duration(image, elapsed)) & INT64_MAX);
}

int64_t image_time_or_null(const struct image *image, uint64_t ticks)
{
    return ticks == 0 ? SQL_NULL : image_time(image, ticks);
}
