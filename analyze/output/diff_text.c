#include "analyze/output/diff_text.h"

#include "analyze/base/text.h"
#include "analyze/output/diff_calls.h"
#include "analyze/output/diff_setup.h"

#include <inttypes.h>

/* What a screen has room for. */
enum {
    STORIES_TOLD = 4,
    REMARKS_MADE = 4,
    FUNCTIONS_NAMED = 3,
};

static void print_run(const struct columns *columns, const struct diff *diff, enum side side)
{
    const struct trace *trace = diff->traces[side];
    int count = 0;
    int unfinished = 0;
    int exit_code = 0;
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = &g_array_index(trace->processes, struct process, i);
        if (!diff->options.across_ranks || process->rank == diff->options.ranks[side]) {
            count++;
            unfinished += !process->exit_ns && !process->replaced;
            exit_code = exit_code ? exit_code : process->exit_code;
        }
    }
    g_autofree char *who = diff->options.across_ranks
                               ? g_strdup_printf("rank %d", diff->options.ranks[side])
                               : g_strdup_printf("%d process%s", count, count == 1 ? "" : "es");
    g_autofree char *ending = !unfinished ? g_strdup_printf("exit code %d", exit_code)
                              : unfinished == count
                                  ? g_strdup("no exit on record")
                                  : g_strdup_printf("%d with no exit on record", unfinished);
    columns_print_across(columns, TONE_PLAIN, 0, "%s: %s (%s, %s)", side_name(side), trace->path, who,
                         ending);
}

/* ", on ranks 0-3 (rank 0 is shown)", or nothing if there are no others to tell it from. */
static char *whose(const struct diff *diff, const struct story *story)
{
    struct rank_range all = ranks_range(&diff->compared, 0);
    if (diff->options.across_ranks || (ranks_range_count(&diff->compared) == 1 && all.last == 0)) {
        return g_strdup("");
    }
    struct rank_range own = ranks_range(&story->ranks, 0);
    g_autofree char *who = ranks_describe(&story->ranks);
    return ranks_range_count(&story->ranks) == 1 && own.first == own.last
               ? g_strdup_printf(", on %s", who)
               : g_strdup_printf(", on %s (%d is shown)", who, story->shown_ranks[SIDE_A]);
}

static void print_story(const struct columns *columns, const struct diff *diff, const struct story *story)
{
    bool everything = diff->options.everything;
    bool leads = story == diff_lead(diff);
    g_autofree char *who = whose(diff, story);
    if (story->first.kind) {
        fputc('\n', columns->out);
        columns_print_across(columns, TONE_HEADING, 0, "%s%s: %s.", leads ? "First divergence" : "Another",
                             who, story->first.message);
        diff_print_calls(columns, &story->first, everything);
    }
    if (story->first.kind && (leads || everything)) {
        diff_print_evidence(columns, &story->first, everything);
    }
    if (story->failure.kind) {
        columns_print_across(columns, TONE_HEADING, 0, "Later, %s.", story->failure.message);
        diff_print_calls(columns, &story->failure, everything);
    }
    if (story->failure.kind && everything) {
        diff_print_evidence(columns, &story->failure, everything);
    }
    if (story->lines->len && (leads || everything)) {
        fputc('\n', columns->out);
        columns_print_across(columns, TONE_HEADING, 0, "Calls%s:", who);
        diff_print_lines(columns, story, everything);
    }
}

static guint room_for(const struct diff *diff, const GPtrArray *items, guint room)
{
    return diff->options.everything ? items->len : MIN(items->len, room);
}

static void print_rest(const struct columns *columns, const GPtrArray *items, guint shown, const char *one,
                       const char *several)
{
    if (shown < items->len) {
        columns_print_across(columns, TONE_PLAIN, 2, "... and %u more %s; --all shows them",
                             items->len - shown, items->len - shown == 1 ? one : several);
    }
}

