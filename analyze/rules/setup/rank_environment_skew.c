#include "analyze/rules/rule.h"
#include "analyze/rules/setup/rank_traits.h"

enum {
    DIFFERENCES_LISTED = 6,
    VARIANTS_LISTED = 4
};

/* The ranks that share one value of a trait. */
struct variant {
    const char *value;
    struct ranks ranks;
    int count;
};

struct comparison {
    const char *name;
    bool is_setting;
    GPtrArray *variants;
    GHashTable *by_identity;
    struct ranks holders;
};

struct job_state {
    GPtrArray *comparisons;
    GHashTable *by_name; /* the keys of this and of by_identity are interned */
    GArray *members;     /* of struct quote: the call with which each rank began to communicate */
};

static void free_variant(void *data)
{
    ranks_clear(&((struct variant *)data)->ranks);
    g_free(data);
}

static void free_comparison(void *data)
{
    struct comparison *comparison = data;
    ranks_clear(&comparison->holders);
    g_hash_table_unref(comparison->by_identity);
    g_ptr_array_unref(comparison->variants);
    g_free(comparison);
}

static void init_job(void *data)
{
    *(struct job_state *)data =
        (struct job_state){g_ptr_array_new_with_free_func(free_comparison), g_hash_table_new(NULL, NULL),
                           g_array_new(FALSE, FALSE, sizeof(struct quote))};
}

static void clear_job(void *data)
{
    struct job_state *job = data;
    g_array_unref(job->members);
    g_hash_table_unref(job->by_name);
    g_ptr_array_unref(job->comparisons);
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct call *first = inquiry->process_state;
    if (!first->site && (call->site->api == API_MPI || call->site->api == API_NCCL) &&
        call_has_class(call, CLASS_LIFECYCLE | CLASS_COLLECTIVE)) {
        *first = *call;
    }
}

static struct comparison *claim_comparison(const struct job_state *job, const struct trait *trait)
{
    struct comparison *comparison = g_hash_table_lookup(job->by_name, trait->name);
    if (!comparison) {
        comparison = g_new0(struct comparison, 1);
        *comparison = (struct comparison){trait->name,
                                          trait->is_setting,
                                          g_ptr_array_new_with_free_func(free_variant),
                                          g_hash_table_new(NULL, NULL),
                                          {0}};
        g_hash_table_insert(job->by_name, (void *)trait->name, comparison);
        g_ptr_array_add(job->comparisons, comparison);
    }
    return comparison;
}

static void add_value(struct comparison *comparison, const char *value, const char *identity, int rank)
{
    if (ranks_contain(&comparison->holders, rank)) {
        return;
    }
    struct variant *variant = g_hash_table_lookup(comparison->by_identity, identity);
    if (!variant) {
        variant = g_new0(struct variant, 1);
        variant->value = value;
        g_hash_table_insert(comparison->by_identity, (void *)identity, variant);
        g_ptr_array_add(comparison->variants, variant);
    }
    ranks_add(&variant->ranks, rank);
    ranks_add(&comparison->holders, rank);
    variant->count++;
}

/* A rank is its first process that communicates. */
static void check(const struct inquiry *inquiry)
{
    const struct job_state *job = inquiry->job_state;
    const struct model *model = inquiry->model;
    const struct call *first = inquiry->process_state;
    int rank = model->process->rank;
    guint count = job->members->len;
    /* In a damaged trace, a lost variable would pass for one that is not set. */
    if (!first->site || model->process->damaged_records ||
        (count > 0 && g_array_index(job->members, struct quote, count - 1).rank == rank)) {
        return;
    }
    struct quote member = quote_cause(model, first);
    g_array_append_val(job->members, member);
    g_autoptr(GArray) traits = rank_traits(model);
    for (guint i = 0; i < traits->len; i++) {
        const struct trait *trait = &g_array_index(traits, struct trait, i);
        add_value(claim_comparison(job, trait), trait->value, trait->identity, rank);
    }
}

static int compare_popularity(const void *left, const void *right)
{
    return (*(struct variant *const *)right)->count - (*(struct variant *const *)left)->count;
}

