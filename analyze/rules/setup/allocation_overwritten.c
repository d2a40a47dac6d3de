#include "analyze/base/table.h"
#include "analyze/rules/setup/circumstances.h"

#include <inttypes.h>

/* A live allocation of the program's, and how it was used. */
struct array {
    struct call made;
    uint64_t address;
    int64_t bytes;
    int device;
    int64_t used_ns;      /* when a call last named it */
    struct call home_use; /* the first with its own device current */
    GArray *other_uses;   /* of struct call: the first under each other device; null if there is none */
};

/* An array that was used under its own device and under another. */
struct crossing {
    struct array array; /* without its other uses */
    struct call use;    /* under the other */
};

struct process_state {
    GHashTable *arrays;    /* by address */
    GHashTable *crossings; /* the first for each site that allocates and each other device */
};

static void free_array(void *data)
{
    struct array *array = data;
    g_clear_pointer(&array->other_uses, g_array_unref);
    g_free(array);
}

static void init_process(void *data)
{
    struct process_state *state = data;
    state->arrays = table_new(free_array);
    state->crossings = table_new(g_free);
}

static void clear_process(void *data)
{
    struct process_state *state = data;
    g_hash_table_unref(state->arrays);
    g_hash_table_unref(state->crossings);
}

static void note_allocation(const struct inquiry *inquiry, const struct call *call,
                            const struct buffer *buffer)
{
    const struct process_state *state = inquiry->process_state;
    struct array array = {
        .made = *call, .address = buffer->address, .bytes = buffer->bytes, .device = buffer->device};
    if (model_origin(inquiry->model, call) == ORIGIN_LIBRARY || call_has_class(call, CLASS_IPC)) {
        g_hash_table_remove(state->arrays, (void *)buffer->address);
    } else if (allocation_was_overwritten(call)) {
        array.device = call->payload->device;
        table_set(state->arrays, -call->id, g_memdup2(&array, sizeof array));
    } else {
        table_set(state->arrays, (int64_t)buffer->address, g_memdup2(&array, sizeof array));
    }
}

static void keep_crossings(const struct process_state *state, const struct array *array)
{
    for (guint i = 0; array->home_use.site && array->other_uses && i < array->other_uses->len; i++) {
        const struct call *use = &g_array_index(array->other_uses, struct call, i);
        struct crossing *crossing = table_claim(
            state->crossings, table_pair(array->made.site->id, use->payload->device), sizeof *crossing);
        if (!crossing->use.site) {
            *crossing = (struct crossing){*array, *use};
            crossing->array.other_uses = NULL;
        }
    }
}

/* Returns whether it is the first under its device. */
static bool add_other_use(struct array *array, const struct call *call)
{
    if (!array->other_uses) {
        array->other_uses = g_array_new(FALSE, FALSE, sizeof *call);
    }
    for (guint i = 0; i < array->other_uses->len; i++) {
        if (g_array_index(array->other_uses, struct call, i).payload->device == call->payload->device) {
            return false;
        }
    }
    g_array_append_vals(array->other_uses, call, 1);
    return true;
}

static void note_use(const struct inquiry *inquiry, const struct call *call, const struct buffer *buffer)
{
    const struct process_state *state = inquiry->process_state;
    const struct allocation *allocation = memory_find(&inquiry->model->memory, buffer->address);
    struct array *array = allocation ? table_get(state->arrays, (int64_t)allocation->address) : NULL;
    if (!array) {
        return;
    }
    array->used_ns = call->start_ns;
    int device = call->payload->device;
    if (device == array->device && !array->home_use.site) {
        array->home_use = *call;
        keep_crossings(state, array);
    } else if (device != array->device && device != NO_DEVICE && add_other_use(array, call)) {
        keep_crossings(state, array);
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    const struct process_state *state = inquiry->process_state;
    if (call->depth > 0 || g_hash_table_size(inquiry->model->reader->gpus) < 2) {
        return;
    }
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (call_has_class(call, CLASS_FREE)) {
            g_hash_table_remove(state->arrays, (void *)buffer->address);
        } else if (buffer->kind == MEMORY_DEVICE) {
            (call_has_class(call, CLASS_ALLOCATE) ? note_allocation : note_use)(inquiry, call, buffer);
        }
    }
}

