/* For suggesting what a mistyped name was meant to be. */
#ifndef P2PTRACE_ANALYZE_NEAREST_H
#define P2PTRACE_ANALYZE_NEAREST_H

/* The name, of a list that ends with a null, that is most like the text. The first wins a tie. */
const char *nearest_name(const char *text, const char *const *names);

#endif
