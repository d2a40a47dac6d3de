/*
 * glibc frees its other locks in a forked child, but not the one that dl_iterate_phdr holds. If any thread
 * was in there at the fork, for the program or for us, the child's first traced call or dlopen would hang.
 */
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static const pthread_mutex_t unlocked = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t *list_lock;

/* The lock has no name, but it is the one among the loader's data that this thread holds just now. */
static int find_held_locks(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    const pid_t self = gettid();
    for (size_t i = 0; info->dlpi_addr == _r_debug.r_ldbase && i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        size_t bytes = segment->p_type == PT_LOAD && (segment->p_flags & PF_W) != 0 ? segment->p_memsz : 0;
        size_t at = -segment->p_vaddr % _Alignof(pthread_mutex_t);
        for (; at + sizeof(pthread_mutex_t) <= bytes; at += _Alignof(pthread_mutex_t)) {
            pthread_mutex_t *lock = (pthread_mutex_t *)(info->dlpi_addr + segment->p_vaddr + at);
            if (lock->__data.__owner == self && lock->__data.__lock != 0 && lock->__data.__count == 1 &&
                lock->__data.__kind == PTHREAD_MUTEX_RECURSIVE) {
                list_lock = lock;
                ++*(size_t *)count;
            }
        }
    }
    return 0;
}

static void free_lock(void)
{
    list_lock->__data = unlocked.__data;
}

__attribute__((constructor)) static void find_lock(void)
{
    size_t count = 0;
    dl_iterate_phdr(find_held_locks, &count);
    /* Only if it has come free again, and looks just as free_lock would leave it. */
    if (count == 1 && memcmp(&list_lock->__data, &unlocked.__data, sizeof unlocked.__data) == 0) {
        pthread_atfork(NULL, NULL, free_lock);
    }
}
