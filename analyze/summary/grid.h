/* A table of text whose columns are as wide as their contents. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_GRID_H
#define P2PTRACE_ANALYZE_SUMMARY_GRID_H

#include <glib.h>
#include <stdio.h>

/* An array of rows. The first is the heading, from a null-terminated list. */
GPtrArray *grid_new(const char *const *titles);
void grid_add_row(GPtrArray *grid);

/* Each adds a cell to the last row. The second takes its text. */
void grid_add(GPtrArray *grid, const char *format, ...) __attribute__((format(printf, 2, 3)));
void grid_take(GPtrArray *grid, char *text);

/*
 * Prints the heading and up to so many rows, says how many were left out, and frees the grid. Without rows it
 * prints nothing. `alignment` has an `r` for each column that is set to the right.
 */
void grid_print(FILE *out, GPtrArray *grid, const char *alignment, guint most_rows);

/* How many of so many rows grid_print shows. */
guint grid_rows_shown(guint rows, guint most_rows);

#endif
