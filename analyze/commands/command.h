/* What the subcommands share. To add one, write its file and list it in commands.def. */
#ifndef P2PTRACE_ANALYZE_COMMAND_H
#define P2PTRACE_ANALYZE_COMMAND_H

#include "analyze/trace/trace.h"

#include <getopt.h>

enum exit_status {
    STATUS_CLEAN = 0,
    STATUS_FINDINGS = 1,
    STATUS_UNUSABLE = 2, /* bad usage or unreadable input */
    STATUS_UNKNOWN = 3,  /* too little evidence */
};

/* Values of long options that have no letter. A command numbers its own from OPTION_FIRST_OWN. */
enum {
    OPTION_LAUNCH = 256,
    OPTION_AS_JSON,
    OPTION_FIRST_OWN
};

/* clang-format off */
#define ALL_OPTION {"all", no_argument, NULL, 'a'}
#define JSON_OPTION {"json", no_argument, NULL, OPTION_AS_JSON}
#define HELP_OPTION {"help", no_argument, NULL, 'h'}
#define LAUNCH_OPTION {"launch", required_argument, NULL, OPTION_LAUNCH}
/* clang-format on */
#define ALL_HELP "  -a, --all           print everything, not only what fits a screen\n"
#define JSON_HELP "      --json          print one JSON object\n"
#define LAUNCH_HELP "      --launch N      where a launcher's id recurred: the Nth launch, not the newest\n"

/* One run of a command. */
struct invocation {
    const struct command *command;
    int argc;
    char **argv; /* from the command's name on; after parsing, only the operands */
    int launch;
    bool all;
    bool json;
    int status; /* to exit with, when parsing or opening has failed or help was printed */
};

struct command {
    const char *name;
    const char *summary;
    const char *help;
    const char *short_options; /* for getopt, after an optional "+" starting with ":h" */
    const struct option *options;
    int most_operands;
    int (*run)(struct invocation *invocation);
};

#define COMMAND(id) extern const struct command id##_command;
#include "analyze/commands/commands.def"
#undef COMMAND

/* Takes an option that is not one of those above. Returns null, or what its value should have been. */
typedef const char *option_handler(int option, const char *value, void *settings);

/* Returns false, having said why, if the command should end with invocation.status. */
bool command_parse(struct invocation *invocation, option_handler *handle, void *settings);

/* Prints one line, and returns STATUS_UNUSABLE. */
int command_misused(const struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The TRACE operand, or its default. */
const char *command_trace_path(const struct invocation *invocation);

/* Opens it, or says why not. */
struct trace *command_open_trace(const struct invocation *invocation);

/* The same for a command that compares. Where only one trace is named, it is the second too. */
struct trace *command_open_one_of_two(struct invocation invocation, bool second, int launch);

/* For a command with no options of its own. Null if it should end with invocation.status. */
struct trace *command_parse_and_open(struct invocation *invocation);

/* Each prints on stderr, if there is anything to say. */
void command_warn_of_recurrence(const struct trace *trace);
void command_warn_of_missing(const struct trace *trace);

bool parse_count(const char *text, int least, int *count);

#endif
