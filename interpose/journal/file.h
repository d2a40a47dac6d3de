/* The journal as a file: created, grown and mapped. No descriptor stays open for the program to close. */
#ifndef P2PTRACE_JOURNAL_FILE_H
#define P2PTRACE_JOURNAL_FILE_H

#include "include/journal.h"

/* Null until the file has been created. */
extern struct journal_header *journal_header;

/* The functions below need the lock, and set errno when they fail. */

/* Fails with EEXIST rather than replace a file. */
bool journal_file_create(const char *path, size_t block_limit);
bool journal_file_rename(const char *path);
void journal_file_remove(void);
const char *journal_file_path(void);

/* A block that has never been used, or null. After a lasting failure to grow, the limit is what the file has.
 */
struct journal_block *journal_file_next_block(void);

/* The block that will come next, the first time that it is asked for; else null. */
struct journal_block *journal_file_upcoming_block(void);

/* Gets a block's pages ready. It is slow and needs no lock, so it is best done outside. */
void journal_file_populate(struct journal_block *block);
size_t journal_file_block_limit(void);

/* The rest need no lock. */

/* True once: one cause, such as a full disk, makes several things fail, and gets one message. */
bool journal_file_may_complain(void);

/* Says, once, that someone has removed or truncated the file. */
void journal_file_note_loss(void);
bool journal_file_is_lost(void);

/* For SIGBUS. If the address is the journal's, puts plain memory in the place of its page and is true. */
bool journal_file_replace_page(uintptr_t address);

/* Before the file is mapped anew: pages count towards the size of the process once for each mapping. */
void journal_file_release_pages(void);

/* Counts something that later calls needed and that found no room. */
void journal_count_lost_fact(void);

#endif
