/* A library to open after the last traced call, or to preload as a file system that never answers. */
#include <sys/stat.h>
#include <unistd.h>

void wait_in_plugin(void);

void wait_in_plugin(void)
{
    for (;;) {
        pause(); /* IN_PLUGIN */
    }
}

int fdatasync(int fildes)
{
    mkdir("flushing", S_IRWXU);
    wait_in_plugin();
    return fildes;
}
