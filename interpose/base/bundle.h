/*
 * A tarball brings its own SQLite and libunwind. They have names of their own, since the loader would give a
 * loaded library to anyone who later asks for its name, the program included.
 */
#ifndef P2PTRACE_BUNDLE_H
#define P2PTRACE_BUNDLE_H

#include <limits.h>

/* What to open for a library: the bundled copy, whose path is then in the buffer, or else the name itself. */
const char *bundle_choose(const char *name, char path[PATH_MAX]);

#endif
