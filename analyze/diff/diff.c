#include "analyze/diff/diff.h"

#include "analyze/base/table.h"

struct comparison {
    struct diff *diff;
    GHashTable *plots; /* -> the story that has it */
    struct ranks differing;
};

static void add_story(struct comparison *comparison, struct story *story, int rank)
{
    struct story *known = table_get(comparison->plots, (int64_t)story->plot);
    if (known) {
        known->first.time_ns = MIN(known->first.time_ns, story->first.time_ns);
        story_free(story);
    } else {
        known = story;
        table_set(comparison->plots, (int64_t)story->plot, story);
        g_ptr_array_add(comparison->diff->stories, story);
    }
    ranks_add(&known->ranks, rank);
}

static struct story *compare_scripts(struct diff *diff, const struct script *a, const struct script *b)
{
    struct pairing pairing;
    pairing_build(&pairing, a, b);
    g_autoptr(GArray) rows = rows_build(&pairing);
    setup_compare(diff->setup_changes, &a->facts, &b->facts, a->process.rank);
    diff_account_for(diff, &pairing, rows);
    struct story *story = story_outline(&pairing, rows, diff->options.everything);
    pairing_clear(&pairing);
    return story;
}

static void compare_processes(struct comparison *comparison, struct process *a, struct process *b)
{
    struct diff *diff = comparison->diff;
    bool across_ranks = diff->options.across_ranks;
    struct script scripts[SIDES];
    bool has_a = script_read(&scripts[SIDE_A], diff->traces[SIDE_A], a, across_ranks);
    bool has_b = script_read(&scripts[SIDE_B], diff->traces[SIDE_B], b, across_ranks);
    struct story *story = has_a && has_b ? compare_scripts(diff, &scripts[SIDE_A], &scripts[SIDE_B]) : NULL;
    script_clear(&scripts[SIDE_A]);
    script_clear(&scripts[SIDE_B]);
    if (!story) {
        return;
    }
    quotations_read(&story->quotations[SIDE_A], diff->traces[SIDE_A], a, across_ranks);
    quotations_read(&story->quotations[SIDE_B], diff->traces[SIDE_B], b, across_ranks);
    story_finish(story);
    diff->differences += story->differences;
    ranks_add(&diff->compared, a->rank);
    if (story->differences) {
        ranks_add(&comparison->differing, a->rank);
    }
    if (story->differences || story->lines->len > 1) {
        add_story(comparison, story, a->rank);
    } else {
        story_free(story);
    }
}

/* A rank can have several processes. The one that started MPI comes first, and the rest by age. */
static int compare_places(const void *left, const void *right)
{
    const struct process *a = *(void *const *)left;
    const struct process *b = *(void *const *)right;
    if (a->rank != b->rank) {
        return a->rank < b->rank ? -1 : 1;
    }
    if (!a->world_size != !b->world_size) {
        return a->world_size ? -1 : 1;
    }
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static GPtrArray *list_processes(const struct diff *diff, enum side side)
{
    GArray *all = diff->traces[side]->processes;
    GPtrArray *processes = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        struct process *process = &g_array_index(all, struct process, i);
        if (!diff->options.across_ranks || process->rank == diff->options.ranks[side]) {
            g_ptr_array_add(processes, process);
        }
    }
    g_ptr_array_sort(processes, compare_places);
    return processes;
}

static void note_unpaired(struct diff *diff, enum side side, const struct process *process)
{
    diff_add_caveat(diff, process->rank, "only %s has %s, which was not compared", side_name(side),
                    diff->options.across_ranks || ranks_contain(&diff->compared, process->rank)
                        ? "a further process"
                        : "a trace");
}

