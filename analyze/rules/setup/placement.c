#include "analyze/rules/setup/placement.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/setup/circumstances.h"

static void free_seat(void *data)
{
    struct seat *seat = data;
    g_array_unref(seat->tenants);
    g_ptr_array_unref(seat->neighbours);
    g_free(seat);
}

void placement_init(struct placement *placement)
{
    /* The keys are interned. */
    *placement = (struct placement){.by_uuid = g_hash_table_new(NULL, NULL),
                                    .seats = g_ptr_array_new_with_free_func(free_seat),
                                    .unsettled_hosts = g_hash_table_new(NULL, NULL)};
}

void placement_clear(struct placement *placement)
{
    ranks_clear(&placement->traced);
    g_hash_table_unref(placement->unsettled_hosts);
    g_ptr_array_unref(placement->seats);
    g_hash_table_unref(placement->by_uuid);
}

/* Null if the GPU is not identified. */
static struct seat *claim_seat(struct placement *placement, const struct model *model, int device)
{
    const struct gpu *gpu = identified_gpu(model, device);
    struct seat *seat = gpu ? g_hash_table_lookup(placement->by_uuid, gpu->uuid) : NULL;
    if (gpu && !seat) {
        seat = g_new0(struct seat, 1);
        *seat = (struct seat){.gpu = *gpu,
                              .host = model->process->host,
                              .tenants = g_array_new(FALSE, FALSE, sizeof(struct tenant)),
                              .neighbours = g_ptr_array_new()};
        g_hash_table_insert(placement->by_uuid, (void *)gpu->uuid, seat);
        g_ptr_array_add(placement->seats, seat);
    }
    return seat;
}

/* Such a process is where it is for a cause that another rule reports. */
static bool was_misdirected(const struct model *model)
{
    for (guint i = 0; i < model->failures.all->len; i++) {
        const struct failure *failure = model->failures.all->pdata[i];
        if (call_has_class(&failure->call, CLASS_SELECT)) {
            return true;
        }
    }
    return late_visible_devices(model) != NULL;
}

/* A process that ends without any work still shows by its choice where work would go. */
static int find_home(const struct model *model, struct call *evidence, bool *chose)
{
    const struct device_use *busiest = usage_busiest(&model->usage);
    struct device_selection selection = devices_selection(&model->devices, model->process->pid);
    bool selected = selection.call.site && model_origin(model, &selection.call) != ORIGIN_LIBRARY;
    if (!busiest) {
        *evidence = selection.call;
        *chose = true;
        return selected && triage_exited_well(model) ? selection.device : NO_DEVICE;
    }
    const struct call *opener = busiest->creator.site ? &busiest->creator : &busiest->first_work;
    if (call_is(opener, "cudaSetDevice")) {
        *evidence = *opener;
        *chose = true;
    } else {
        *chose = selected && selection.device == busiest->device;
        *evidence = *chose ? selection.call : busiest->first_work;
    }
    return busiest->device;
}

/* A rank's processes come one after another. */
static void add_tenant(struct seat *seat, const struct tenant *tenant)
{
    guint count = seat->tenants->len;
    if (count == 0 ||
        g_array_index(seat->tenants, struct tenant, count - 1).choice.rank != tenant->choice.rank) {
        g_array_append_vals(seat->tenants, tenant, 1);
    }
}

void placement_add(struct placement *placement, const struct model *model)
{
    const struct process *process = model->process;
    ranks_add(&placement->traced, process->rank);
    placement->size = MAX(placement->size, MAX(process->world_size, process->launcher_size));
    int count = (int)g_hash_table_size(model->reader->gpus);
    bool finished = triage_exited_well(model) || process->replaced;
    if (count == 0 && !finished) {
        g_hash_table_add(placement->unsettled_hosts, (void *)process->host);
    }

    struct call evidence = {0};
    struct tenant tenant = {0};
    tenant.device = find_home(model, &evidence, &tenant.chose);
    struct seat *home = claim_seat(placement, model, tenant.device);
    if (home && !was_misdirected(model)) {
        tenant.choice = quote_call(model, &evidence);
        add_tenant(home, &tenant);
    }
    for (int device = 0; device < count; device++) {
        struct seat *seat = claim_seat(placement, model, device);
        const struct device_use *use = table_get(model->usage.by_device, device);
        if (!seat) {
            continue;
        }
        seat->in_use |= seat == home || (use && use->work_count > 0);
        seat->may_be_in_use |=
            (!home && !finished) ||
            (use && use->context.site &&
             (!finished || process_may_lack_calls(process, use->context.start_ns, INT64_MAX)));
        if (home && seat != home && seat->gpu.name == home->gpu.name &&
            !g_ptr_array_find(home->neighbours, seat, NULL)) {
            g_ptr_array_add(home->neighbours, seat);
        }
    }
}

const struct seat *placement_idle_neighbour(const struct seat *seat)
{
    const struct seat *idle = NULL;
    for (guint i = 0; i < seat->neighbours->len; i++) {
        const struct seat *neighbour = seat->neighbours->pdata[i];
        if (!neighbour->in_use && (!idle || (idle->may_be_in_use && !neighbour->may_be_in_use))) {
            idle = neighbour;
        }
    }
    return idle;
}

bool placement_is_surely_idle(const struct placement *placement, const struct seat *seat)
{
    struct rank_range traced = ranks_range(&placement->traced, 0);
    return !seat->in_use && !seat->may_be_in_use &&
           !g_hash_table_contains(placement->unsettled_hosts, seat->host) && traced.first == 0 &&
           traced.last >= placement->size - 1;
}
