#include "interpose/journal/copy.h"

#include "interpose/journal/file.h"
#include "interpose/store/image.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int file, const void *start, size_t bytes)
{
    size_t done = 0;
    ssize_t written = 0;
    while (done < bytes && (written = write(file, (const char *)start + done, bytes - done)) > 0) {
        done += (size_t)written;
    }
    return done == bytes;
}

bool journal_copy_whole(const char *journal, const char *copy)
{
    struct image image;
    if (!image_snapshot(journal, &image, &(struct store_error){0})) {
        return false;
    }
    /* Blocks that were taken into use meanwhile must not count as lost. */
    ((struct journal_header *)image.header)->blocks_in_use = image.blocks_in_use;
    int file = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    bool copied = file >= 0 && write_all(file, image.blocks, image.block_count * JOURNAL_BLOCK_BYTES);
    image_close(&image);
    return file >= 0 && close(file) == 0 && copied;
}

/* The rest of the header must stay true to the blocks that were copied. */
void journal_copy_pulse(const char *copy)
{
    int file = open(copy, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0) {
        return;
    }
    struct journal_header header;
    if (pread(file, &header, sizeof header, 0) == sizeof header) {
        header.heartbeat = __atomic_load_n(&journal_header->heartbeat, __ATOMIC_ACQUIRE);
        header.tick_length = journal_header->tick_length;
        header.watch = journal_header->watch;
        write_all(file, &header, sizeof header);
    }
    close(file);
}

void journal_copy_to_disk(const char *journal)
{
    int file = open(journal, O_WRONLY | O_CLOEXEC);
    if (file >= 0) {
        fdatasync(file);
        close(file);
    }
}