static bool took_place_of(const struct inquiry *inquiry, const struct crossing *kept,
                          const struct array *lost)
{
    const struct call *made = &kept->array.made;
    int64_t both_exist_ns = MAX(made->end_ns, lost->made.end_ns);
    return kept->use.payload->device == lost->device && made->thread != lost->made.thread &&
           lost->used_ns <= both_exist_ns && lost->made.id < MAX(kept->use.id, kept->array.home_use.id) &&
           (kept->array.bytes == lost->bytes || inquiry_same_cause(inquiry, made, &lost->made));
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct crossing *kept,
                    const struct array *lost)
{
    const struct array *array = &kept->array;
    finding_say(
        finding,
        "two threads seem to have allocated one array: the allocation on device %d is lost, and every "
        "later use goes to the one on device %d",
        lost->device, array->device);
    finding_cite(inquiry, finding, &lost->made,
                 "thread %" PRId64
                 " allocated on device %d; that was never freed, nor used once both existed",
                 lost->made.thread, lost->device);
    finding_cite(inquiry, finding, &array->made, "thread %" PRId64 " allocated on device %d",
                 array->made.thread, array->device);
    finding_cite(inquiry, finding, &array->home_use, "that one was used with device %d current",
                 array->device);
    finding_cite(inquiry, finding, &kept->use, "and with device %d current", lost->device);
    finding_advise(finding,
                   "give each thread a pointer of its own: make the array private or threadprivate, or "
                   "keep one for each device");
}

static int compare_arrays(const void *left, const void *right)
{
    const struct array *a = left;
    const struct array *b = right;
    return (a->made.id > b->made.id) - (a->made.id < b->made.id);
}

static void report_loss(const struct inquiry *inquiry, const struct crossing *kept, const struct array *lost)
{
    const struct model *model = inquiry->model;
    if (process_may_lack_calls(model->process, lost->made.start_ns, INT64_MAX) ||
        reader_is_blind_to(model->reader, "kernel-arguments")) {
        return;
    }
    if (!model->process->exit_ns) {
        inquiry_omit(inquiry, "an allocation is unused so far, but its process did not finish");
        return;
    }
    struct quote cause = quote_cause(model, &lost->made);
    g_autofree char *subject = g_strdup_printf("device %d", lost->device);
    struct finding *finding = inquiry_flag(inquiry, &cause, SEVERITY_WARNING, subject);
    if (finding) {
        explain(inquiry, finding, kept, lost);
    }
}

static void check(const struct inquiry *inquiry)
{
    const struct process_state *state = inquiry->process_state;
    g_autoptr(GList) crossings = g_hash_table_get_values(state->crossings);
    g_autoptr(GList) arrays =
        crossings ? g_list_sort(g_hash_table_get_values(state->arrays), compare_arrays) : NULL;
    for (const GList *lost = arrays; lost; lost = lost->next) {
        const GList *kept = crossings;
        while (kept && !took_place_of(inquiry, kept->data, lost->data)) {
            kept = kept->next;
        }
        if (kept) {
            report_loss(inquiry, kept->data, lost->data);
        }
    }
}

const struct rule allocation_overwritten_rule = {
    .name = "allocation-overwritten",
    .summary = "Threads on different GPUs allocate the same array, and one allocation is lost",
    .explanation =
        "A device array that threads share has one address, whichever device is current. If each thread\n"
        "allocates it, the last one wins, and what looks like a copy on each GPU is one array on one GPU.\n"
        "The trace shows two allocations of one size or from one line, by two threads on two GPUs. One is\n"
        "never freed, nor used once both exist. The other is used with each of the two devices current.\n"
        "\n"
        "Make the array private or `threadprivate`, or keep a pointer for each device.\n"
        "\n"
        "Severity: warning.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- arrays that are private to their threads, even if they leak, or a peer reads them;\n"
        "- a pointer that is reused in a loop, by one thread or by several in turn;\n"
        "- the allocations of libraries.\n"
        "\n"
        "It is listed as not checked if the process did not finish, calls were dropped, or the arguments of\n"
        "kernels are unknown.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER | LAYER_KERNEL_ARGUMENTS,
    .per_process = {sizeof(struct process_state), init_process, clear_process},
    .observe = observe,
    .check = check,
};
