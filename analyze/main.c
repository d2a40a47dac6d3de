#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/launch/library.h"
#include "include/journal.h"
#include "include/schema.h"
#include "include/version.h"

#include <errno.h>
#include <jansson.h>

static const struct command *const commands[] = {
#define COMMAND(id) &id##_command,
#include "analyze/commands/commands.def"
#undef COMMAND
};

static int print_help(void)
{
    puts("Usage: p2ptrace COMMAND [OPTION]...\n"
         "Traces the CUDA, MPI and NCCL calls of an unmodified program, and tells what went wrong.\n"
         "\n"
         "Commands:");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    }
    puts("\n"
         "  -h, --help          print this; after a command, print that command's help\n"
         "      --library       print the library's path, for LD_PRELOAD\n"
         "      --version       print the version, and the trace formats that it reads\n"
         "\n"
         "A TRACE is a P2PTRACE_DIR (its newest launch), a launch folder, a .db or a .journal file.\n"
         "Left out, it is $P2PTRACE_DIR or ./p2ptrace-out.\n"
         "\n"
         "Exit codes: 0 nothing found, 1 a warning or an error, 2 bad usage or unreadable input,\n"
         "3 too little evidence to say.\n"
         "\n"
         "Examples:\n"
         "  p2ptrace run ./app\n"
         "  p2ptrace run mpirun -n 4 ./app\n"
         "  LD_PRELOAD=$(p2ptrace --library) ./app\n"
         "  p2ptrace show --failed");
    return STATUS_CLEAN;
}

static int print_version(void)
{
    printf("p2ptrace " P2PTRACE_VERSION " (reads journal formats 1-%d and database formats 1-%d)\n",
           JOURNAL_VERSION, SCHEMA_VERSION);
    return STATUS_CLEAN;
}

static int print_library(void)
{
    g_autofree char *library = library_find();
    if (!library) {
        return STATUS_UNUSABLE;
    }
    puts(library);
    return STATUS_CLEAN;
}

static int run_command_named(int argc, char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i]->name)) {
            struct invocation invocation = {.command = commands[i], .argc = argc, .argv = argv};
            return commands[i]->run(&invocation);
        }
    }
    print_diagnostic("unknown %s '%s'; see 'p2ptrace --help'", argv[0][0] == '-' ? "option" : "command",
                     argv[0]);
    return STATUS_UNUSABLE;
}

static int dispatch(int argc, char **argv)
{
    if (argc == 0) {
        print_diagnostic("no command given; see 'p2ptrace --help'");
        return STATUS_UNUSABLE;
    }
    if (text_matches_any(argv[0], (const char *const[]){"--help", "-h", "help", NULL})) {
        return argc > 1 && argv[1][0] != '-' ? run_command_named(2, (char *[]){argv[1], (char[]){"-h"}, NULL})
                                             : print_help();
    }
    if (g_str_equal(argv[0], "--version")) {
        return print_version();
    }
    return g_str_equal(argv[0], "--library") ? print_library() : run_command_named(argc, argv);
}

int main(int argc, char **argv)
{
    /* Counting its memory would put one lock around every allocation of every thread. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* Left to their first use, these would fall to several threads at once. */
    sqlite3_initialize();
    json_object_seed(0);
    int status = dispatch(MAX(argc, 1) - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        print_diagnostic("cannot write the output: %s", g_strerror(errno));
        return STATUS_UNUSABLE;
    }
    return status;
}
