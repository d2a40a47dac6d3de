#include "analyze/commands/command.h"

#include "analyze/base/text.h"
#include "analyze/trace/folder.h"

#include <limits.h>

enum {
    MISSING_LISTED = 10
};

int command_misused(const struct invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_diagnostic("%s; see 'p2ptrace %s --help'", problem, invocation->command->name);
    return STATUS_UNUSABLE;
}

bool parse_count(const char *text, int least, int *count)
{
    gint64 number = 0;
    bool valid = g_ascii_string_to_signed(text, 10, least, INT_MAX, &number, NULL);
    *count = (int)number;
    return valid;
}

static const char *long_name(const struct command *command, int value)
{
    for (const struct option *option = command->options; option->name; option++) {
        if (option->val == value) {
            return option->name;
        }
    }
    return NULL;
}

static int reject_option(const struct invocation *invocation, bool lacks_value)
{
    const char *name = long_name(invocation->command, optopt);
    if (name) {
        return command_misused(invocation, "--%s %s value", name, lacks_value ? "needs a" : "takes no");
    }
    return optopt ? command_misused(invocation, "unknown option '-%c'", optopt)
                  : command_misused(invocation, "unknown option '%s'", invocation->argv[optind - 1]);
}

bool command_parse(struct invocation *invocation, option_handler *handle, void *settings)
{
    const struct command *command = invocation->command;
    for (int option; (option = getopt_long(invocation->argc, invocation->argv, command->short_options,
                                           command->options, NULL)) != -1;) {
        const char *expected = NULL;
        if (option == 'h') {
            fputs(command->help, stdout);
            invocation->status = STATUS_CLEAN;
            return false;
        }
        if (option == '?' || option == ':') {
            invocation->status = reject_option(invocation, option == ':');
            return false;
        }
        if (option == OPTION_LAUNCH) {
            expected = parse_count(optarg, 1, &invocation->launch) ? NULL : "a number from 1";
        } else if (option == 'a') {
            invocation->all = true;
        } else if (option == OPTION_AS_JSON) {
            invocation->json = true;
        } else {
            g_assert(handle); /* a command with options of its own has one */
            expected = handle(option, optarg, settings);
        }
        if (expected) {
            invocation->status = command_misused(invocation, "--%s needs %s, not '%s'",
                                                 long_name(command, option), expected, optarg);
            return false;
        }
    }
    invocation->argc -= optind;
    invocation->argv += optind;
    if (invocation->argc > command->most_operands) {
        invocation->status =
            command_misused(invocation, "unexpected argument '%s'", invocation->argv[command->most_operands]);
        return false;
    }
    return true;
}

const char *command_trace_path(const struct invocation *invocation)
{
    return invocation->argc > 0 ? invocation->argv[0] : folder_default();
}

void command_warn_of_recurrence(const struct trace *trace)
{
    if (trace->launch_count > 1) {
        print_diagnostic("%s holds %d launches with one id; using the newest (see --launch; 1 is the oldest)",
                         trace->path, trace->launch_count);
    }
}

struct trace *command_open_trace(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_open(command_trace_path(invocation), invocation->launch, &error);
    if (!trace) {
        print_diagnostic("%s", error->message);
    } else if (invocation->launch == NEWEST_LAUNCH) {
        command_warn_of_recurrence(trace);
    }
    return trace;
}

struct trace *command_open_one_of_two(struct invocation invocation, bool second, int launch)
{
    invocation.argv += second && invocation.argc > 1;
    invocation.launch = launch;
    return command_open_trace(&invocation);
}

struct trace *command_parse_and_open(struct invocation *invocation)
{
    invocation->status = STATUS_UNUSABLE;
    return command_parse(invocation, NULL, NULL) ? command_open_trace(invocation) : NULL;
}

void command_warn_of_missing(const struct trace *trace)
{
    for (guint i = 0; i < MIN(trace->missing->len, MISSING_LISTED); i++) {
        print_diagnostic("%s", (const char *)trace->missing->pdata[i]);
    }
    if (trace->missing->len > MISSING_LISTED) {
        print_diagnostic("and %u more; 'p2ptrace check --all' lists them",
                         trace->missing->len - MISSING_LISTED);
    }
}
