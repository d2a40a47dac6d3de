#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/setup/circumstances.h"

/* Some programs count the devices by asking about one after another. */
static bool ends_a_count(const struct model *model, const struct failure *failure, int ordinal, int count)
{
    return ordinal == count && call_has_class(&failure->call, CLASS_QUERY) && triage_exited_well(model) &&
           (failure->cleared.site || failure->call.site->api == API_DRIVER);
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct failure *failure,
                    int ordinal, int count)
{
    const struct process *process = inquiry->model->process;
    bool is_world_rank = ordinal == process->rank;
    bool is_local_rank = ordinal == process->local_rank && ordinal >= 0;
    finding_say(finding, "%s was given device %d%s, but the process sees %d device%s",
                failure->call.site->name, ordinal,
                is_world_rank   ? ", which equals the world rank"
                : is_local_rank ? ", which equals the rank on the node"
                                : "",
                count, plural(count));
    triage_cite_failure(inquiry, finding, failure);
    triage_cite_device_count(inquiry, finding, failure);
    const char *visible = reader_variable(inquiry->model->reader, "CUDA_VISIBLE_DEVICES");
    if (visible) {
        finding_cite(inquiry, finding, NULL,
                     "CUDA_VISIBLE_DEVICES is %s, and the GPUs that it names are numbered from 0", visible);
    }
    const struct device_use *used = usage_busiest(&inquiry->model->usage);
    if (used && call_has_class(&failure->call, CLASS_SELECT) && used->first_work.id > failure->call.id) {
        finding_cite(inquiry, finding, &used->first_work, "the program went on, and worked on device %d",
                     used->device);
    }
    finding_advise(
        finding, "%s",
        is_world_rank || is_local_rank
            ? "choose the rank on the node (MPI_Comm_split_type gives it) modulo the count of devices"
            : "choose an ordinal from 0 to below the count; CUDA_VISIBLE_DEVICES or the scheduler "
              "may hide GPUs");
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    int count = triage_device_count(model);
    guint index = 0;
    for (struct failure *failure; count > 0 && (failure = triage_next(model, &index));) {
        int ordinal = 0;
        if (!call_returned_cuda_error(&failure->call, CUDA_INVALID_DEVICE) ||
            !triage_find_bad_ordinal(&failure->call, count, &ordinal)) {
            continue;
        }
        enum severity severity =
            ends_a_count(model, failure, ordinal, count) ? SEVERITY_NOTE : triage_severity(model, failure);
        g_autofree char *subject = g_strdup_printf("device %d", ordinal);
        struct finding *finding = inquiry_find(inquiry, failure, severity, subject);
        if (finding) {
            explain(inquiry, finding, failure, ordinal, count);
        }
        failure->finding->explains_end |= failure_ended_process(model, failure);
    }
}

const struct rule device_ordinal_out_of_range_rule = {
    .name = "device-ordinal-out-of-range",
    .summary = "A call names a device that the process does not have",
    .explanation =
        "A call failed with error 101, and the ordinal that it was given is negative or not below the\n"
        "count of devices. The finding says so when the ordinal equals the world rank, which works on\n"
        "one node and fails on the second, or the rank on the node, which fails when the scheduler\n"
        "shows each rank one GPU. A failed `cudaSetDevice` leaves the old device current, so a program\n"
        "that ignores it piles its ranks on GPU 0.\n"
        "\n"
        "Choose the rank on the node modulo the count. Visible GPUs are always numbered from 0.\n"
        "\n"
        "Severity: error. A note when a library made the call and the run went on, and for a query about\n"
        "the first ordinal past the count, if the program clears the error and exits with 0.\n"
        "\n"
        "Stays quiet for a library's queries, and for error 101 with a valid ordinal. A static runtime\n"
        "finds this error by itself, so it is seen only through CUPTI.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .check = check,
};
