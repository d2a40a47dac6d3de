#include "analyze/symbols/frame_text.h"

#include "analyze/base/text.h"

#include <inttypes.h>
#include <string.h>

static const char *below_current_folder(const char *path)
{
    static _Thread_local const char *folder;
    if (!folder) {
        g_autofree char *current = g_get_current_dir();
        folder = g_intern_string(current);
    }
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

char *frame_position(const struct frame *frame)
{
    if (frame->line) {
        return g_strdup_printf("%s:%d", below_current_folder(frame->file), frame->line);
    }
    if (frame->module) {
        return g_strdup_printf("%s+0x%" PRIx64, path_tail(frame->module), frame->offset);
    }
    return frame->offset ? g_strdup_printf("0x%" PRIx64, frame->offset) : g_strdup("an unknown place");
}

char *frame_short_position(const struct frame *frame)
{
    g_autofree char *position = frame_position(frame);
    return g_strdup(path_tail(position));
}

char *place_key(const struct place *place)
{
    const struct frame *frame = &place->frame;
    return frame->line ? g_strdup_printf("%s:%d", frame->file, frame->line)
                       : g_strdup_printf("%s+%" PRIx64, frame->module ? frame->module : "", frame->offset);
}

char *frame_describe(const struct frame *frame)
{
    g_autofree char *position = frame_position(frame);
    return g_strconcat(position, frame->function ? " in " : NULL, frame->function, NULL);
}

char *place_note(const struct place *place)
{
    const struct frame *caller = &place->caller;
    if (place->from_script) {
        return g_strdup("called from Python, whose lines are not recorded");
    }
    if (caller->module_note) {
        return g_strdup_printf("%s %s, so its lines are not shown", caller->module, caller->module_note);
    }
    if (caller->module && !caller->line) {
        return g_strdup_printf("%s has no line information here; build it with -g", caller->module);
    }
    return NULL;
}
