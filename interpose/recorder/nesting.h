/* A call that comes while others are open on its thread. */
#ifndef P2PTRACE_NESTING_H
#define P2PTRACE_NESTING_H

#include "interpose/recorder/writer.h"

/* The cuCtxGetDevice in each cudaGetDevice would be two fifths of PyTorch's calls. */
static inline bool nesting_is_echo(const struct writer *writer, const struct signature *signature)
{
    return writer->depth > 0 && signature->row->is_echo &&
           writer->calls[writer->depth - 1].signature->row->classes == CLASS_QUERY;
}

/* Ends the open calls that the thread has left without returning, and says whether this one is worth a
 * record. */
bool nesting_admits(struct writer *writer, const struct site_use *use, const void *arguments,
                    enum argument_source source, uintptr_t sp);

#endif
