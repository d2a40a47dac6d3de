/* Preloaded under Helgrind, which cannot see GLib's locks: they are made of futexes. */
#include <glib.h>
#include <valgrind/helgrind.h>

#define WRAPPER(function) I_WRAP_SONAME_FNNAME_ZU(libglibZhZa, function)

void WRAPPER(g_mutex_lock)(GMutex *lock);
void WRAPPER(g_mutex_unlock)(GMutex *lock);
void WRAPPER(g_cond_wait)(GCond *condition, GMutex *lock);

void WRAPPER(g_mutex_lock)(GMutex *lock)
{
    OrigFn real;
    VALGRIND_GET_ORIG_FN(real);
    CALL_FN_v_W(real, lock);
    ANNOTATE_HAPPENS_AFTER(lock);
}

void WRAPPER(g_mutex_unlock)(GMutex *lock)
{
    OrigFn real;
    VALGRIND_GET_ORIG_FN(real);
    ANNOTATE_HAPPENS_BEFORE(lock);
    CALL_FN_v_W(real, lock);
}

void WRAPPER(g_cond_wait)(GCond *condition, GMutex *lock)
{
    OrigFn real;
    VALGRIND_GET_ORIG_FN(real);
    ANNOTATE_HAPPENS_BEFORE(lock);
    CALL_FN_v_WW(real, condition, lock);
    ANNOTATE_HAPPENS_AFTER(lock);
}
