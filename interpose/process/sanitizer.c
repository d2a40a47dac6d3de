/* Turns off the sanitizers' checks that the library would fail. */
#include "interpose/base/memory.h"

const char *__asan_default_options(void);
const char *__tsan_default_options(void);

/* GCC's refuses to start behind any preloaded library. */
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

/* It would end a forked child for starting its watchdog. */
EXPORTED const char *__tsan_default_options(void)
{
    return "die_after_fork=0";
}
