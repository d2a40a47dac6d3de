#include "interpose/process/trace_files.h"

#include "interpose/base/memory.h"
#include "interpose/base/say.h"
#include "interpose/base/shield.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/copy.h"
#include "interpose/journal/file.h"
#include "interpose/process/identity.h"
#include "interpose/store/store.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Readers pass over a file with this ending, so they never meet a half-written one. */
#define UNFINISHED ".new"
#define ORIGINAL STORE_JOURNAL_SUFFIX STORE_ORIGINAL_SUFFIX

enum {
    STEM_BYTES = 128,
    FOLDER_BYTES = PATH_MAX - 2 * STEM_BYTES,
    MOST_NAMESAKES = 10000,
    FOLDER_MODE = S_IRWXU | S_IRWXG | S_IROTH | S_IXOTH,
};

/* A forked child inherits this, and so joins its parent's launch. */
static char launch[NAME_MAX + 1];

static PROCESS_LOCAL struct {
    char folder[FOLDER_BYTES];
    char spool[FOLDER_BYTES]; /* empty without one */
    char stem[STEM_BYTES];
    char paths[2][PATH_MAX];
    bool has_copy; /* in the folder, in place of the link to the spool */
} files;

/* Two can be in use at once. */
static const char *path_in(const char *folder, const char *ending)
{
    static unsigned turn;
    char *path = files.paths[turn++ % 2];
    stpcpy(stpcpy(stpcpy(stpcpy(path, folder), "/"), files.stem), ending);
    return path;
}

static void make_portable(char *name)
{
    for (; *name != '\0'; name++) {
        if (!(isascii(*name) && isalnum(*name)) && strchr("._-", *name) == NULL) {
            *name = '-';
        }
    }
}

static void name_launch(const struct settings *settings, const struct launcher *launcher, const char *host)
{
    if (settings->launch != NULL) {
        snprintf(launch, sizeof launch, "%s", settings->launch);
    } else if (launch[0] == '\0') {
        if (launcher->name != NULL) {
            snprintf(launch, sizeof launch, "%s-%s", launcher->name, launcher->job);
        } else {
            const struct program_start *start = identity_program_start();
            snprintf(launch, sizeof launch, "%s-%d-%lld", host, (int)start->pid, (long long)start->time);
        }
        make_portable(launch);
    }
}

