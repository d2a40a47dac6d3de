#include "interpose/store/buffer_names.h"

#include "include/array.h"

static const char *name_in(const char *const *names, size_t count, size_t index)
{
    return index < count && names[index] != NULL ? names[index] : "unknown";
}

const char *memory_kind_name(enum journal_memory_kind kind)
{
    static const char *const names[] = {[MEMORY_HOST] = "host",
                                        [MEMORY_PINNED] = "pinned",
                                        [MEMORY_DEVICE] = "device",
                                        [MEMORY_MANAGED] = "managed",
                                        [MEMORY_IN_PLACE] = "in_place"};
    return name_in(names, ARRAY_LENGTH(names), kind);
}

const char *buffer_access_name(enum buffer_access access)
{
    static const char *const names[] = {[ACCESS_READ] = "read",
                                        [ACCESS_WRITE] = "write",
                                        [ACCESS_READ_WRITE] = "read_write",
                                        [ACCESS_NAMED] = "named"};
    return name_in(names, ARRAY_LENGTH(names), access);
}
