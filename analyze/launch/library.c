#include "analyze/launch/library.h"

#include "analyze/base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libp2ptrace.so"
#define SEPARATORS " :"

static char *find_folder(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *self = g_file_read_link("/proc/self/exe", &error);
    if (!self) {
        print_diagnostic("cannot find " LIBRARY ": %s", error->message);
        return NULL;
    }
    g_autofree char *own_folder = g_path_get_dirname(self);
    static const char *const places[] = {".", "../lib", "../lib64"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_canonicalize_filename(places[i], own_folder);
        g_autofree char *path = g_build_filename(folder, LIBRARY, NULL);
        if (access(path, R_OK) == 0) {
            return g_steal_pointer(&folder);
        }
    }
    print_diagnostic("cannot find " LIBRARY " in %s, nor in ../lib or ../lib64 from there", own_folder);
    return NULL;
}

/* The loader has no quoting, and expands names such as $LIB. */
static bool is_preloadable(const char *path)
{
    return g_path_is_absolute(path) && !strpbrk(path, SEPARATORS "$");
}

static bool make_link(const char *link, const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(link);
    if (!is_preloadable(link)) {
        return set_error(error, "that path will not do either");
    }
    if (g_mkdir_with_parents(parent, 0700) != 0 || (symlink(folder, link) != 0 && errno != EEXIST)) {
        return set_error(error, "%s", g_strerror(errno));
    }
    g_autofree char *target = g_file_read_link(link, NULL);
    return g_strcmp0(target, folder) == 0 || set_error(error, "something else has that name");
}

/* Under the home folder, which other nodes usually share. The link stays, since a job may outlive us. */
static char *path_through_link(const char *folder)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, folder, -1);
    g_autofree char *link = g_build_filename(g_get_user_cache_dir(), "p2ptrace", name, NULL);
    g_autoptr(GError) error = NULL;
    if (!make_link(link, folder, &error)) {
        print_diagnostic("LD_PRELOAD cannot hold the space, colon or $ in %s, and no link can be made at %s: "
                         "%s. Move p2ptrace, or set XDG_CACHE_HOME",
                         folder, link, error->message);
        return NULL;
    }
    return g_build_filename(link, LIBRARY, NULL);
}

char *library_find(void)
{
    g_autofree char *folder = find_folder();
    if (!folder) {
        return NULL;
    }
    return is_preloadable(folder) ? g_build_filename(folder, LIBRARY, NULL) : path_through_link(folder);
}

/* Ours goes last, because AddressSanitizer insists on being first. It replaces any other copy of itself. */
char *library_preload(const char *library, const char *others)
{
    GString *preload = g_string_new(NULL);
    g_auto(GStrv) paths = g_strsplit_set(others ? others : "", SEPARATORS, -1);
    for (char **path = paths; *path; path++) {
        if (**path && !g_str_equal(path_tail(*path), LIBRARY)) {
            g_string_append_printf(preload, "%s:", *path);
        }
    }
    return g_string_free(g_string_append(preload, library), FALSE);
}
