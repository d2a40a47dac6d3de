#include "analyze/summary/grid.h"

#include "analyze/base/text.h"

#include <string.h>

void grid_add_row(GPtrArray *grid)
{
    g_ptr_array_add(grid, g_ptr_array_new_with_free_func(g_free));
}

void grid_take(GPtrArray *grid, char *text)
{
    g_ptr_array_add(grid->pdata[grid->len - 1], text_escape(text));
    g_free(text);
}

void grid_add(GPtrArray *grid, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    grid_take(grid, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

GPtrArray *grid_new(const char *const *titles)
{
    GPtrArray *grid = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    grid_add_row(grid);
    for (; *titles; titles++) {
        grid_add(grid, "%s", *titles);
    }
    return grid;
}

static int width_of(const GPtrArray *row, guint column)
{
    return column < row->len ? (int)g_utf8_strlen(row->pdata[column], -1) : 0;
}

static void print_row(FILE *out, const GPtrArray *row, const int *widths, guint columns,
                      const char *alignment)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < MIN(row->len, columns); i++) {
        int padding = widths[i] - width_of(row, i);
        bool right = i < strlen(alignment) && alignment[i] == 'r';
        g_string_append_printf(line, "%*s%s%*s  ", right ? padding : 0, "", (const char *)row->pdata[i],
                               right ? 0 : padding, "");
    }
    print_line(out, "  %s", g_strchomp(line->str));
}

guint grid_rows_shown(guint rows, guint most_rows)
{
    /* Saying that one row is left out takes as much room as the row. */
    return rows - 1 == most_rows ? rows : MIN(rows, most_rows);
}

void grid_print(FILE *out, GPtrArray *grid, const char *alignment, guint most_rows)
{
    guint shown = grid_rows_shown(grid->len - 1, most_rows);
    guint columns = ((const GPtrArray *)grid->pdata[0])->len;
    int *widths = g_new0(int, columns);
    for (guint row = 0; row <= shown; row++) {
        for (guint i = 0; i < columns; i++) {
            widths[i] = MAX(widths[i], width_of(grid->pdata[row], i));
        }
    }
    for (guint row = 0; shown > 0 && row <= shown; row++) {
        print_row(out, grid->pdata[row], widths, columns, alignment);
    }
    if (shown < grid->len - 1) {
        print_line(out, "  and %u more; 'p2ptrace summary --all' prints them", grid->len - 1 - shown);
    }
    g_free(widths);
    g_ptr_array_unref(grid);
}
