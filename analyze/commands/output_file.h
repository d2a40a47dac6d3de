/* Writing the file that -o names: whole or not at all, and never over a trace. */
#ifndef P2PTRACE_ANALYZE_OUTPUT_FILE_H
#define P2PTRACE_ANALYZE_OUTPUT_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef bool file_filler(const char *path, void *data, GError **error);

/* Has an empty file beside `path` filled, and then renames it. Errors leave out the path. */
bool output_replace(const char *path, file_filler *fill, void *data, GError **error);

/* Returns false if what it printed should not be kept, and has then said why. */
typedef bool output_printer(FILE *out, void *data);

/*
 * For a file that is not itself a trace. "-" is stdout, and a pipe or a device is written in place.
 * Returns false after saying why.
 */
bool output_print(const char *path, output_printer *print, void *data);

#endif
