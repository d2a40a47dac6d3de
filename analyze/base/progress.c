#include "analyze/base/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

enum {
    DELAY_US = G_USEC_PER_SEC,
    INTERVAL_US = G_USEC_PER_SEC / 10,
};

static int64_t next_drawing; /* 0 until the first call */
static int shown_width;

/* A job in the background would write over the shell's prompt. */
static bool owns_terminal(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void progress_show(const char *activity, double done, double total)
{
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    int64_t now = g_get_monotonic_time();
    if (next_drawing == 0) {
        next_drawing = now + DELAY_US;
    }
    if (now < next_drawing) {
        return;
    }
    next_drawing = now + INTERVAL_US;
    if (owns_terminal()) {
        double part = CLAMP(done / MAX(total, 1), 0, 1);
        shown_width = fprintf(stderr, "\r%-10s [%-*.*s] %3d%%", activity, width, (int)(part * width), full,
                              (int)(part * 100));
    }
}

void progress_hide(void)
{
    if (shown_width > 0) {
        fprintf(stderr, "\r%*s\r", shown_width - 1, "");
        shown_width = 0;
        next_drawing -= INTERVAL_US; /* to come back at once */
    }
}

void progress_disable(void)
{
    next_drawing = INT64_MAX;
}
