/* What a slice says: its name, its category and its arguments. */
#ifndef P2PTRACE_ANALYZE_SLICES_H
#define P2PTRACE_ANALYZE_SLICES_H

#include "analyze/export/arrows.h"
#include "analyze/trace/reader.h"

json_t *slice_of_call(struct reader *reader, const struct call *call);

/* One end of an arrow. Both ends take the same id, from 1. */
json_t *slice_of_message(const struct arrow *arrow, const struct arrow_end *end, int64_t id);

/* Takes the arguments, which may be null. */
json_t *slice_of_note(json_t *args, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
