/* Lines of source files, from under one folder and nowhere else, whatever paths a trace holds. */
#ifndef P2PTRACE_ANALYZE_SOURCES_H
#define P2PTRACE_ANALYZE_SOURCES_H

#include <glib.h>
#include <stdbool.h>

struct source_excerpt {
    char *path; /* below the root */
    bool moved; /* the trace names another path, which ends alike */
    int first_line;
    GPtrArray *lines; /* in UTF-8, without tabs or line ends */
};

/* The folder's real path, ending with a slash. */
char *source_root_resolve(const char *folder, GError **error);

/* The lines around that one. The error says why there are none. Clear the excerpt either way. */
bool source_excerpt_read(struct source_excerpt *excerpt, const char *root, const char *file, int line,
                         GError **error);
void source_excerpt_clear(struct source_excerpt *excerpt);

#endif
