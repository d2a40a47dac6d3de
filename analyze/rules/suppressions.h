/* Findings that the user has accepted. docs/suppressions.md has the file's format. */
#ifndef P2PTRACE_ANALYZE_SUPPRESSIONS_H
#define P2PTRACE_ANALYZE_SUPPRESSIONS_H

#include <glib.h>
#include <stdbool.h>

/* One line of a file. It matches a call that meets all its conditions; those that it lacks are null. */
struct suppression {
    GHashTable *rules; /* as in rule_set.h */
    char *function;
    char *path;

    const char *file; /* interned */
    int line;
    char *text;
    bool used; /* set once the check is complete: until then, threads share it */
};

/* A new array of struct suppression. */
GPtrArray *suppressions_new(void);

/* Appends a file's. An error names the file and the line. */
bool suppressions_read(GPtrArray *suppressions, const char *path, GError **error);

/* It must match both. The trail is as in trail.h, or null for a finding about no call. */
bool suppression_matches_rule(const struct suppression *suppression, const char *rule);
bool suppression_matches_trail(const struct suppression *suppression, GBytes *trail);

#endif
