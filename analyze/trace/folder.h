/* The layout on disk: P2PTRACE_DIR/<launch>/<stem>.db or <stem>.journal. */
#ifndef P2PTRACE_ANALYZE_FOLDER_H
#define P2PTRACE_ANALYZE_FOLDER_H

#include <glib.h>
#include <stdbool.h>

/* $P2PTRACE_DIR, or the library's default. */
const char *folder_default(void);

/* A name for a launch folder that no other launch will have. */
char *folder_name_launch(void);
bool folder_name_is_unique(const char *name);

/* The paths of a folder's databases and journals, less their suffixes: sorted, each once. */
GPtrArray *folder_list_stems(const char *folder, GError **error);

/* 0 if there is no such file. The second is a pipeline's weight for the journal of one of those stems. */
size_t folder_file_bytes(const char *path);
size_t folder_weigh_journal(guint index, void *stems);

/* The subfolders that hold such files, the most recently written first. */
GPtrArray *folder_list_launches(const char *folder);

/* If the journal is a link to a spool file that is not here, says where that is. Otherwise null. */
char *folder_describe_absent_spool(const char *journal);

#endif
