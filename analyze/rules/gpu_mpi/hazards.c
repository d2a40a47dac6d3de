#include "analyze/rules/gpu_mpi/hazards.h"

#include "analyze/base/table.h"
#include "analyze/rules/messages/footprint.h"
#include "analyze/symbols/names.h"

#include <string.h>

/* Of one allocation. It keeps the time for each MPI call bounded. */
enum {
    MOST_USES = 256
};

struct use {
    struct work *work;
    struct call call;
    const struct buffer *buffer;
    bool is_const; /* of a kernel's pointer */
};

static void free_use(void *use)
{
    work_hold(&((struct use *)use)->work, NULL);
    g_free(use);
}

static void free_uses(void *uses)
{
    g_queue_free_full(uses, free_use);
}

void hazards_init(void *hazards)
{
    *(struct hazards *)hazards =
        (struct hazards){.by_allocation = table_new(free_uses), .verdicts = table_new(NULL)};
}

void hazards_clear(void *hazards)
{
    g_hash_table_unref(((struct hazards *)hazards)->by_allocation);
    g_hash_table_unref(((struct hazards *)hazards)->verdicts);
}

/* A kernel's pointers are named "arg2", or "arg2+8" inside a struct. */
static bool is_const(const struct work *kernel, const struct buffer *buffer)
{
    guint64 parameter = 0;
    return g_str_has_prefix(buffer->role, "arg") &&
           g_ascii_string_to_unsigned(buffer->role + strlen("arg"), 10, 0, G_MAXINT, &parameter, NULL) &&
           name_has_const_pointer(work_name(kernel), (int)parameter);
}

static bool recall_const(struct hazards *hazards, const struct work *kernel, const struct buffer *buffer)
{
    if (!g_hash_table_contains(hazards->verdicts, buffer)) {
        g_hash_table_insert(hazards->verdicts, (void *)buffer,
                            is_const(kernel, buffer) ? (void *)buffer : NULL);
    }
    return g_hash_table_lookup(hazards->verdicts, buffer) != NULL;
}

/* Pageable memory has no allocation, and a copy is done with it on return. */
static void add_uses(struct hazards *hazards, struct work *work, const struct call *call)
{
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (!buffer->allocation) {
            continue;
        }
        GQueue *uses = table_get(hazards->by_allocation, (int64_t)buffer->allocation);
        if (!uses) {
            uses = g_queue_new();
            table_set(hazards->by_allocation, (int64_t)buffer->allocation, uses);
        }
        struct use use = {.call = *call,
                          .buffer = buffer,
                          .is_const = work->kind == WORK_KERNEL && recall_const(hazards, work, buffer)};
        work_hold(&use.work, work);
        g_queue_push_head(uses, g_memdup2(&use, sizeof use));
        if (uses->length > MOST_USES) {
            free_use(g_queue_pop_tail(uses));
        }
    }
}

static void add_work(struct hazards *hazards, struct work *work)
{
    if (work->kind == WORK_NCCL) {
        for (guint i = 0; i < work->operations->len; i++) {
            add_uses(hazards, work, &g_array_index(work->operations, struct call, i));
        }
    } else if ((work->kind == WORK_KERNEL || work->kind == WORK_TRANSFER) && !work->inside_mpi &&
               !module_is_mpis(work->call.site->module)) {
        add_uses(hazards, work, &work->call);
    }
}

static void catch_up(struct hazards *hazards, const struct streams *streams, const struct call *now)
{
    const GList *oldest = NULL;
    for (const GList *link = streams->pending.tail;
         link && ((const struct work *)link->data)->call.id > hazards->indexed; link = link->prev) {
        oldest = link;
    }
    for (const GList *link = oldest; link; link = link->next) {
        add_work(hazards, link->data);
    }
    hazards->indexed = now->id;
}

