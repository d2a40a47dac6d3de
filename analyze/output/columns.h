/* Text in two columns, as wide as the terminal. Everything is escaped here. */
#ifndef P2PTRACE_ANALYZE_COLUMNS_H
#define P2PTRACE_ANALYZE_COLUMNS_H

#include <stdbool.h>
#include <stdio.h>

enum tone {
    TONE_PLAIN,
    TONE_HEADING,
    TONE_FAINT,
    TONE_CONTRAST, /* red on the left, and green on the right */
};

struct cells;

/* Sets the texts in another medium than a terminal. They are not yet escaped, and none is cut short. */
struct layout {
    void (*across)(void *medium, enum tone tone, int indent, const char *text);
    void (*cells)(void *medium, const struct cells *cells);
};

struct columns {
    FILE *out;
    int width;
    bool has_colour;
    const struct layout *layout; /* null for a terminal */
    void *medium;
};

/* Goes by COLUMNS, NO_COLOR and TERM, and by whether the stream is a terminal. */
struct columns columns_for(FILE *out);

/* A text across both columns. Lines after the first are indented further. */
void columns_print_across(const struct columns *columns, enum tone tone, int indent, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

struct cells {
    const char *label; /* for a narrow column of its own, or null */
    int label_width;
    const char *left; /* either may be null */
    const char *right;
    int marker; /* between the two */
    enum tone tone;
    int most_lines; /* a text that needs more is cut short */
};

void columns_print(const struct columns *columns, struct cells cells);

#endif
