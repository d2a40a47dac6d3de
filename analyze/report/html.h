/* Writing a page of bounded size, in which a trace's text stays text. */
#ifndef P2PTRACE_ANALYZE_HTML_H
#define P2PTRACE_ANALYZE_HTML_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct html {
    FILE *out;
    size_t written;
    size_t limit; /* which lists stop at */
};

/*
 * The format is markup, and each %s is text: it is escaped, and cut short if it is huge. Attributes need
 * their quotes. The other conversions are %d, %u, PRId64 and %%.
 */
void html_print(struct html *html, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* An element of that class, which holds the text and frees it. A null text gives nothing. */
void html_take(struct html *html, const char *tag, const char *class, char *text);

/* Gives what follows so many bytes. */
void html_allow(struct html *html, size_t bytes);

/* The condition of a loop over a list: whether this item exists, and there is room for it. */
bool html_fits(const struct html *html, guint index, guint count, guint most);

/* After such a loop: says how many items were left out, if any, and which command prints them. */
void html_admit(struct html *html, guint shown, guint count, const char *noun, const char *command);

#endif
