#include "interpose/base/readable.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* No page is smaller. */
enum {
    PAGE_BYTES = 4096
};

/* The end of the heap. Not sbrk(0), which UCX patches to take locks and make a system call. */
extern void *__curbrk;

static uintptr_t heap_start = UINTPTR_MAX;
static struct address_range program_data;

static int find_program_data(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) != 0) {
            program_data = (struct address_range){program->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        }
    }
    return 1;
}

__attribute__((constructor)) static void find_lasting_memory(void)
{
    heap_start = (uintptr_t)sbrk(0);
    dl_iterate_phdr(find_program_data, NULL);
}

struct address_range readable_thread_stack(void)
{
    void *start = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        size = pthread_attr_getstack(&attributes, &start, &size) == 0 ? size : 0;
        pthread_attr_destroy(&attributes);
    }
    return (struct address_range){(uintptr_t)start, size};
}

static bool is_in_heap(uintptr_t address, size_t bytes)
{
    uintptr_t end = (uintptr_t)__atomic_load_n(&__curbrk, __ATOMIC_RELAXED);
    return heap_start < end &&
           range_holds((struct address_range){heap_start, end - heap_start}, address, bytes);
}

size_t readable_copy(void *to, uintptr_t from, size_t bytes)
{
    /* The thread's id, because the process's stops working once the main thread has ended. */
    ssize_t copied =
        process_vm_readv(gettid(), &(struct iovec){to, bytes}, 1, &(struct iovec){(void *)from, bytes}, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}

static bool kernel_can_read(uintptr_t address)
{
    char byte = 0;
    return readable_copy(&byte, address, 1) == 1;
}

bool readable_is_wild(uintptr_t address)
{
    return !kernel_can_read(address) && errno == EFAULT;
}

bool readable_check(struct readable *known, uintptr_t address, size_t bytes)
{
    if (range_holds(program_data, address, bytes) || is_in_heap(address, bytes)) {
        return true;
    }
    for (size_t i = 0; i < known->checks && i < READABLE_CHECKED_RANGES; i++) {
        if (range_holds(known->checked[i], address, bytes)) {
            return true;
        }
    }
    if (!is_address(address) || address + bytes < address) {
        return false;
    }
    uintptr_t first = address - address % PAGE_BYTES;
    uintptr_t page = first;
    do {
        if (!kernel_can_read(page)) {
            return false;
        }
        page += PAGE_BYTES;
    } while (page < address + bytes);
    known->checked[known->checks++ % READABLE_CHECKED_RANGES] = (struct address_range){first, page - first};
    return true;
}

bool readable_string(struct readable *known, uintptr_t address, size_t most, size_t *length)
{
    *length = 0;
    while (*length < most) {
        uintptr_t next = address + *length;
        size_t in_page = PAGE_BYTES - next % PAGE_BYTES;
        size_t step = in_page < most - *length ? in_page : most - *length;
        if (!is_readable(known, next, 1)) {
            return false;
        }
        size_t found = strnlen((const char *)next, step);
        *length += found;
        if (found < step) {
            break;
        }
    }
    return true;
}
