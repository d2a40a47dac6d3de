/* Stands in front of the simulator's NVML, and never starts. */
#include <unistd.h>

int nvmlInit_v2(void);

int nvmlInit_v2(void)
{
    for (;;) {
        pause();
    }
}
