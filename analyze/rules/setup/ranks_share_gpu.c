#include "analyze/rules/rule.h"
#include "analyze/rules/setup/nccl_duplicates.h"
#include "analyze/rules/setup/placement.h"

#define CHOOSE_BY_LOCAL_RANK                                                                                 \
    "give cudaSetDevice the rank on the node (MPI_Comm_split_type gives it) modulo the count of devices"

struct job_state {
    struct placement placement;
    GHashTable *joiners;
};

static void init_job(void *data)
{
    struct job_state *job = data;
    placement_init(&job->placement);
    job->joiners = nccl_duplicates_new();
}

static void clear_job(void *data)
{
    struct job_state *job = data;
    g_hash_table_unref(job->joiners);
    placement_clear(&job->placement);
}

static void init_process(void *creations)
{
    *(GArray **)creations = g_array_new(FALSE, FALSE, sizeof(struct call));
}

static void clear_process(void *creations)
{
    g_array_unref(*(GArray **)creations);
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    nccl_duplicates_observe(*(GArray **)inquiry->process_state, call);
}

static void check(const struct inquiry *inquiry)
{
    struct job_state *job = inquiry->job_state;
    placement_add(&job->placement, inquiry->model);
    nccl_duplicates_add(job->joiners, inquiry->model, *(GArray **)inquiry->process_state);
}

static void explain_refusal(struct finding *finding, const GArray *joiners, const struct joiner *refused,
                            const struct seat *seat)
{
    const struct joiner *first = &g_array_index(joiners, struct joiner, 0);
    const struct joiner *second = first + 1;
    finding_say(finding, "NCCL refused a communicator whose ranks %d and %d are on one GPU", first->rank,
                second->rank);
    finding_quote(finding, NULL, "both are on %s of %s", first->uuid, seat ? seat->host : "one node");
    finding_quote(finding, &first->call, "rank %d of the communicator", first->rank);
    if (second->call.text != first->call.text) {
        finding_quote(finding, &second->call, "rank %d of the communicator", second->rank);
    }
    if (refused->failure.name != refused->call.name) {
        finding_quote(finding, &refused->failure, "the refusal");
    }
    finding_advise(finding, "NCCL needs a GPU for each rank: start no more ranks on a node than it has GPUs, "
                            "and before this call " CHOOSE_BY_LOCAL_RANK);
}

/* Returns whether NCCL refused the communicator. */
static bool report_refusal(const struct inquiry *inquiry, const GArray *joiners, const struct seat *seat)
{
    const struct joiner *refused = NULL;
    bool gave_up = false;
    for (guint i = 0; i < joiners->len; i++) {
        const struct joiner *joiner = &g_array_index(joiners, struct joiner, i);
        if (joiner->failure.text) {
            inquiry_overrule(inquiry, &joiner->failure);
            refused = refused ? refused : joiner;
            gave_up |= joiner->gave_up;
        }
    }
    for (guint i = 0; refused && i < joiners->len; i++) {
        const struct quote *call = &g_array_index(joiners, struct joiner, i).call;
        struct finding *finding =
            inquiry_flag_with(inquiry, &refused->call, call, SEVERITY_ERROR, refused->uuid);
        if (finding) {
            explain_refusal(finding, joiners, refused, seat);
            finding->explains_end = gave_up;
        }
    }
    return refused != NULL;
}

static char *describe_tenants(const struct seat *seat)
{
    struct ranks ranks = {0};
    for (guint i = 0; i < seat->tenants->len; i++) {
        ranks_add(&ranks, g_array_index(seat->tenants, struct tenant, i).choice.rank);
    }
    char *text = ranks_describe(&ranks);
    ranks_clear(&ranks);
    return text;
}

static void explain_pile(struct finding *finding, const struct seat *seat, const struct seat *idle)
{
    g_autofree char *who = describe_tenants(seat);
    finding_say(finding, "%s share one GPU of %s, while another that they can see is idle", who, seat->host);
    finding_quote(finding, NULL, "shared: %s at %s", seat->gpu.uuid, seat->gpu.pci);
    finding_quote(finding, NULL, "idle: %s at %s", idle->gpu.uuid, idle->gpu.pci);
    for (guint i = 0; i < 2; i++) {
        const struct tenant *tenant = &g_array_index(seat->tenants, struct tenant, i);
        finding_quote(finding, &tenant->choice,
                      tenant->chose ? "rank %d chose device %d" : "rank %d worked on device %d",
                      tenant->choice.rank, tenant->device);
    }
    finding_advise(finding,
                   CHOOSE_BY_LOCAL_RANK "; the world rank will not do when the launcher deals ranks out "
                                        "to the nodes in turn");
}

