/* GCC's AddressSanitizer refuses to start behind any preloaded library, unless this tells it not to check. */
#include "interpose/base/memory.h"

const char *__asan_default_options(void);

EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
