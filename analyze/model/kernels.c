#include "analyze/model/kernels.h"

#include "analyze/base/table.h"

GArray *kernels_pending(const struct streams *streams)
{
    GArray *kernels = g_array_new(FALSE, FALSE, sizeof(struct queued_kernel));
    g_autoptr(GHashTable) positions = table_new(NULL); /* from 1 */
    for (const GList *link = streams->pending.tail; link; link = link->prev) {
        const struct work *work = link->data;
        if (work->kind != WORK_KERNEL && work->kind != WORK_GRAPH && work->kind != WORK_NCCL) {
            continue;
        }
        struct queued_kernel kernel = {.launch = work->call, .name = work_name(work)};
        int64_t key = table_pair(work->call.site->id, g_quark_from_static_string(kernel.name));
        if (!table_get(positions, key)) {
            g_array_append_val(kernels, kernel);
            table_set(positions, key, GUINT_TO_POINTER(kernels->len));
        }
        g_array_index(kernels, struct queued_kernel, GPOINTER_TO_UINT(table_get(positions, key)) - 1).count++;
    }
    return kernels;
}