/* A rank that chose well is on the pile for a cause that another rule reports, and whose cure ends it. */
static bool is_pile(const struct inquiry *inquiry, const struct seat *seat)
{
    int count = 0;
    for (guint i = 0; i < seat->tenants->len && count < 2; i++) {
        const struct tenant *tenant = &g_array_index(seat->tenants, struct tenant, i);
        count += tenant->chose ||
                 !inquiry_has_finding(inquiry, &thread_on_default_device_rule, tenant->choice.rank);
    }
    return count > 1;
}

/* All the piles of a job are one finding, at the first one's line. */
static void report_piles(const struct inquiry *inquiry, const struct placement *placement,
                         GHashTable *refused)
{
    struct quote cause = {0};
    for (guint i = 0; i < placement->seats->len; i++) {
        const struct seat *seat = placement->seats->pdata[i];
        const struct seat *idle = is_pile(inquiry, seat) ? placement_idle_neighbour(seat) : NULL;
        if (!idle || g_hash_table_contains(refused, seat->gpu.uuid)) {
            continue;
        }
        if (!placement_is_surely_idle(placement, idle)) {
            inquiry_omit(inquiry, "ranks share a GPU while another seems idle, but a rank that is untraced, "
                                  "unfinished or lacks calls may use that one");
            continue;
        }
        cause = cause.text ? cause : g_array_index(seat->tenants, struct tenant, 0).choice;
        g_autofree char *who = describe_tenants(seat);
        g_autofree char *subject = g_strdup_printf("%s on %s", who, seat->host);
        for (guint j = 0; j < seat->tenants->len; j++) {
            const struct quote *choice = &g_array_index(seat->tenants, struct tenant, j).choice;
            struct finding *finding = inquiry_flag_with(inquiry, &cause, choice, SEVERITY_WARNING, subject);
            if (finding) {
                explain_pile(finding, seat, idle);
            }
        }
    }
}

static int compare_first_ranks(const void *left, const void *right)
{
    const struct joiner *a = &g_array_index((const GArray *)left, struct joiner, 0);
    const struct joiner *b = &g_array_index((const GArray *)right, struct joiner, 0);
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void conclude(const struct inquiry *inquiry)
{
    const struct job_state *job = inquiry->job_state;
    g_autoptr(GHashTable) refused = g_hash_table_new(NULL, NULL); /* interned UUIDs */
    g_autoptr(GList) groups = g_list_sort(g_hash_table_get_values(job->joiners), compare_first_ranks);
    for (const GList *group = groups; group; group = group->next) {
        const GArray *joiners = group->data;
        const char *uuid = g_array_index(joiners, struct joiner, 0).uuid;
        if (joiners->len > 1 &&
            report_refusal(inquiry, joiners, g_hash_table_lookup(job->placement.by_uuid, uuid))) {
            g_hash_table_add(refused, (void *)uuid);
        }
    }
    report_piles(inquiry, &job->placement, refused);
}

const struct rule ranks_share_gpu_rule = {
    .name = "ranks-share-gpu",
    .summary = "Ranks pile on one GPU while another idles, or NCCL refuses two ranks on one GPU",
    .explanation =
        "Two or more ranks do most of their work on one GPU, while another of the same model, which they\n"
        "can see, gets no work from any rank. Either no rank chose a device, or they chose by world rank\n"
        "and the launcher dealt the ranks out to the nodes in turn. GPUs are compared by UUID. A rank that\n"
        "ends without any work counts for the device that it selected.\n"
        "\n"
        "It also fires when creating an NCCL communicator fails with `ncclInvalidUsage` and two of its\n"
        "ranks are on one GPU, whether or not another is idle.\n"
        "\n"
        "Choose the rank on the node modulo the count of devices.\n"
        "\n"
        "Severity: warning; an error when NCCL refuses.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- more ranks than GPUs, when every GPU is in use;\n"
        "- every rank on ordinal 0 of its own visible GPU;\n"
        "- ranks that cannot see the idle GPU, and NCCL ranks with different `NCCL_HOSTID`;\n"
        "- ranks whose choice failed, came through a late `CUDA_VISIBLE_DEVICES`, or did not reach the\n"
        "  thread that works: other rules say so.\n"
        "\n"
        "It is listed as not checked when a rank that could use the idle GPU is untraced, has not got as "
        "far\n"
        "as its first work, or lacks calls. It cannot know that another job uses that GPU.\n",
    .layers = LAYER_DRIVER | LAYER_NCCL,
    .per_process = {sizeof(GArray *), init_process, clear_process},
    .per_job = {sizeof(struct job_state), init_job, clear_job},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
