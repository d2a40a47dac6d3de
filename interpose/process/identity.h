/* Who this process is and how it was started. */
#ifndef P2PTRACE_IDENTITY_H
#define P2PTRACE_IDENTITY_H

#include "interpose/process/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <time.h>

/* A forked child has its parent's, and so joins its launch. */
struct program_start {
    pid_t pid;
    time_t time;
    char directory[PATH_MAX];
};

const struct program_start *identity_program_start(void);

/* The executable's path; static storage. */
const char *identity_executable(void);

/* A relative path starts from where the program started, wherever it has moved since. False if too long. */
bool identity_absolute_path(const char *path, char *absolute, size_t capacity);

/* Whether the launcher made this the first process of its node, or else of the job. True without one. */
bool identity_is_first_on_node(void);

/* Puts the host, the launcher's facts, the command line and the environment on record. Needs the lock. */
void identity_record(const struct launcher *launcher, const char *host, const char *launch);

#endif
