/* Kills the process as the second block of a copy is about to be written. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    static int writes;
    if (n > 4096 && ++writes == 2) {
        kill(getpid(), SIGKILL);
    }
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
