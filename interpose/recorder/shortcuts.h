/*
 * A poll that has folded once leaves a shortcut: the open call as the recorder made it, and all that this was
 * made from. While none of that changes, a repeat is opened by copying the call. It is then an open call like
 * any other, so calls inside it, a kill, and an answer need nothing special.
 */
#ifndef P2PTRACE_SHORTCUTS_H
#define P2PTRACE_SHORTCUTS_H

#include "interpose/arch/arch.h"
#include "interpose/recorder/call.h"

enum {
    SHORTCUT_MOST_BYTES = 256
};

/* How a call came in, noted before its hooks can replace an argument. */
struct arrival {
    uint32_t code;
    void *target;
    uint64_t epoch;
    uint64_t registers[ARCH_ARGUMENT_REGISTERS];
};

struct shortcut {
    struct arrival arrival;
    uint64_t significant[ARCH_ARGUMENT_REGISTERS]; /* the bits that carry arguments */
    uint64_t passed_on[ARCH_ARGUMENT_REGISTERS];
    struct call call;
    bool has_fixed_stack;
    struct address_range input;
    unsigned char input_copy[SHORTCUT_MOST_BYTES];
};

/* Under the guard, as is shortcuts_add. */
struct arrival shortcuts_note_arrival(uint32_t code, void *target, const struct entry_frame *frame);

/* For a call that has just begun, and whose caller is the frame's own. Most do not qualify. */
void shortcuts_add(const struct arrival *arrival, const struct entry_frame *frame, const struct call *call);

/*
 * These two raise the guard themselves. The first opens the call and returns the function to go on to, or
 * returns null and changes nothing.
 */
void *shortcuts_begin(uint32_t code, struct entry_frame *frame);

/* Counts and closes a call that came by a shortcut and found nothing. Any other still needs record_end. */
bool shortcuts_end(uint64_t token, int result);

/* After a change to anything that an API's `describe` or a poll's hook looks up. */
void shortcuts_forget_all(void);

#endif