static void print_addition(const struct columns *columns, const struct diff *diff,
                           const struct addition *addition)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint named = room_for(diff, addition->names, FUNCTIONS_NAMED);
    for (guint i = 0; i < named; i++) {
        g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)addition->names->pdata[i]);
    }
    g_autofree char *suffix = diff_ranks_suffix(diff, &addition->ranks);
    columns_print_across(columns, TONE_PLAIN, 2, "in %s, %s adds %" PRId64 " call%s: %s%s%s",
                         side_name(addition->side), addition->library, addition->count,
                         plural(addition->count), names->str, named < addition->names->len ? ", ..." : "",
                         suffix);
}

static void print_uncounted(const struct columns *columns, const struct diff *diff)
{
    if (diff->additions->len || diff->reordered_calls) {
        columns_print_across(columns, TONE_HEADING, 0, "Not counted as differences:");
    }
    guint shown = room_for(diff, diff->additions, REMARKS_MADE);
    for (guint i = 0; i < shown; i++) {
        print_addition(columns, diff, diff->additions->pdata[i]);
    }
    print_rest(columns, diff->additions, shown, "library", "libraries");
    if (diff->reordered_calls) {
        columns_print_across(columns, TONE_PLAIN, 2,
                             "%" PRId64 " call%s came in another order of completion, or on another thread",
                             diff->reordered_calls, plural(diff->reordered_calls));
    }
}

static void print_caveats(const struct columns *columns, const struct diff *diff)
{
    if (diff->caveats->len) {
        columns_print_across(columns, TONE_HEADING, 0, "Limits of the evidence:");
    }
    guint shown = room_for(diff, diff->caveats, REMARKS_MADE);
    for (guint i = 0; i < shown; i++) {
        const struct caveat *caveat = diff->caveats->pdata[i];
        g_autofree char *suffix = diff_ranks_suffix(diff, &caveat->ranks);
        columns_print_across(columns, TONE_PLAIN, 2, "%s%s", caveat->message, suffix);
    }
    print_rest(columns, diff->caveats, shown, "limit", "limits");
}

char *diff_describe_verdict(const struct diff *diff)
{
    GString *text = g_string_new(NULL);
    if (diff->differences) {
        g_string_printf(text, "Different: %" PRId64 " difference%s in ", diff->differences,
                        plural(diff->differences));
    } else {
        g_string_assign(text, diff->caveats->len ? "The same, as far as the evidence goes: " : "The same: ");
    }
    g_string_append_printf(text, "%" PRId64 " call%s compared", diff->compared_calls,
                           plural(diff->compared_calls));
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (diff->uncompared_calls[side]) {
            g_string_append_printf(text, "; %" PRId64 " of %s's not compared", diff->uncompared_calls[side],
                                   side_name(side));
        }
    }
    if (diff->differences && ranks_range_count(&diff->agreeing)) {
        g_autofree char *who = ranks_describe(&diff->agreeing);
        g_string_append_printf(text, "; none on %s", who);
    }
    return g_string_free(text, FALSE);
}

void diff_print_differences(const struct columns *columns, const struct diff *diff)
{
    print_run(columns, diff, SIDE_A);
    print_run(columns, diff, SIDE_B);
    fputc('\n', columns->out);
    diff_print_setup(columns, diff);
    guint told = room_for(diff, diff->stories, STORIES_TOLD);
    for (guint i = 0; i < told; i++) {
        print_story(columns, diff, diff->stories->pdata[i]);
    }
    print_rest(columns, diff->stories, told, "group of ranks", "groups of ranks");
    fputc('\n', columns->out);
    print_uncounted(columns, diff);
    print_caveats(columns, diff);
}

void diff_print_text(FILE *out, const struct diff *diff)
{
    struct columns columns = columns_for(out);
    g_autofree char *verdict = diff_describe_verdict(diff);
    diff_print_differences(&columns, diff);
    columns_print_across(&columns, TONE_HEADING, 0, "%s.", verdict);
}
