/* The P2PTRACE_ variables. A bad value gets one line, and the default takes its place. */
#ifndef P2PTRACE_SETTINGS_H
#define P2PTRACE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define SETTINGS_UNLIMITED UINT64_MAX

enum cupti_mode {
    CUPTI_AUTO,
    CUPTI_ON,
    CUPTI_OFF,
};

/* The strings are the environment's own, and null when unset. */
struct settings {
    const char *directory;
    const char *launch;
    const char *spool;
    const char *cupti_path;
    uint64_t max_bytes;
    double stall_seconds;
    enum cupti_mode cupti;
    bool quiet;
    bool omits_device_queries;
};

/* With `complain` false the bad values pass in silence, so that a job's ranks do not all say the same. */
struct settings settings_read(bool complain);

/* Reads sizes such as 64M, 1.5 GiB and unlimited. */
bool settings_parse_size(const char *text, uint64_t *bytes);

#endif