static bool covers(uint64_t address, int64_t bytes, const struct buffer *inner)
{
    return inner->address >= address && inner->address - address + (uint64_t)inner->bytes <= (uint64_t)bytes;
}

/* In place, a gather leaves the rank's own block alone, and an all-gather only reads it. */
static bool spares_own_block(const struct call *posted, const struct buffer *theirs)
{
    const struct buffer *source = call_buffer(posted, "sendbuf");
    return source && source->kind == MEMORY_IN_PLACE && strstr(posted->site->name, "ather") &&
           (theirs->access == ACCESS_READ || !strstr(posted->site->name, "llgather"));
}

/* False if a copy, a fill or an NCCL operation cannot clash with the MPI call. */
static bool judge_ranges(const struct model *model, const struct use *use, const struct call *posted,
                         const struct buffer *buffer, enum severity *severity)
{
    if (!footprints_may_clash(use->buffer, buffer)) {
        return false;
    }
    /* The block of a neighbour that does not exist is not touched, even if it is the first or the last. */
    bool skips_unknown_block = call_has_class(posted, CLASS_NEIGHBOR);
    if (spares_own_block(posted, use->buffer)) {
        const struct comm *comm = comms_of_call(&model->comms, posted);
        skips_unknown_block = !comm || comm->size <= 0 || !footprint_is_dense(posted, buffer) ||
                              strstr(posted->site->name, "atherv");
        int64_t block = skips_unknown_block ? 0 : buffer->bytes / comm->size;
        if (block && covers(buffer->address + (uint64_t)block * (uint64_t)comm->rank, block, use->buffer)) {
            return false;
        }
    }
    bool is_proved = footprints_share_a_byte(&use->call, use->buffer, posted, buffer) &&
                     (!skips_unknown_block || covers(use->buffer->address, use->buffer->bytes, buffer));
    *severity = is_proved ? SEVERITY_ERROR : SEVERITY_NOTE;
    return true;
}

/* False if the two cannot clash. */
static bool judge(const struct model *model, const struct use *use, const struct call *posted,
                  const struct buffer *buffer, bool is_whole, enum severity *severity)
{
    if (use->work->kind == WORK_KERNEL) {
        *severity = is_whole ? SEVERITY_WARNING : SEVERITY_NOTE;
        return !use->is_const || buffer->access != ACCESS_READ;
    }
    return judge_ranges(model, use, posted, buffer, severity);
}

static bool may_be_over(const struct model *model, const struct use *use, const struct call *now)
{
    return use->work->finished || use->work->signalled ||
           process_may_lack_calls(model->process, use->call.start_ns, now->start_ns);
}

struct hazard hazards_find(struct hazards *hazards, const struct model *model, const struct call *now,
                           const struct call *posted, const struct buffer *buffer)
{
    struct hazard gravest = {0};
    catch_up(hazards, &model->streams, now);
    GQueue *uses = table_get(hazards->by_allocation, (int64_t)buffer->allocation);
    if (!uses || uses->length == 0) {
        return gravest;
    }
    /* A pool hands memory out again only behind the work that its last owner had queued. */
    const struct allocation *allocation = memory_find(&model->memory, buffer->address);
    int64_t since = allocation ? allocation->made.id : 0;
    bool is_whole = buffer->address == buffer->allocation && buffer->bytes >= buffer->allocation_bytes &&
                    footprint_is_dense(posted, buffer);
    for (GList *link = uses->head; link && gravest.severity < SEVERITY_ERROR;) {
        struct use *use = link->data;
        GList *own = link;
        link = link->next;
        enum severity severity = SEVERITY_NOTE;
        if (may_be_over(model, use, now)) {
            g_queue_delete_link(uses, own);
            free_use(use);
        } else if (use->call.id > since && judge(model, use, posted, buffer, is_whole, &severity) &&
                   (!gravest.work || severity > gravest.severity)) {
            gravest = (struct hazard){severity, use->work, &use->call, use->buffer};
        }
    }
    return gravest;
}
