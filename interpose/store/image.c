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

enum {
    /* A running process may have added this many blocks of facts by the time that its calls have been copied.
     */
    SPARE_BLOCKS = 64,
    /* Twice what a journal ever has in reserve. */
    MOST_BLANK_BLOCKS = 4096,
};

/* Holes cost nothing to make, so without a limit a small file could ask for terabytes of memory. */
static size_t count_blocks(int file, size_t in_file)
{
    if (in_file <= MOST_BLANK_BLOCKS) {
        return in_file;
    }
    size_t count = 1;
    for (size_t blank = 0; count < in_file && blank < MOST_BLANK_BLOCKS; count++) {
        uint64_t serial = 0;
        blank +=
            pread(file, &serial, sizeof serial, (off_t)(count * JOURNAL_BLOCK_BYTES)) <= 0 || serial == 0;
    }
    return count;
}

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

/* A link may lead anywhere, and merely opening a device can act on it. */
static int open_checked(const char *path, struct image *image, struct store_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        store_fail(error, "not a regular file");
        return -1;
    }
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) {
        store_fail(error, "%s", strerror(errno));
    } else if (!check_header(file, image, error)) {
        close(file);
        file = -1;
    }
    return file;
}

static int open_journal(const char *path, struct image *image, struct store_error *error)
{
    char original[PATH_MAX + sizeof STORE_ORIGINAL_SUFFIX];
    snprintf(original, sizeof original, "%s" STORE_ORIGINAL_SUFFIX, path);
    /* An error's text may call malloc, which an exiting program can have shut down. */
    int file = access(original, F_OK) == 0 ? open_checked(original, image, error) : -1;
    return file >= 0 ? file : open_checked(path, image, error);
}

/*
 * The block's header is read before and after its records. The first reading says how many were whole, and
 * the second whether the block was reused meanwhile. Returns false at the end of the file.
 */
static bool read_block(int file, struct journal_block *block, size_t index, bool *is_cut_short)
{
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

static bool read_kind(int file, size_t index, uint32_t *kind)
{
    off_t offset = (off_t)(index * JOURNAL_BLOCK_BYTES + offsetof(struct journal_block, kind));
    return pread(file, kind, sizeof *kind, offset) == sizeof *kind;
}

/* Memory for all blocks, or a file and memory for one. */
struct destination {
    struct journal_block *blocks;
    int file;
    bool has_failed;
};

static bool write_block(struct destination *to, size_t index)
{
    to->has_failed = to->has_failed || pwrite(to->file, to->blocks, sizeof *to->blocks,
                                              (off_t)(index * sizeof *to->blocks)) != sizeof *to->blocks;
    return !to->has_failed;
}

static bool copy_block(int file, struct destination *to, size_t index, bool *is_cut_short)
{
    if (to->file < 0) {
        return read_block(file, &to->blocks[index], index, is_cut_short);
    }
    return read_block(file, memset(to->blocks, 0, sizeof *to->blocks), index, is_cut_short) &&
           write_block(to, index);
}

/* Block 0 is left at the start of the destination's memory. */
static void copy_journal(int file, struct destination *to, struct image *image)
{
    const size_t capacity = image->block_count + SPARE_BLOCKS;
    image->block_count = 1;
    while (image->block_count < capacity && copy_block(file, to, image->block_count, &image->is_cut_short)) {
        image->block_count++;
    }
    /* These again, so that they are no older than any call. */
    uint32_t kind = BLOCK_EMPTY;
    for (size_t i = 1; i < capacity && read_kind(file, i, &kind); i++) {
        if ((kind == BLOCK_FACTS || kind == BLOCK_KEPT) && copy_block(file, to, i, &image->is_cut_short) &&
            i >= image->block_count) {
            image->block_count = i + 1;
        }
    }
    /* The header last of all, since it vouches for the samples. */
    if (pread(file, to->blocks, sizeof *to->blocks, 0) != sizeof *to->blocks ||
        pread(file, to->blocks, sizeof *image->header, 0) != sizeof *image->header) {
        image->is_cut_short = true;
    }
}

static bool load(const char *path, bool copies, struct image *image, struct store_error *error)
{
    int file = open_journal(path, image, error);
    if (file < 0) {
        return false;
    }
    image->block_count = count_blocks(file, image->block_count);
    size_t count = image->block_count + (copies ? SPARE_BLOCKS : 0);
    image->mapped_bytes = count * JOURNAL_BLOCK_BYTES;
    struct journal_block *blocks = copies ? mmap(NULL, image->mapped_bytes, PROT_READ | PROT_WRITE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                          : mmap(NULL, image->mapped_bytes, PROT_READ, MAP_SHARED, file, 0);
    bool loaded = blocks != MAP_FAILED || store_fail(error, "%s", strerror(errno));
    if (loaded && copies) {
        copy_journal(file, &(struct destination){.blocks = blocks, .file = -1}, image);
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

bool image_copy(const char *path, int target)
{
    static union {
        struct journal_block block;
        struct journal_header header;
    } memory; /* off the stack; a process makes one copy at a time */
    struct image image = {0};
    int file = open_journal(path, &image, &(struct store_error){0});
    if (file < 0) {
        return false;
    }
    struct destination to = {.blocks = &memory.block, .file = target};
    copy_journal(file, &to, &image);
    close(file);
    /* Blocks that were taken into use meanwhile must not count as lost. */
    memory.header.blocks_in_use = image.blocks_in_use;
    return write_block(&to, 0);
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
