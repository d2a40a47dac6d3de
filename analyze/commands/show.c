#include "analyze/base/progress.h"
#include "analyze/base/text.h"
#include "analyze/commands/selecting.h"
#include "analyze/output/listing.h"

#include <string.h>

struct settings {
    struct call_selection *selection;
    bool with_stacks;
};

static const char *take_option(int option, const char *value, void *data)
{
    struct settings *settings = data;
    settings->with_stacks |= option == 's';
    return option == 's' ? NULL : selecting_take_option(settings->selection, option, value);
}

static void print_notes(GHashTable *notes)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(notes), (GCompareFunc)strcmp);
    for (const GList *note = sorted; note; note = note->next) {
        print_line(stdout, "# %s", (const char *)note->data);
    }
}

static int show_trace(struct trace *trace, const struct settings *settings)
{
    g_autoptr(GHashTable) notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct listing listing = {.out = stdout,
                              .trace = trace,
                              .selection = settings->selection,
                              .with_stacks = settings->with_stacks,
                              .notes = notes};
    progress_disable();
    bool any_read = false;
    for (guint i = 0; i < trace->processes->len; i++) {
        struct process *process = &g_array_index(trace->processes, struct process, i);
        if (selection_has_process(settings->selection, process)) {
            any_read |= reader_visit(trace, process, listing_print_process, &listing) == NULL;
        }
    }
    print_notes(notes);
    fflush(stdout);
    return selecting_conclude(trace, listing.calls_read > 0, any_read);
}

static int run(struct invocation *invocation)
{
    g_auto(selection_handle) selection = selection_of_all();
    struct settings settings = {.selection = &selection};
    if (!command_parse(invocation, take_option, &settings)) {
        return invocation->status;
    }
    g_autoptr(trace_handle) trace = selecting_open_trace(invocation, &selection);
    return trace ? show_trace(trace, &settings) : STATUS_UNUSABLE;
}

const struct command show_command = {
    .name = "show",
    .summary = "List the calls, as strace does",
    .help = "Usage: p2ptrace show [OPTION]... [TRACE]\n"
            "Lists the calls, process by process. A call made inside another is indented.\n"
            "\n" SELECTION_HELP "  -s, --stack         print each call's stack\n" LAUNCH_HELP
            "\n" SELECTION_TIME_HELP "\n"
            "Examples:\n"
            "  p2ptrace show --depth 0\n"
            "  p2ptrace show --rank 0,4-7 --name 'MPI_*' --since 90s\n"
            "  p2ptrace show --failed --stack\n",
    .short_options = ":hs" SELECTION_LETTERS,
    .options =
        (const struct option[]){
            SELECTION_OPTIONS, {"stack", no_argument, NULL, 's'}, LAUNCH_OPTION, HELP_OPTION, {0}},
    .most_operands = 1,
    .run = run,
};
