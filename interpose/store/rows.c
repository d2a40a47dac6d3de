#include "interpose/store/rows.h"

#define LISTED(column) "," #column
#define LAYOUT(name, NAME)                                                                                   \
    case TABLE_##NAME:                                                                                       \
        return (struct row_layout){#name, &NAME##_COLUMNS(LISTED)[1],                                        \
                                   sizeof(struct name##_cells) / sizeof(struct cell)};

struct row_layout row_layout_of(enum row_table table)
{
    switch (table) {
        ROW_TABLES(LAYOUT)
    default:
        return (struct row_layout){0};
    }
}
