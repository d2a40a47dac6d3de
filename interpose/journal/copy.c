#include "interpose/journal/copy.h"

#include "interpose/journal/file.h"
#include "interpose/store/image.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool journal_copy_whole(const char *journal, const char *copy)
{
    int file = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    if (file < 0) {
        return false;
    }
    bool copied = image_copy(journal, file);
    return close(file) == 0 && copied;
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
        header.tick_length = __atomic_load_n(&journal_header->tick_length, __ATOMIC_RELAXED);
        header.watch.progress = __atomic_load_n(&journal_header->watch.progress, __ATOMIC_RELAXED);
        header.watch.resumed = __atomic_load_n(&journal_header->watch.resumed, __ATOMIC_RELAXED);
        header.watch.longest_beat = __atomic_load_n(&journal_header->watch.longest_beat, __ATOMIC_RELAXED);
        ssize_t written = pwrite(file, &header, sizeof header, 0);
        (void)written; /* the old header stays */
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
