/* Preloaded, it makes the host's name that of NODE_NAME, which would otherwise take root. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name)
{
    const char *node = getenv("NODE_NAME");
    int result = (int)syscall(SYS_uname, name);
    if (result == 0 && node) {
        snprintf(name->nodename, sizeof name->nodename, "%s", node);
    }
    return result;
}
