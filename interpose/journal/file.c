#include "interpose/journal/file.h"

#include "interpose/base/memory.h"
#include "interpose/base/readable.h"
#include "interpose/base/say.h"
#include "interpose/base/shield.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* The file grows by an eighth at a time, which keeps a short trace small and a long one in few mappings. */
enum {
    SMALLEST_EXTENT_BLOCKS = 8,
    LARGEST_EXTENT_BLOCKS = 2048,
    GROWTH_DIVISOR = 8
};

_Static_assert(sizeof(struct journal_block) == JOURNAL_BLOCK_BYTES, "blocks tile the file");
_Static_assert(sizeof(struct journal_first_block) == JOURNAL_BLOCK_BYTES, "the first is one of them");

PROCESS_LOCAL struct journal_header *journal_header;

struct extent {
    const struct extent *older;
    struct address_range range;
};

static PROCESS_LOCAL struct {
    char path[PATH_MAX];
    ino_t inode;
    size_t blocks;
    size_t limit;
    struct journal_block *unused;
    size_t unused_count;
    const struct extent *extents;
    bool is_upcoming_told;
    bool has_complained;
    bool is_lost;
} file;

/* Reserving the space first is what keeps a full disk from raising SIGBUS. */
static bool map_extent(int descriptor)
{
    size_t count = MIN(MAX(file.blocks / GROWTH_DIVISOR, SMALLEST_EXTENT_BLOCKS), LARGEST_EXTENT_BLOCKS);
    count = MIN(count - count % SMALLEST_EXTENT_BLOCKS, file.limit - file.blocks);
    size_t bytes = count * JOURNAL_BLOCK_BYTES;
    off_t offset = (off_t)(file.blocks * JOURNAL_BLOCK_BYTES);

    struct shield shield;
    shield_raise(&shield);
    int error = 0;
    do {
        error = posix_fallocate(descriptor, offset, (off_t)bytes);
    } while (error == EINTR);
    shield_lower(&shield);
    errno = error;
    void *extent =
        error != 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
    if (extent == MAP_FAILED) {
        return false;
    }
    struct extent *known = memory_allocate(sizeof *known);
    if (known != NULL) {
        *known = (struct extent){file.extents, {(uintptr_t)extent, bytes}};
        __atomic_store_n(&file.extents, known, __ATOMIC_RELEASE);
    }
    file.blocks += count;
    file.unused = extent;
    file.unused_count = count;
    return true;
}

static bool grow(int open_flags)
{
    int descriptor = open(file.path, O_RDWR | O_CLOEXEC | open_flags, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    if (descriptor < 0) {
        return false;
    }
    struct stat status;
    bool grown = fstat(descriptor, &status) == 0;
    if (grown && file.blocks > 0 &&
        (status.st_ino != file.inode || (size_t)status.st_size < file.blocks * JOURNAL_BLOCK_BYTES)) {
        errno = ESTALE;
        grown = false;
    }
    grown = grown && map_extent(descriptor);
    int error = errno;
    close(descriptor);
    if (grown) {
        file.inode = status.st_ino;
    } else if (file.blocks == 0) {
        unlink(file.path);
    }
    errno = error;
    return grown;
}

bool journal_file_create(const char *path, size_t block_limit)
{
    snprintf(file.path, sizeof file.path, "%s", path);
    file.blocks = 0;
    file.limit = block_limit;
    journal_header = grow(O_CREAT | O_EXCL) ? (struct journal_header *)journal_file_next_block() : NULL;
    if (journal_header == NULL) {
        return false;
    }
    memcpy(journal_header->magic, JOURNAL_MAGIC, sizeof journal_header->magic);
    journal_header->blocks_in_use = 1;
    journal_header->version = JOURNAL_VERSION;
    journal_header->block_bytes = JOURNAL_BLOCK_BYTES;
    return true;
}

bool journal_file_rename(const char *path)
{
    if (rename(file.path, path) != 0) {
        return false;
    }
    snprintf(file.path, sizeof file.path, "%s", path);
    return true;
}

void journal_file_remove(void)
{
    unlink(file.path);
}

const char *journal_file_path(void)
{
    return file.path;
}

bool journal_file_may_complain(void)
{
    return !__atomic_exchange_n(&file.has_complained, true, __ATOMIC_RELAXED);
}

void journal_file_note_loss(void)
{
    if (!__atomic_exchange_n(&file.is_lost, true, __ATOMIC_RELAXED)) {
        say("the trace is lost: %s was removed or cut short while the program ran", file.path);
    }
}

bool journal_file_is_lost(void)
{
    return __atomic_load_n(&file.is_lost, __ATOMIC_RELAXED);
}

bool journal_file_replace_page(uintptr_t address)
{
    const struct extent *extent = __atomic_load_n(&file.extents, __ATOMIC_ACQUIRE);
    while (extent != NULL && !range_holds(extent->range, address, 1)) {
        extent = extent->older;
    }
    const uintptr_t page_bytes = (uintptr_t)getpagesize();
    /* cppcheck-suppress leakReturnValNotUsed ; its place is fixed */
    return extent != NULL && mmap((void *)(address & -page_bytes), page_bytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void journal_file_release_pages(void)
{
    for (const struct extent *extent = __atomic_load_n(&file.extents, __ATOMIC_ACQUIRE); extent != NULL;
         extent = extent->older) {
        madvise((void *)extent->range.start, extent->range.size, MADV_DONTNEED);
    }
}

static void stop_growing(void)
{
    bool may_pass = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    if (errno == ENOENT || errno == ESTALE) {
        journal_file_note_loss();
    } else if (journal_file_may_complain()) {
        say("%s cannot grow (%m); %s the latest calls replace the oldest", file.path,
            may_pass ? "until it can," : "from now on");
    }
    file.limit = may_pass ? file.limit : file.blocks;
}

struct journal_block *journal_file_next_block(void)
{
    if (file.unused_count == 0 && file.blocks < file.limit && !grow(0)) {
        stop_growing();
    }
    if (file.unused_count == 0) {
        return NULL;
    }
    file.unused_count--;
    file.is_upcoming_told = false;
    return file.unused++;
}

struct journal_block *journal_file_upcoming_block(void)
{
    bool is_news = file.unused_count > 0 && !file.is_upcoming_told;
    file.is_upcoming_told = true;
    return is_news ? file.unused : NULL;
}

void journal_file_populate(struct journal_block *block)
{
    /* One system call in place of a fault for each page; on an older kernel the faults do the work. */
    if (block != NULL) {
        madvise(block, JOURNAL_BLOCK_BYTES, MADV_POPULATE_WRITE);
    }
}

size_t journal_file_block_limit(void)
{
    return file.limit;
}

void journal_count_lost_fact(void)
{
    __atomic_fetch_add(&journal_header->lost_facts, 1, __ATOMIC_RELAXED);
}
