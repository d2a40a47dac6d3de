#include "interpose/base/guard.h"

THREAD_LOCAL bool guard_is_up;