/* As mkdir -p. `*is_new` is set for the one process that made the last part. */
static bool make_launch_folder(const char *parent, char *folder, bool *is_new)
{
    if (!identity_absolute_path(parent, folder, FOLDER_BYTES - sizeof launch)) {
        errno = ENAMETOOLONG;
        return false;
    }
    stpcpy(stpcpy(folder + strlen(folder), "/"), launch);
    *is_new = mkdir(folder, FOLDER_MODE) == 0;
    if (*is_new || errno != ENOENT) {
        return *is_new || errno == EEXIST;
    }
    for (char *slash = strchr(folder + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool exists = access(folder, F_OK) == 0 || mkdir(folder, FOLDER_MODE) == 0 || errno == EEXIST;
        *slash = '/';
        if (!exists) {
            return false;
        }
    }
    *is_new = mkdir(folder, FOLDER_MODE) == 0;
    return *is_new || errno == EEXIST;
}

static bool is_taken(const char *folder, const char *ending)
{
    struct stat status;
    return lstat(path_in(folder, ending), &status) == 0;
}

/* A name recurs after exec, and among containers. Whoever holds the unfinished file may claim it. */
static bool create_journal(const char *folder, const struct settings *settings, int rank, const char *host)
{
    for (int namesake = 1; namesake <= MOST_NAMESAKES; namesake++) {
        int length = rank == LAUNCHER_UNKNOWN ? 0 : snprintf(files.stem, STEM_BYTES, "rank%d.", rank);
        snprintf(files.stem + length, STEM_BYTES - (size_t)length, namesake == 1 ? "%s.%d" : "%s.%d.%d", host,
                 (int)getpid(), namesake);
        make_portable(files.stem);
        if (!journal_file_create(path_in(folder, STORE_JOURNAL_SUFFIX UNFINISHED),
                                 settings->max_bytes / JOURNAL_BLOCK_BYTES)) {
            if (errno != EEXIST) {
                return false;
            }
        } else if (is_taken(folder, STORE_JOURNAL_SUFFIX) || is_taken(files.folder, STORE_JOURNAL_SUFFIX) ||
                   is_taken(files.folder, STORE_DATABASE_SUFFIX)) {
            journal_file_remove();
        } else {
            return true;
        }
    }
    errno = EEXIST;
    return false;
}

static bool create_spooled_journal(const struct settings *settings, int rank, const char *host)
{
    bool is_new = false;
    if (make_launch_folder(settings->spool, files.spool, &is_new) &&
        create_journal(files.spool, settings, rank, host)) {
        /* Tells readers that this process exists, and where its journal is. */
        if (symlink(path_in(files.spool, STORE_JOURNAL_SUFFIX),
                    path_in(files.folder, STORE_JOURNAL_SUFFIX)) == 0) {
            return true;
        }
        int error = errno;
        journal_file_remove();
        errno = error;
    }
    say("cannot use P2PTRACE_SPOOL=%s (%m); the journal goes in the trace folder", settings->spool);
    files.spool[0] = '\0';
    return false;
}

bool trace_files_create(const struct settings *settings, const struct launcher *launcher)
{
    struct utsname system = {0};
    uname(&system);
    name_launch(settings, launcher, system.nodename);
    bool is_new = false;
    bool created =
        make_launch_folder(settings->directory, files.folder, &is_new) &&
        ((settings->spool != NULL && create_spooled_journal(settings, launcher->rank, system.nodename)) ||
         create_journal(files.folder, settings, launcher->rank, system.nodename));
    if (created) {
        clock_start();
        identity_record(launcher, system.nodename, launch);
        created = journal_file_rename(
            path_in(files.spool[0] != '\0' ? files.spool : files.folder, STORE_JOURNAL_SUFFIX));
    }
    if (!created) {
        say("not recording: cannot write a journal in %s (%m); set %s", settings->directory,
            errno == ENODEV ? "P2PTRACE_SPOOL to a local folder" : "P2PTRACE_DIR to another folder");
    } else if (is_new && !settings->quiet) {
        say("recording to %s", files.folder);
    }
    return created;
}

static bool copy_from_spool(void)
{
    const char *unfinished = path_in(files.folder, STORE_JOURNAL_SUFFIX UNFINISHED);
    bool copied = journal_copy_whole(journal_file_path(), unfinished) &&
                  rename(unfinished, path_in(files.folder, STORE_JOURNAL_SUFFIX)) == 0;
    if (!copied) {
        unlink(unfinished);
    }
    return copied;
}

/* On this node, readers follow the second link to the journal itself, and miss nothing that comes later. */
void trace_files_publish(void)
{
    if (files.spool[0] == '\0') {
        journal_copy_to_disk(journal_file_path());
    } else if (files.has_copy || symlink(journal_file_path(), path_in(files.folder, ORIGINAL)) == 0) {
        files.has_copy = copy_from_spool() || files.has_copy;
        if (!files.has_copy) {
            unlink(path_in(files.folder, ORIGINAL));
        }
    }
}

void trace_files_refresh(void)
{
    if (files.has_copy) {
        journal_copy_pulse(path_in(files.folder, STORE_JOURNAL_SUFFIX));
    } else if (files.spool[0] == '\0') {
        journal_copy_to_disk(journal_file_path());
    }
}

/* The link takes the copy's place again, since a stale copy would pass for the state at a later kill. */
void trace_files_withdraw(void)
{
    trace_files_refresh();
    if (files.has_copy) {
        files.has_copy =
            rename(path_in(files.folder, ORIGINAL), path_in(files.folder, STORE_JOURNAL_SUFFIX)) != 0;
    }
}

void trace_files_finish(void)
{
    struct shield shield;
    shield_raise(&shield);
    bool is_spooled = files.spool[0] != '\0';
    struct store_error error;
    journal_file_release_pages();
    bool in_folder = store_convert_finished_journal(journal_file_path(),
                                                    path_in(files.folder, STORE_DATABASE_SUFFIX), &error);
    if (in_folder) {
        unlink(path_in(files.folder, STORE_JOURNAL_SUFFIX));
    } else {
        in_folder = is_spooled && copy_from_spool();
        const char *journal = in_folder ? path_in(files.folder, STORE_JOURNAL_SUFFIX) : journal_file_path();
        if (access(journal, F_OK) != 0 && errno != EACCES) {
            journal_file_note_loss();
        } else if (journal_file_may_complain()) {
            say("no database written (%s); p2ptrace reads the journal instead: %s", error.text, journal);
        }
    }
    if (is_spooled && in_folder) {
        journal_file_remove();
        rmdir(files.spool);
    }
    shield_lower(&shield);
}
