/* The part of a reader that gives stacks their symbols, on demand. reader.h declares what others call. */
#ifndef P2PTRACE_ANALYZE_STACKS_H
#define P2PTRACE_ANALYZE_STACKS_H

#include "analyze/trace/reader.h"

void stacks_init(struct reader *reader);
void stacks_clear(struct reader *reader);

/* Keeps a journal's frame for later. Those of a stack come in order. */
void stacks_take_frame(const struct reader *reader, const struct frame_cells *row);

#endif
