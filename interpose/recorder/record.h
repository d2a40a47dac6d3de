/* The path that every recorded call takes. All of it runs under the guard. */
#ifndef P2PTRACE_RECORD_H
#define P2PTRACE_RECORD_H

#include "interpose/recorder/shortcut.h"

struct writer;

/* Puts a call on record before it starts. Null if it is not recorded, and then it needs no record_end. */
struct call *record_begin(const struct origin *origin, const void *arguments, enum argument_source source,
                          const struct frame_registers *caller);

/* The same for a call through the trampoline, which may take a shortcut. Fills in the frame's token. */
void record_begin_in_frame(const struct origin *origin, struct way_in way, struct entry_frame *frame,
                           const struct frame_registers *caller);

/* `token` is the call's. The arguments may have moved, or are null if not. */
void record_end(uint64_t token, int result, const void *arguments);

/* The same in fewer steps for a result of 0, if the call is inside no other and no poll has been taken. */
bool record_end_in_success(struct writer *writer, uint64_t token);

/* This thread's innermost open call, or null. */
struct call *record_innermost(void);

#endif
