#include "analyze/rules/gpu_mpi/hazards.h"

#include "analyze/base/table.h"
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
    bool writes;
};

struct span {
    uint64_t first;
    uint64_t last;
    bool solid; /* it touches every byte; otherwise only these two are sure */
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
    ((struct hazards *)hazards)->by_allocation = table_new(free_uses);
}

void hazards_clear(void *hazards)
{
    g_hash_table_unref(((struct hazards *)hazards)->by_allocation);
}

/* A kernel's pointers are named "arg2", or "arg2+8" inside a struct. */
static bool may_write(const struct work *work, const struct buffer *buffer)
{
    if (work->kind != WORK_KERNEL) {
        return buffer->access != ACCESS_READ;
    }
    guint64 parameter = 0;
    return !g_str_has_prefix(buffer->role, "arg") ||
           !g_ascii_string_to_unsigned(buffer->role + strlen("arg"), 10, 0, G_MAXINT, &parameter, NULL) ||
           !name_has_const_pointer(work_name(work), (int)parameter);
}

/* Pageable memory has no allocation, and a copy is done with it on return. */
static void add_uses(struct hazards *hazards, struct work *work, const struct call *call)
{
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (!buffer->allocation ||
            (work->kind != WORK_KERNEL && (buffer->bytes <= 0 || buffer->access == ACCESS_NAMED))) {
            continue;
        }
        GQueue *uses = table_get(hazards->by_allocation, (int64_t)buffer->allocation);
        if (!uses) {
            uses = g_queue_new();
            table_set(hazards->by_allocation, (int64_t)buffer->allocation, uses);
        }
        struct use use = {.call = *call, .buffer = buffer, .writes = may_write(work, buffer)};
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

/* Where a call has two buffers, the keys for each begin as its name does: sendbuf, sendtype, send_bytes. */
static bool message_is_solid(const struct call *call, const struct buffer *buffer)
{
    g_autofree char *side = g_strndup(buffer->role, strcspn(buffer->role, "_b"));
    g_autofree char *bytes = g_strconcat(side, "_bytes", NULL);
    g_autofree char *type = g_strconcat(side, "type", NULL);
    g_autofree char *count = g_strconcat(side, "count", NULL);
    bool plain_blocks = call_string(call, type) && g_str_has_prefix(call_string(call, type), "MPI_") &&
                        call_int(call, count, 0) > 0;
    return plain_blocks || detail_int(call, bytes, detail_int(call, "bytes", 0)) == buffer->bytes;
}

static struct span span_of(const struct buffer *buffer, bool solid)
{
    return (struct span){buffer->address, buffer->address + (uint64_t)buffer->bytes - 1, solid};
}

static bool surely_touches(struct span span, uint64_t address)
{
    return address == span.first || address == span.last ||
           (span.solid && span.first < address && address < span.last);
}

/* False if the two cannot meet. */
static bool judge(const struct use *use, const struct call *posted, const struct buffer *buffer,
                  enum severity *severity)
{
    if (use->work->kind == WORK_KERNEL) {
        bool whole = buffer->address == buffer->allocation && buffer->bytes >= buffer->allocation_bytes &&
                     message_is_solid(posted, buffer);
        *severity = whole ? SEVERITY_WARNING : SEVERITY_NOTE;
        return true;
    }
    const char *name = use->call.site->name;
    struct span theirs = span_of(use->buffer, !strstr(name, "2D") && !strstr(name, "3D"));
    struct span ours = span_of(buffer, false);
    if (theirs.last < ours.first || ours.last < theirs.first) {
        return false;
    }
    ours.solid = message_is_solid(posted, buffer);
    bool proved = surely_touches(ours, theirs.first) || surely_touches(ours, theirs.last) ||
                  surely_touches(theirs, ours.first) || surely_touches(theirs, ours.last);
    *severity = proved ? SEVERITY_ERROR : SEVERITY_NOTE;
    return true;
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
    for (GList *link = uses ? uses->head : NULL; link;) {
        struct use *use = link->data;
        GList *own = link;
        link = link->next;
        enum severity severity = SEVERITY_NOTE;
        if (may_be_over(model, use, now)) {
            g_queue_delete_link(uses, own);
            free_use(use);
        } else if ((use->writes || buffer->access != ACCESS_READ) &&
                   (!gravest.work || gravest.severity < SEVERITY_ERROR) &&
                   judge(use, posted, buffer, &severity) && (!gravest.work || severity > gravest.severity)) {
            gravest = (struct hazard){severity, use->work, &use->call, use->buffer};
        }
    }
    return gravest;
}
