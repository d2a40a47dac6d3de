/* Tells the program's frames from those of the toolkit, the compiler and the system. */
#ifndef P2PTRACE_ANALYZE_PLACE_H
#define P2PTRACE_ANALYZE_PLACE_H

#include "analyze/symbols/frame.h"

#include <stddef.h>

/* Where in the program a call came from. */
struct place {
    struct frame frame;  /* the program's own line or, failing that, its innermost function */
    struct frame caller; /* the program's innermost frame, whether it has a line or not */
    bool during_exit;
    bool from_script; /* Python made the call, through nothing that has lines of the program */
};

/* The frames run from the innermost outwards. With none, the place is all zeros. */
struct place place_of_stack(const struct frame *frames, size_t count);

/* By their addresses, where they have no lines. */
bool places_share_line(const struct place *left, const struct place *right);

/* Whether the path names a library of the system, CUDA, MPI or NCCL that makes calls of its own. */
bool module_is_vendors(const char *path);
bool module_is_mpis(const char *path);

/* Whether it names the Python interpreter, or a module that comes with it. */
bool module_is_pythons(const char *path);

/* Whether it names CUDA Fortran's library, whose calls are the program's but whose lines are not. */
bool module_is_fortran_binding(const char *path);

#endif
