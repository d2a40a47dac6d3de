/* Frames and places in words. The results are not yet escaped for a terminal. */
#ifndef P2PTRACE_ANALYZE_FRAME_TEXT_H
#define P2PTRACE_ANALYZE_FRAME_TEXT_H

#include "analyze/symbols/place.h"

/* "src/halo.c:41", relative to the current folder if it lies below; without a line, "app+0x11f3". */
char *frame_position(const struct frame *frame);

/* The same without the folder. */
char *frame_short_position(const struct frame *frame);

/* The part of a key that tells places apart. */
char *place_key(const struct place *place);

/* The position, then " in FUNCTION" if that is known. */
char *frame_describe(const struct frame *frame);

/* Why the code that made the call has no line, or null if it has one. */
char *place_note(const struct place *place);

#endif
