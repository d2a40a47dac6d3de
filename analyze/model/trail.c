#include "analyze/model/trail.h"

static GBytes *intern(GBytes *trail)
{
    static GMutex lock;
    static GHashTable *interned;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!interned) {
        interned = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    }
    GBytes *known = g_hash_table_lookup(interned, trail);
    if (!known) {
        known = g_bytes_ref(trail);
        g_hash_table_add(interned, known);
    }
    return known;
}

GBytes *trail_of_site(struct reader *reader, const struct site *site)
{
    const GArray *frames = reader_stack(reader, site)->frames;
    struct trail_step *steps = g_new(struct trail_step, frames->len + 1);
    steps[0] = (struct trail_step){.function = site->name};
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        steps[i + 1] = (struct trail_step){frame->function, frame->file};
    }
    g_autoptr(GBytes) trail = g_bytes_new_take(steps, (frames->len + 1) * sizeof *steps);
    return intern(trail);
}
