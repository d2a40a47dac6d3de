#include "analyze/base/duration.h"
#include "analyze/base/text.h"
#include "analyze/commands/command.h"
#include "analyze/launch/child.h"
#include "analyze/launch/forward.h"
#include "analyze/launch/library.h"
#include "analyze/launch/stall.h"
#include "analyze/output/check_text.h"
#include "analyze/output/hang_report.h"
#include "analyze/rules/check.h"
#include "analyze/rules/rule.h"
#include "analyze/trace/folder.h"

#include <limits.h>

enum {
    STATUS_TIMED_OUT = 124
};

struct settings {
    const char *folder;
    int64_t timeout_ns; /* 0 for none */
};

static const char *take_option(int option, const char *value, void *data)
{
    struct settings *settings = data;
    if (option == 't') {
        return duration_parse(value, &settings->timeout_ns) && settings->timeout_ns >= SECOND_NS / 10
                   ? NULL
                   : "a time of at least 0.1 seconds, such as 60 or 5m";
    }
    settings->folder = value;
    return *value ? NULL : "a folder";
}

/* The verdict needs a stall, so that must not be longer than the timeout, nor be turned off. */
static void limit_stall(struct launch_job *job, int64_t timeout_ns)
{
    const char *given = g_getenv("P2PTRACE_STALL");
    int64_t stall_ns = DEFAULT_STALL_NS;
    if (!given || !duration_parse(given, &stall_ns) || stall_ns <= 0) {
        stall_ns = DEFAULT_STALL_NS;
    }
    /* Always set, since the library takes no unit but seconds. */
    g_autofree char *seconds = g_strdup_printf("%.9f", (double)MIN(timeout_ns, stall_ns) / SECOND_NS);
    launch_job_set(job, "P2PTRACE_STALL", seconds);
}

/* What is to be said of a launch. */
struct reading {
    const char *path;
    struct stall_watch watch;
    struct trace *trace; /* null if there is none, or after an error */
    GError *error;
    struct report *report;
    struct hang hang; /* if it timed out */
};

static void read_trace(struct reading *reading)
{
    g_autoptr(GPtrArray) stems = folder_list_stems(reading->path, NULL);
    reading->trace =
        stems && stems->len > 0 ? trace_open(reading->path, NEWEST_LAUNCH, &reading->error) : NULL;
    reading->report = reading->trace ? check_trace(reading->trace) : NULL;
}

/* A stalled job is read before it is ended, since its signal handlers may call MPI or crash. */
static bool read_if_expired(void *data)
{
    struct reading *reading = data;
    if (!stall_watch_expired(&reading->watch)) {
        return false;
    }
    read_trace(reading);
    if (reading->trace) {
        hang_of_trace(&reading->hang, reading->trace);
        reading->hang.running = false;
    }
    return true;
}

static void print_verdict(const struct reading *reading)
{
    hang_print_text(stderr, &reading->hang, false);
    const GPtrArray *findings = reading->report->findings;
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->severity != SEVERITY_NOTE && finding->rule != hang_rule.name) {
            print_wrapped(stderr, 2, "'p2ptrace check' also finds %s[%s]: %s",
                          severity_name(finding->severity), finding->rule, finding->entry.message);
            return;
        }
    }
}

/* Releases what was read. */
static void print_findings(struct reading *reading, const char *folder, const char *program, bool timed_out)
{
    g_autoptr(GError) error = reading->error;
    g_autoptr(trace_handle) trace = reading->trace;
    if (error) {
        print_diagnostic("%s", error->message);
        return;
    }
    if (!trace) {
        print_diagnostic(
            "there is no trace: %s made no traced CUDA, MPI or NCCL call, or could not write to %s", program,
            folder);
        return;
    }
    print_diagnostic("the trace is in %s", reading->path);
    command_warn_of_recurrence(trace);
    if (timed_out) {
        print_verdict(reading);
        hang_clear(&reading->hang);
    } else {
        report_print_text(stderr, reading->report, false);
    }
    report_free(reading->report);
}

/* Not canonical: through a symbolic link, ".." does not undo the name before it. */
static char *absolute_path(const char *path)
{
    g_autofree char *current = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(current, path, NULL);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.folder = folder_default()};
    if (!command_parse(invocation, take_option, &settings)) {
        return invocation->status;
    }
    if (invocation->argc == 0) {
        return command_misused(invocation, "run needs a command to run");
    }
    g_autofree char *library = library_find();
    if (!library) {
        return STATUS_UNUSABLE;
    }
    g_autofree char *folder = absolute_path(settings.folder);
    g_autofree char *launch = folder_name_launch();
    g_auto(launch_job_handle) job = launch_job_make(invocation->argv, library);
    launch_job_set(&job, "P2PTRACE_DIR", folder);
    launch_job_set(&job, "P2PTRACE_LAUNCH", launch);
    launch_job_set(&job, "P2PTRACE_QUIET", "1");
    if (settings.timeout_ns) {
        limit_stall(&job, settings.timeout_ns);
    }
    forward_variables(&job);
    char **command = launch_job_words(&job);
    g_autofree char *path = g_build_filename(folder, launch, NULL);
    struct reading reading = {.path = path};
    stall_watch_start(&reading.watch, path, settings.timeout_ns);
    struct child_limit limit = {read_if_expired, &reading};
    struct child_outcome outcome = child_run(command, job.environment, settings.timeout_ns ? &limit : NULL);
    if (outcome.expired) {
        g_autofree char *time = duration_describe(settings.timeout_ns);
        print_diagnostic("ended %s, which made no progress for %s", command[0], time);
    } else if (outcome.started) {
        read_trace(&reading);
    }
    if (outcome.started) {
        print_findings(&reading, folder, command[0], outcome.expired);
    }
    return outcome.expired ? STATUS_TIMED_OUT : outcome.status;
}

const struct command run_command = {
    .name = "run",
    .summary = "Trace a command, then print the findings",
    .help = "Usage: p2ptrace run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
            "Traces a program, a launcher or a script, then prints the findings on stderr.\n"
            "\n"
            "  -o, --output DIR    keep the trace under DIR, not $P2PTRACE_DIR or ./p2ptrace-out\n"
            "  -t, --timeout TIME  end the job once no process has made progress for that long (seconds,\n"
            "                      or 5m), print the verdict of 'p2ptrace hang', and exit with 124\n"
            "\n"
            "Open MPI's mpirun, Hydra and srun are told to pass the library on to other nodes.\n"
            "Exits with the command's code: 128 + n after signal n, 127 if it is not found, and 126 if\n"
            "it cannot be started.\n"
            "\n"
            "Examples:\n"
            "  p2ptrace run ./app --size 1024\n"
            "  p2ptrace run -o /scratch/traces mpirun -n 4 ./app\n"
            "  p2ptrace run --timeout 60 srun ./app\n",
    .short_options = "+:ho:t:",
    .options = (const struct option[]){{"output", required_argument, NULL, 'o'},
                                       {"timeout", required_argument, NULL, 't'},
                                       HELP_OPTION,
                                       {0}},
    .most_operands = INT_MAX,
    .run = run,
};
