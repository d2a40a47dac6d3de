/*
 * A poll that has folded once leaves a shortcut, by which a repeat only reopens the record and counts. If
 * anything more happens, such as a call inside it or an answer, it becomes an open call like any other.
 */
#ifndef P2PTRACE_POLL_SHORTCUTS_H
#define P2PTRACE_POLL_SHORTCUTS_H

#include "interpose/recorder/shortcut.h"

enum {
    POLL_MOST_INPUTS = 64
};

struct poll_shortcut {
    struct shortcut base;
    uint64_t passed_on[ARCH_ARGUMENT_REGISTERS];
    const int *found;
    unsigned untimed; /* the repeats that may still go without reading the clock */
    const unsigned char *input;
    size_t input_count;
    uint32_t input_copy[POLL_MOST_INPUTS];
};

/* What a poll came with, noted before it is decoded and its hooks can replace an argument. */
struct poll_entry {
    uint64_t epoch;
    uint64_t registers[ARCH_ARGUMENT_REGISTERS];
};

struct writer;

/* All of these run under the guard. */

struct poll_entry poll_shortcuts_note_entry(const struct entry_frame *frame);

/* For a call that has just begun. Most do not qualify. */
void poll_shortcuts_add(struct writer *writer, const struct call *call, struct way_in way,
                        const struct poll_entry *entry);

/* Opens the call, or changes nothing. `caller` is the program's frame, which for Fortran lies further out. */
bool poll_shortcuts_begin(struct writer *writer, uint32_t code, struct entry_frame *frame,
                          struct frame_registers caller);

/* Once the run has taken one: the same for the one expected next. Gives the function to go on to, or null. */
void *poll_shortcuts_begin_expected(struct writer *writer, uint32_t stub, struct entry_frame *frame);

/* For the writer's `taken`: counts and closes it if it found nothing. Otherwise it still needs record_end. */
bool poll_shortcuts_end(struct writer *writer, uint64_t token, int result);

/* After a change to anything that an API's `describe` or a poll's hook looks up. */
void poll_shortcuts_forget_all(void);

#endif
