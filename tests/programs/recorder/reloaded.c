/* Built twice, to the same addresses but with frames of different sizes. */
#include <cuda.h>

#ifndef FRAME_INTS
#define FRAME_INTS 200
#endif

void reloaded_run(void);
void reloaded_call(void (*function)(int));

void reloaded_run(void)
{
    int versions[FRAME_INTS];
    cuDriverGetVersion(versions);
}

void reloaded_call(void (*function)(int))
{
    int room[FRAME_INTS];
    function(0);
    __asm__ volatile("" : : "r"(room) : "memory");
}
