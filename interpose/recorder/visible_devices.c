#include "interpose/recorder/visible_devices.h"

#include "interpose/base/guard.h"
#include "interpose/base/lock.h"
#include "interpose/base/readable.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/recording.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "CUDA_VISIBLE_DEVICES="

enum {
    LONGEST_VALUE = 1024,
};

static PROCESS_LOCAL struct {
    bool is_watching;
    char **list;
    char **slot; /* the variable's, or else the end of the list, where setenv would put it */
    char *entry;
    char at_start[LONGEST_VALUE];
    char now[LONGEST_VALUE];
} watch;

static bool holds_variable(struct readable *memory, const char *entry, size_t *length)
{
    return readable_string(memory, (uintptr_t)entry, sizeof PREFIX - 1, length) &&
           strncmp(entry, PREFIX, sizeof PREFIX - 1) == 0 &&
           readable_string(memory, (uintptr_t)entry + sizeof PREFIX - 1, LONGEST_VALUE - 1, length);
}

/* Not getenv: another thread's setenv can free the list meanwhile. False if that happened. Needs the lock. */
static bool read_variable(char value[LONGEST_VALUE])
{
    struct readable memory = {0};
    char **list = __atomic_load_n(&environ, __ATOMIC_ACQUIRE);
    char **slot = list;
    char *entry = NULL;
    snprintf(value, LONGEST_VALUE, "(unset)");
    for (; is_readable(&memory, (uintptr_t)slot, sizeof *slot) && (entry = *slot) != NULL; slot++) {
        size_t length = 0;
        if (holds_variable(&memory, entry, &length)) {
            snprintf(value, LONGEST_VALUE, "%.*s", (int)length, entry + sizeof PREFIX - 1);
            break;
        }
    }
    if (list != __atomic_load_n(&environ, __ATOMIC_ACQUIRE) ||
        (list != NULL && !is_readable(&memory, (uintptr_t)slot, sizeof *slot))) {
        return false;
    }
    __atomic_store_n(&watch.slot, slot, __ATOMIC_RELAXED);
    __atomic_store_n(&watch.entry, entry, __ATOMIC_RELAXED);
    __atomic_store_n(&watch.list, list, __ATOMIC_RELEASE);
    return true;
}

void visible_devices_note_start(void)
{
    lock_acquire();
    if (read_variable(watch.at_start)) {
        fact_property(SECTION_PROPERTY, "cuda.visible_devices_at_start", watch.at_start);
        __atomic_store_n(&watch.is_watching, true, __ATOMIC_RELEASE);
    }
    lock_release();
}

static void compare(void)
{
    lock_acquire();
    if (watch.is_watching && read_variable(watch.now) && strcmp(watch.now, watch.at_start) != 0) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        fact_number(SECTION_PROPERTY, "cuda.visible_devices_changed_ns",
                    now.tv_sec * NS_PER_SECOND + now.tv_nsec);
        fact_property(SECTION_PROPERTY, "cuda.visible_devices_later", watch.now);
        __atomic_store_n(&watch.is_watching, false, __ATOMIC_RELEASE);
    }
    lock_release();
}

void visible_devices_look(void)
{
    if (!__atomic_load_n(&watch.is_watching, __ATOMIC_ACQUIRE)) {
        return;
    }
    bool is_same_list =
        __atomic_load_n(&watch.list, __ATOMIC_ACQUIRE) == __atomic_load_n(&environ, __ATOMIC_RELAXED);
    char *const *slot = __atomic_load_n(&watch.slot, __ATOMIC_RELAXED);
    if (!is_same_list || (slot != NULL && *slot != __atomic_load_n(&watch.entry, __ATOMIC_RELAXED))) {
        compare();
    }
}

/* In full, since a string given to putenv can be changed in place. */
__attribute__((destructor)) static void look_at_exit(void)
{
    struct guard guard = guard_enter();
    if (!guard.was_up && recording_is_on()) {
        compare();
    }
    guard_leave(guard);
}
