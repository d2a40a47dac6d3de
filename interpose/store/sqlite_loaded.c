#include "interpose/base/bundle.h"
#include "interpose/base/loader.h"
#include "interpose/base/loader_error.h"
#include "interpose/store/sql.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>

struct sqlite_functions sqlite;

/*
 * Before glibc 2.34, a second namespace gets a second libpthread. That takes over the calling thread and the
 * first one's signals, after which setuid crashes and, before 2.25, raise goes astray.
 */
static bool can_have_namespace(void)
{
    return strverscmp(gnu_get_libc_version(), "2.34") >= 0;
}

static bool load(struct store_error *error)
{
    char path[PATH_MAX];
    /* In a namespace of its own: otherwise the program's copy, with its limits and hooks, would be the one
     * used. */
    const bool is_apart = can_have_namespace();
    void *library = dlmopen(is_apart ? LM_ID_NEWLM : LM_ID_BASE, bundle_choose("libsqlite3.so.0", path),
                            RTLD_NOW | RTLD_LOCAL | (is_apart ? 0 : RTLD_DEEPBIND));
    if (library == NULL) {
        return store_fail(error, "%s", dlerror());
    }
#define X(name) LOADER_BIND(sqlite.name, library, "sqlite3_" #name) &&
    if (!(SQLITE_FUNCTIONS(X) true)) {
        return store_fail(error, "SQLite is older than 3.24");
    }
    if (is_apart) {
        sqlite.config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for every allocation */
    }
    return true;
}

/* Only the first caller tries. Nothing waits for it, because it may itself be waiting for the loader's lock.
 */
bool sqlite_load(struct store_error *error)
{
    static struct store_error cause;
    static bool is_tried;
    static bool is_settled;
    static bool is_loaded;
    if (!__atomic_exchange_n(&is_tried, true, __ATOMIC_RELAXED)) {
        void *earlier = loader_error_set_aside();
        is_loaded = load(&cause);
        loader_error_put_back(earlier);
        __atomic_store_n(&is_settled, true, __ATOMIC_RELEASE);
    }
    if (!__atomic_load_n(&is_settled, __ATOMIC_ACQUIRE)) {
        return store_fail(error, "SQLite was still being loaded");
    }
    return is_loaded || store_fail(error, "%s", cause.text);
}
