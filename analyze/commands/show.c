#include "analyze/base/duration.h"
#include "analyze/base/progress.h"
#include "analyze/base/ranks.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/output/listing.h"

#include <limits.h>
#include <string.h>

enum {
    OPTION_SINCE = OPTION_FIRST_OWN,
    OPTION_UNTIL
};

struct settings {
    struct listing listing;
    struct ranks ranks; /* empty for all */
    GPtrArray *names;
};

static bool add_names(GPtrArray *names, const char *list)
{
    g_auto(GStrv) globs = g_strsplit(list, ",", -1);
    for (char **glob = globs; *glob; glob++) {
        g_ptr_array_add(names, g_strdup(*glob));
    }
    return globs[0] != NULL;
}

static const char *take_option(int option, const char *value, void *data)
{
    struct settings *settings = data;
    struct listing *listing = &settings->listing;
    switch (option) {
    case 'r':
        return ranks_parse(&settings->ranks, value) ? NULL : "a list such as 0,4-7";
    case 'n':
        return add_names(settings->names, value) ? NULL : "a name or a glob";
    case 'd':
        return parse_count(value, 0, &listing->max_depth) ? NULL : "a number from 0";
    case OPTION_SINCE:
    case OPTION_UNTIL:
        return duration_parse(value, option == OPTION_SINCE ? &listing->since_ns : &listing->until_ns)
                   ? NULL
                   : "a time such as 1.5 or 20ms";
    default:
        listing->only_failed |= option == 'f';
        listing->with_stacks |= option == 's';
        return NULL;
    }
}

static void print_notes(GHashTable *notes)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(notes), (GCompareFunc)strcmp);
    for (const GList *note = sorted; note; note = note->next) {
        print_line(stdout, "# %s", (const char *)note->data);
    }
}

static int show_trace(struct trace *trace, struct settings *settings)
{
    struct listing *listing = &settings->listing;
    listing->trace = trace;
    progress_disable();
    guint chosen = 0;
    guint unreadable = 0;
    for (guint i = 0; i < trace->processes->len; i++) {
        struct process *process = &g_array_index(trace->processes, struct process, i);
        if (ranks_range_count(&settings->ranks) == 0 || ranks_contain(&settings->ranks, process->rank)) {
            chosen++;
            unreadable += reader_visit(trace, process, listing_print_process, listing) != NULL;
        }
    }
    if (chosen == 0) {
        g_autofree char *who = ranks_describe(&settings->ranks);
        print_diagnostic("%s holds no trace of %s", trace->path, who);
        return STATUS_UNUSABLE;
    }
    print_notes(listing->notes);
    fflush(stdout);
    command_warn_of_missing(trace);
    if (listing->calls_read > 0) {
        return STATUS_CLEAN;
    }
    if (unreadable == chosen) {
        return STATUS_UNUSABLE;
    }
    print_diagnostic("the trace holds no calls");
    return STATUS_UNKNOWN;
}

static int parse_and_show(struct invocation *invocation, struct settings *settings)
{
    if (!command_parse(invocation, take_option, settings)) {
        return invocation->status;
    }
    if (settings->listing.since_ns > settings->listing.until_ns) {
        return command_misused(invocation, "--since is later than --until");
    }
    if (settings->names->len > 0) {
        g_ptr_array_add(settings->names, NULL);
        settings->listing.names = (const char *const *)settings->names->pdata;
    }
    g_autoptr(trace_handle) trace = command_open_trace(invocation);
    return trace ? show_trace(trace, settings) : STATUS_UNUSABLE;
}

static int run(struct invocation *invocation)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct settings settings = {
        .listing = {.out = stdout,
                    .since_ns = INT64_MIN,
                    .until_ns = INT64_MAX,
                    .max_depth = INT_MAX,
                    .notes = notes},
        .names = names,
    };
    int status = parse_and_show(invocation, &settings);
    ranks_clear(&settings.ranks);
    return status;
}

const struct command show_command = {
    .name = "show",
    .summary = "List the calls, as strace does",
    .help = "Usage: p2ptrace show [OPTION]... [TRACE]\n"
            "Lists the calls, process by process. A call made inside another is indented.\n"
            "\n"
            "  -r, --rank LIST     only these ranks, such as 0,4-7\n"
            "  -n, --name GLOBS    only these functions; separate with commas, or repeat the option\n"
            "  -f, --failed        only calls that failed\n"
            "      --since TIME    only calls in progress at or after TIME\n"
            "      --until TIME    only calls begun by TIME\n"
            "  -d, --depth N       only calls nested at most N deep; 0 gives the outermost\n"
            "  -s, --stack         print each call's stack\n" LAUNCH_HELP "\n"
            "TIME counts from the launch's start, in seconds or with a unit: ns, us, ms, s, m, h.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace show --depth 0\n"
            "  p2ptrace show --rank 0,4-7 --name 'MPI_*' --since 90s\n"
            "  p2ptrace show --failed --stack\n",
    .short_options = ":hr:n:fd:s",
    .options = (const struct option[]){{"rank", required_argument, NULL, 'r'},
                                       {"name", required_argument, NULL, 'n'},
                                       {"failed", no_argument, NULL, 'f'},
                                       {"since", required_argument, NULL, OPTION_SINCE},
                                       {"until", required_argument, NULL, OPTION_UNTIL},
                                       {"depth", required_argument, NULL, 'd'},
                                       {"stack", no_argument, NULL, 's'},
                                       LAUNCH_OPTION,
                                       HELP_OPTION,
                                       {0}},
    .most_operands = 1,
    .run = run,
};
