/* Symbols as their authors wrote them. Results are interned. */
#ifndef P2PTRACE_ANALYZE_NAMES_H
#define P2PTRACE_ANALYZE_NAMES_H

#include <stdbool.h>

/* A C++ or Fortran symbol without its mangling or parameter list; any other name unchanged. */
const char *name_demangle(const char *symbol);

/* Whether a C++ function's parameter, counted from 0, is a pointer to const. */
bool name_has_const_pointer(const char *symbol, int parameter);

/* Whether the mangling is a Fortran compiler's. */
bool name_is_fortran(const char *symbol);

#endif
