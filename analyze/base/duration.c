#include "analyze/base/duration.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *suffix;
    double nanoseconds;
} units[] = {{"", 1e9}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};

bool duration_parse(const char *text, int64_t *nanoseconds)
{
    char *suffix = NULL;
    double count = g_ascii_strtod(text, &suffix);
    for (size_t i = 0; suffix != text && i < G_N_ELEMENTS(units); i++) {
        double total = count * units[i].nanoseconds + 0.5;
        if (strcmp(suffix, units[i].suffix) == 0 && count >= 0 && total < (double)INT64_MAX) {
            *nanoseconds = (int64_t)total;
            return true;
        }
    }
    return false;
}

char *duration_describe(int64_t nanoseconds)
{
    double seconds = (double)nanoseconds / 1e9;
    if (seconds >= 600) {
        return seconds >= 7200 ? g_strdup_printf("%.1f h", seconds / 3600)
                               : g_strdup_printf("%.0f min", seconds / 60);
    }
    return seconds >= 0.1 ? g_strdup_printf("%.3g s", seconds)
                          : g_strdup_printf("%.2g ms", MIN(seconds * 1e3, 99));
}
