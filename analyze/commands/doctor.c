#include "analyze/base/duration.h"
#include "analyze/commands/command.h"
#include "analyze/doctor/print.h"

enum {
    OPTION_TIMEOUT = OPTION_FIRST_OWN
};

static const char *take_timeout(int option __attribute__((unused)), const char *value, void *data)
{
    int64_t *timeout_ns = data;
    return duration_parse(value, timeout_ns) && *timeout_ns > 0 ? NULL
                                                                : "a time above zero, such as 30 or 2m";
}

static int status_for(enum health worst)
{
    if (worst == HEALTH_UNTESTED) {
        return STATUS_UNKNOWN;
    }
    return worst >= HEALTH_FAILED ? STATUS_FINDINGS : STATUS_CLEAN;
}

static int run(struct invocation *invocation)
{
    int64_t timeout_ns = 60 * SECOND_NS;
    if (!command_parse(invocation, take_timeout, &timeout_ns)) {
        return invocation->status;
    }
    struct diagnosis diagnosis = diagnosis_make((double)timeout_ns / (double)SECOND_NS);
    (invocation->json ? diagnosis_print_json : diagnosis_print_text)(stdout, &diagnosis);
    int status = status_for(diagnosis.worst);
    diagnosis_clear(&diagnosis);
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Test peer access between this node's GPUs, with no trace",
    .help =
        "Usage: p2ptrace doctor [OPTION]...\n"
        "Tests each visible GPU and each ordered pair in a process of its own: asks for peer access,\n"
        "enables it, moves data by copies and by a kernel, compares the data, and times the copies.\n"
        "\n" JSON_HELP "      --timeout TIME  the limit for each test, in seconds or as in 2m (default 60)\n"
        "\n"
        "Exit codes: 0 all data was right, even if some pairs have no peer access; 1 a test failed,\n"
        "hung or gave wrong data; 2 bad usage; 3 there is no driver or GPU, or a test could not run.\n"
        "\n"
        "Examples:\n"
        "  p2ptrace doctor\n"
        "  CUDA_VISIBLE_DEVICES=2,3 p2ptrace doctor --json\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            JSON_OPTION, {"timeout", required_argument, NULL, OPTION_TIMEOUT}, HELP_OPTION, {0}},
    .run = run,
};
