/* Where this process's trace goes: the launch folder, the journal's name, the spool and the database. */
#ifndef P2PTRACE_TRACE_FILES_H
#define P2PTRACE_TRACE_FILES_H

#include "interpose/process/launcher.h"
#include "interpose/process/settings.h"

/* Creates the journal with the process's facts in it, or says why not. Needs the lock. */
bool trace_files_create(const struct settings *settings, const struct launcher *launcher);

/* For a stall: lets other nodes read the journal as it is now, then its newer header, and then ends that. */
void trace_files_publish(void);
void trace_files_refresh(void);
void trace_files_withdraw(void);

/* Replaces the journal with a database; failing that, leaves the journal in the launch folder. */
void trace_files_finish(void);

#endif
