#include "variables.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FATAL_EXIT_CODE 70

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("p2psim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* Exit handlers could call back into a driver that is half started. */
    _exit(FATAL_EXIT_CODE);
}

void *allocate_zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        fatal("out of host memory");
    }
    return memory;
}

int parse_number(const char *variable, const char *text, int least, int most)
{
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : 0;
    if (!text || end == text || *end || value < least || value > most) {
        fatal("%s: expected a number from %d to %d, not '%s'", variable, least, most, text ? text : "");
    }
    return (int)value;
}

char *read_text(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text ? memcpy(allocate_zeroed(strlen(text) + 1), text, strlen(text)) : NULL;
}

int read_number(const char *variable, int fallback, int least, int most)
{
    const char *text = getenv(variable);
    return text && *text ? parse_number(variable, text, least, most) : fallback;
}

int read_gpu_count(void)
{
    return read_number("P2PSIM_DEVICES", 2, 0, MAX_DEVICES);
}

void read_pairs(const char *variable, bool pairs[MAX_DEVICES][MAX_DEVICES])
{
    char *list = read_text(variable);
    for (char *rest = list, *item; (item = strsep(&rest, ","));) {
        if (!strchr(item, '-')) {
            fatal("%s: expected pairs such as 0-1, not '%s'", variable, item);
        }
        int from = parse_number(variable, strsep(&item, "-"), 0, read_gpu_count() - 1);
        pairs[from][parse_number(variable, item, 0, read_gpu_count() - 1)] = true;
    }
    free(list);
}
