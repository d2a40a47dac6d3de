/*
 * Which MPI calls are the program's own. A Fortran name is a shim that only leaves a mark: the call is
 * recorded when the bindings pass it on to C, with its arguments converted, under the marked call site.
 */
#ifndef P2PTRACE_MPI_ADMISSION_H
#define P2PTRACE_MPI_ADMISSION_H

#include "interpose/recorder/arrivals.h"

/* Set in a token that is not the recorder's. */
#define ADMISSION_TOKEN (UINT64_C(1) << 63)

/*
 * The code to record a call under, or 0. It may change the caller, and may give the frame a token for
 * admission_end. Under the guard.
 */
uint32_t admission_begin(const struct arrival *arrival, struct entry_frame *frame,
                         struct frame_registers *caller);
void admission_end(uint64_t token, int result);

#endif