/* Returns the comparisons on which ranks differ, each with its most common value first. */
static GPtrArray *find_differences(const struct job_state *job)
{
    GPtrArray *differences = g_ptr_array_new();
    for (guint i = 0; i < job->comparisons->len; i++) {
        struct comparison *comparison = job->comparisons->pdata[i];
        for (guint j = 0; comparison->is_setting && j < job->members->len; j++) {
            add_value(comparison, "unset", NULL, g_array_index(job->members, struct quote, j).rank);
        }
        if (comparison->variants->len > 1) {
            g_ptr_array_sort(comparison->variants, compare_popularity);
            g_ptr_array_add(differences, comparison);
        }
    }
    return differences;
}

static bool is_odd_one(const GPtrArray *differences, int rank)
{
    for (guint i = 0; i < differences->len; i++) {
        const struct comparison *comparison = differences->pdata[i];
        const struct variant *usual = comparison->variants->pdata[0];
        if (ranks_contain(&comparison->holders, rank) && !ranks_contain(&usual->ranks, rank)) {
            return true;
        }
    }
    return false;
}

static void cite_difference(struct finding *finding, const struct comparison *comparison)
{
    const GPtrArray *variants = comparison->variants;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(variants->len, VARIANTS_LISTED); i++) {
        const struct variant *variant = variants->pdata[i];
        g_autofree char *who = ranks_describe(&variant->ranks);
        g_string_append_printf(text, "%s%s on %s", i ? "; " : "", *variant->value ? variant->value : "empty",
                               who);
    }
    if (variants->len > VARIANTS_LISTED) {
        g_string_append_printf(text, "; and %u more values", variants->len - VARIANTS_LISTED);
    }
    finding_quote(finding, NULL, "%s is %s", comparison->name, text->str);
}

static void explain(struct finding *finding, const GPtrArray *differences)
{
    const struct comparison *first = differences->pdata[0];
    g_autofree char *more =
        differences->len > 1 ? g_strdup_printf(", and in %u more", differences->len - 1) : NULL;
    finding_say(finding, "ranks differ in %s%s", first->name, more ? more : "");
    for (guint i = 0; i < MIN(differences->len, DIFFERENCES_LISTED); i++) {
        cite_difference(finding, differences->pdata[i]);
    }
    finding_advise(finding, "%s",
                   first->is_setting
                       ? "pass the settings to every node, as with mpirun -x or srun --export, and "
                         "look for start-up files that set them"
                       : "load the same modules on every node, or leave out the nodes that differ");
}

static void conclude(const struct inquiry *inquiry)
{
    const struct job_state *job = inquiry->job_state;
    g_autoptr(GPtrArray) differences = find_differences(job);
    struct quote cause = {0};
    for (guint i = 0; i < job->members->len; i++) {
        const struct quote *member = &g_array_index(job->members, struct quote, i);
        if (!is_odd_one(differences, member->rank)) {
            continue;
        }
        cause = cause.name ? cause : *member;
        struct finding *finding = inquiry_flag_with(inquiry, &cause, member, SEVERITY_WARNING, NULL);
        if (finding) {
            explain(finding, differences);
        }
    }
}

const struct rule rank_environment_skew_rule = {
    .name = "rank-environment-skew",
    .summary = "Ranks differ in driver, library build or communication settings",
    .explanation =
        "Ranks that disagree on a transport or an algorithm can hang or fail far from the cause. One "
        "finding\n"
        "lists each difference with the ranks on either side, and is given to the ranks in the minority.\n"
        "Among the ranks that use MPI or NCCL, it compares:\n"
        "\n"
        "- the versions of the driver, of NCCL and of MPI;\n"
        "- the build ids of the CUDA, NCCL, MPI, UCX and libfabric libraries and, at equal paths, of the\n"
        "  program and of its libraries that make traced calls;\n"
        "- `NCCL_*`, `UCX_*`, `UCC_*`, `HCOLL_*`, `NVSHMEM_*`, and the MPIs' and libfabric's settings for\n"
        "  transports, collectives and GPU support, as they were at the first traced call.\n"
        "\n"
        "Pass the settings to every node, and load the same modules there.\n"
        "\n"
        "Severity: warning.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- variables that differ by design: `CUDA_VISIBLE_DEVICES`, `NCCL_HOSTID`, choices of network\n"
        "  device such as `UCX_NET_DEVICES` and `NCCL_IB_HCA`, paths, and logging;\n"
        "- a library that only some ranks load, and one build under different paths;\n"
        "- ranks that are different programs.\n",
    .layers = LAYER_MPI,
    .per_process = {.size = sizeof(struct call)},
    .per_job = {sizeof(struct job_state), init_job, clear_job},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
