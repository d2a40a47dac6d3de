/* Tells by its start whether a symbol's name may be CUDA's, NCCL's or MPI's. */
#ifndef P2PTRACE_TRACED_NAMES_H
#define P2PTRACE_TRACED_NAMES_H

#include "interpose/base/loader.h"

/* Sanitizers call dlsym before they can serve strcmp or malloc, so this uses no library function. */
BEFORE_SANITIZER static inline bool name_may_be_traced(const char *name)
{
    name += name[0] == '_' && name[1] == '_' ? 2 : 0;
    bool is_cuda = name[0] == 'c' && name[1] == 'u' &&
                   ((name[2] >= 'A' && name[2] <= 'Z') || (name[2] == 'd' && name[3] == 'a') ||
                    (name[2] == 'p' && name[3] == 't'));
    bool is_nccl = name[0] == 'n' && name[1] == 'c' && name[2] == 'c' && name[3] == 'l';
    name += name[0] == 'P';
    bool is_mpi = ((name[0] == 'M' && name[1] == 'P' && name[2] == 'I') ||
                   (name[0] == 'm' && name[1] == 'p' && name[2] == 'i')) &&
                  name[3] == '_';
    return is_cuda || is_nccl || is_mpi;
}

#endif