static void compare_ranks(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    g_autoptr(GPtrArray) of_a = list_processes(diff, SIDE_A);
    g_autoptr(GPtrArray) of_b = list_processes(diff, SIDE_B);
    for (guint i = 0, j = 0; i < of_a->len || j < of_b->len;) {
        struct process *a = i < of_a->len ? of_a->pdata[i] : NULL;
        struct process *b = j < of_b->len ? of_b->pdata[j] : NULL;
        if (a && b && (a->rank == b->rank || diff->options.across_ranks)) {
            compare_processes(comparison, a, b);
            i++;
            j++;
        } else if (a && (!b || a->rank < b->rank)) {
            note_unpaired(diff, SIDE_A, a);
            i++;
        } else if (b) {
            note_unpaired(diff, SIDE_B, b);
            j++;
        }
    }
}

/* A rank that waits or is ended is more often a victim than a cause. */
static int lateness(const struct story *story)
{
    static const int by_kind[] = {[DIVERGENCE_NEVER_RETURNED] = 2,
                                  [DIVERGENCE_ENDED] = 1,
                                  [DIVERGENCE_TOTAL] = 3,
                                  [DIVERGENCE_NONE] = 5};
    return story->crash && story->first.kind ? 0 : story->only_asks ? 4 : by_kind[story->first.kind];
}

static int compare_stories(const void *left, const void *right)
{
    const struct story *a = *(void *const *)left;
    const struct story *b = *(void *const *)right;
    int order = lateness(a) - lateness(b);
    return order ? order : (a->first.time_ns > b->first.time_ns) - (a->first.time_ns < b->first.time_ns);
}

static void free_addition(void *data)
{
    struct addition *addition = data;
    g_ptr_array_unref(addition->names);
    ranks_clear(&addition->ranks);
    g_free(addition);
}

static void free_caveat(void *data)
{
    struct caveat *caveat = data;
    g_free(caveat->message);
    ranks_clear(&caveat->ranks);
    g_free(caveat);
}

static void find_agreeing(struct diff *diff, const struct ranks *differing)
{
    for (guint i = 0; i < ranks_range_count(&diff->compared); i++) {
        struct rank_range range = ranks_range(&diff->compared, i);
        for (int64_t rank = range.first; rank <= range.last; rank++) {
            if (!ranks_contain(differing, (int)rank)) {
                ranks_add(&diff->agreeing, (int)rank);
            }
        }
    }
}

struct diff *diff_traces(struct trace *a, struct trace *b, struct diff_options options)
{
    struct diff *diff = g_new(struct diff, 1);
    *diff = (struct diff){
        .options = options,
        .traces = {a, b},
        .setup_changes = setup_changes_new(),
        .stories = g_ptr_array_new_with_free_func(story_free),
        .additions = g_ptr_array_new_with_free_func(free_addition),
        .caveats = g_ptr_array_new_with_free_func(free_caveat),
    };
    g_autoptr(GHashTable) plots = table_new(NULL);
    struct comparison comparison = {.diff = diff, .plots = plots};
    compare_ranks(&comparison);
    find_agreeing(diff, &comparison.differing);
    ranks_clear(&comparison.differing);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        for (guint i = 0; i < diff->traces[side]->missing->len; i++) {
            diff_add_caveat(diff, NO_RANK, "in %s, %s", side_name(side),
                            (const char *)diff->traces[side]->missing->pdata[i]);
        }
    }
    g_ptr_array_sort(diff->stories, compare_stories);
    diff->setup = setup_sorted(diff->setup_changes);
    return diff;
}

const struct story *diff_lead(const struct diff *diff)
{
    return diff->differences ? diff->stories->pdata[0] : NULL;
}

void diff_free(struct diff *diff)
{
    ranks_clear(&diff->agreeing);
    ranks_clear(&diff->compared);
    g_ptr_array_unref(diff->caveats);
    g_ptr_array_unref(diff->additions);
    g_ptr_array_unref(diff->stories);
    g_ptr_array_unref(diff->setup);
    g_hash_table_unref(diff->setup_changes);
    g_free(diff);
}
