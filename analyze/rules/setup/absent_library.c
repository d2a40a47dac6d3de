#include "analyze/rules/setup/absent_library.h"

#include "analyze/base/text.h"
#include "analyze/rules/setup/circumstances.h"

#define GLOBS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A setting counts only with the library that reads it: sites export settings for all their MPIs at once. */
static const struct requirement {
    const char *variable;
    const char *const *values;
    const char *const *reader;
    const char *const *needed;
    bool is_opened; /* by MPI_Init, for GPU memory; otherwise it is linked, and MPI_Init insists on it */
    const char *name;
    const char *advice;
} requirements[] = {
    {"MPICH_GPU_SUPPORT_ENABLED", GLOBS("1"),
     GLOBS("libmpi_cray*", "libmpi_gnu*", "libmpi_nvidia*", "libmpi_intel*", "libmpi_aocc*"),
     GLOBS("libmpi_gtl_*"), false, "libmpi_gtl_cuda",
     "load a craype-accel-nvidia module and link again, or unset the variable if MPI gets no GPU memory"},
    {"UCX_TLS", GLOBS("*cuda*", "*gdr_copy*"), GLOBS("libucp.so*"), GLOBS("libuct_cuda*"), true,
     "libuct_cuda", "load a UCX that was built with CUDA; 'ucx_info -d' must list cuda_copy"},
};

static bool is_unmet(const struct model *model, const struct requirement *requirement)
{
    const char *value = reader_variable(model->reader, requirement->variable);
    if (!text_matches_any(value, requirement->values) || value[0] == '^') {
        return false;
    }
    /* The list of loaded files is as of the latest call from a new place. */
    const struct device_use *used = usage_busiest(&model->usage);
    bool would_show = !requirement->is_opened || (used && call_succeeded(&model->comms.init) &&
                                                  model->threads.latest.id > model->comms.init.id);
    return would_show && loaded_library(model, requirement->reader) &&
           !loaded_library(model, requirement->needed);
}

void absent_library_check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct call *init = &model->comms.init;
    for (size_t i = 0; init->site && i < G_N_ELEMENTS(requirements); i++) {
        const struct requirement *requirement = &requirements[i];
        if (!is_unmet(model, requirement)) {
            continue;
        }
        bool was_fatal =
            !init->finished && (model->process->exit_ns || process_liveness(model->process) == LIVENESS_DEAD);
        struct quote cause = quote_cause(model, init);
        struct finding *finding =
            inquiry_flag(inquiry, &cause, was_fatal ? SEVERITY_ERROR : SEVERITY_WARNING, requirement->name);
        if (!finding) {
            continue;
        }
        finding->explains_end = was_fatal;
        finding_say(finding, "%s=%s needs %s, which is not loaded", requirement->variable,
                    reader_variable(model->reader, requirement->variable), requirement->name);
        finding_cite(inquiry, finding, NULL, "the setting is read by %s",
                     loaded_library(model, requirement->reader)->path);
        finding_cite(inquiry, finding, init, "%s",
                     was_fatal ? "the process ended inside the call" : "MPI started");
        finding_advise(finding, "%s", requirement->advice);
    }
}
