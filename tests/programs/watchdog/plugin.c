/* A library that is opened after the last traced call. */
#include <unistd.h>

void wait_in_plugin(void);

void wait_in_plugin(void)
{
    for (;;) {
        pause(); /* IN_PLUGIN */
    }
}
