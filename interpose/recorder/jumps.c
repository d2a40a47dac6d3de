/*
 * A timeout is often a signal whose handler leaves by longjmp. If that has interrupted the holder of the
 * lock, every other thread would wait for ever.
 */
#include "interpose/arch/arch.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/recorder/recording.h"

#include <setjmp.h>

typedef void jump_function(const struct __jmp_buf_tag *target, int value);

enum {
    LARGEST_FRAME = 1024
};

/* The layout is glibc's own, so it is first tried on a place that is known. */
__attribute__((noinline)) static bool can_read_targets(void)
{
    jmp_buf here;
    (void)_setjmp(here);
    return (uintptr_t)here - arch_jump_stack_pointer(here) < LARGEST_FRAME;
}

/* Counting up from here, and round the end of memory, also serves a handler that is on a stack of its own. */
static bool passes(const struct __jmp_buf_tag *target, uintptr_t frame)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return can_read_targets() && arch_jump_stack_pointer(target) - here > frame - here;
}

static void jump(jump_function *next, const struct __jmp_buf_tag *target, int value)
{
    if (lock_frame() != 0 && passes(target, lock_frame())) {
        recording_abandon_lock();
    }
    next(target, value);
}

/* By other names in C, since a fortified build renames these. They are found early, for a handler's sake. */
#define JUMP(name)                                                                                           \
    static void *next_##name;                                                                                \
    __attribute__((constructor)) static void find_##name(void)                                               \
    {                                                                                                        \
        loader_next(&next_##name, #name);                                                                    \
    }                                                                                                        \
    EXPORTED jump_function exported_##name __asm__(#name);                                                   \
    void exported_##name(const struct __jmp_buf_tag *target, int value)                                      \
    {                                                                                                        \
        jump((jump_function *)loader_next(&next_##name, #name), target, value);                              \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)
