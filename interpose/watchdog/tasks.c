#include "interpose/watchdog/tasks.h"

#include "interpose/base/text_file.h"
#include "interpose/journal/clock.h"
#include "interpose/process/secrets.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TASKS "/proc/self/task"

enum {
    PATH_BYTES = 64,
    STATUS_BYTES = 16384, /* the masks of processors, and the groups, can be long */
};

void tasks_each(void (*visit)(pid_t id, void *context), void *context)
{
    int folder = open(TASKS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return;
    }
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t length = 0; (length = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)&entries[at];
            if (entry->d_name[0] != '.') {
                visit((pid_t)strtol(entry->d_name, NULL, 10), context);
            }
            at += entry->d_reclen;
        }
    }
    close(folder);
}

static bool read_file(pid_t id, const char *name, char *text, size_t capacity)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, TASKS "/%d/%s", (int)id, name);
    return text_file_read(path, text, capacity) > 0;
}

/* Empty if the kernel leaves it out. */
static const char *field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found == NULL ? "" : found + strlen(label);
}

bool task_read_status(pid_t id, struct task_status *status)
{
    char text[STATUS_BYTES];
    if (!read_file(id, "status", text, sizeof text)) {
        return false;
    }
    const char *name = field(text, "Name:\t");
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    status->state = *field(text, "\nState:\t");
    status->is_debugged = strtol(field(text, "\nTracerPid:"), NULL, 10) != 0;
    const char *blocked = field(text, "\nSigBlk:");
    status->blocked = blocked[0] == '\0' ? UINT64_MAX : strtoull(blocked, NULL, 16);
    status->sleeps = strtoull(field(text, "\nvoluntary_ctxt_switches:"), NULL, 10);
    return status->state != 'Z' && status->state != 'X';
}

enum task_sighting task_read_position(pid_t id, struct task_position *position)
{
    char text[256];
    if (!read_file(id, "syscall", text, sizeof text)) {
        return TASK_HIDDEN;
    }
    char *rest = NULL;
    *position = (struct task_position){.call = strtol(text, &rest, 10)};
    if (rest == text) {
        return TASK_RUNNING;
    }
    for (size_t i = 0; position->call >= 0 && i < TASK_CALL_ARGUMENTS; i++) {
        position->arguments[i] = strtoull(rest, &rest, 16);
    }
    position->sp = strtoull(rest, &rest, 16);
    position->pc = strtoull(rest, &rest, 16);
    return TASK_ASLEEP;
}

void task_append_file(pid_t id, int descriptor, char *text, size_t capacity)
{
    char path[PATH_BYTES];
    char file[PATH_MAX];
    snprintf(path, sizeof path, TASKS "/%d/fd/%d", (int)id, descriptor);
    ssize_t length = readlink(path, file, sizeof file - 1);
    if (length <= 0) {
        return;
    }
    file[length] = '\0';
    char blanked[PATH_MAX];
    secrets_blank(file, blanked, sizeof blanked, &(bool){false});
    size_t used = strlen(text);
    snprintf(text + used, capacity - used, "%s%s", used == 0 ? "" : ", ", blanked);
}

/* The kernel's numbering, which pthread_getcpuclockid uses too but only for a pthread_t. */
clockid_t task_clock(pid_t id, enum task_clock clock)
{
    enum {
        OF_A_THREAD = 4
    };
    return (clockid_t)(~(unsigned)id << 3 | OF_A_THREAD | clock);
}

uint64_t task_cpu_time(pid_t id)
{
    struct timespec time = {0};
    clock_gettime(task_clock(id, TASK_ALL_TIME), &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
