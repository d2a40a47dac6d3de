/* Keeps our dealings with the loader from clearing the program's dlerror, or freeing the text that it gave.
 */
#ifndef P2PTRACE_LOADER_ERROR_H
#define P2PTRACE_LOADER_ERROR_H

/* Returns what to pass to loader_error_put_back, which also discards any error of ours. */
void *loader_error_set_aside(void);
void loader_error_put_back(void *error);

#endif
