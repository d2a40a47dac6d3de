#include "analyze/diff/noise.h"

#include "analyze/base/text.h"

#include <fnmatch.h>
#include <string.h>

struct parameters {
    const char *calls; /* a glob */
    const char *names[7];
};

/* clang-format off */
static const struct parameters noise[] = {
    {"MPI_*", {"status", "array_of_statuses"}},
    {"MPI_Init*", {"argc", "argv", "provided"}},
    /* Which request finished first */
    {"MPI_*any", {"index", "array_of_requests"}},
    {"MPI_*some", {"outcount", "array_of_indices", "array_of_requests"}},
    {"MPI_*all", {"array_of_requests"}},
    /* Measurements, and what the set-up already tells */
    {"cu*EventElapsedTime", {"ms", "pMilliseconds"}},
    {"cu*MemGetInfo", {"free", "total"}},
    {"cuDeviceTotalMem", {"bytes"}},
    {"*GetVersion", {"driverVersion", "runtimeVersion", "version"}},
    {"cu*DeviceGetByPCIBusId", {"pciBusId"}},
    /* Only CUDA 13's forms have it. */
    {"cuCtxSynchronize", {"ctx"}},
    {"cuCtxGetDevice", {"ctx"}},
};

static const struct parameters by_rank[] = {
    {"MPI_*", {"rank", "dest", "source", "target_rank"}},
    {"MPI_Comm_split*", {"color", "key"}},
    {"MPI_Dist_graph_create*", {"sources", "destinations"}},
    {"MPI_File_*", {"offset", "disp"}},
    {"MPI_*xscan*", {"recvbuf"}},
    {"nccl*", {"rank", "myrank", "peer", "color", "key", "comm"}},
    {"*", {"device", "dev", "ordinal", "peerDevice", "peerDev"}},
    {"cu*", {"srcDevice", "dstDevice", "*ctx", "*Context"}},
};

static const struct {
    const char *name;
    const char *aliases[6];
} datatypes[] = {
    {"MPI_CHAR", {"MPI_CHARACTER"}},
    {"MPI_SIGNED_CHAR", {"MPI_INTEGER1", "MPI_INT8_T"}},
    {"MPI_SHORT", {"MPI_INTEGER2", "MPI_INT16_T"}},
    {"MPI_INT", {"MPI_INTEGER", "MPI_INTEGER4", "MPI_INT32_T", "MPI_LOGICAL", "MPI_LOGICAL4"}},
    {"MPI_LONG", {"MPI_INTEGER8", "MPI_INT64_T", "MPI_LONG_LONG"}},
    {"MPI_UNSIGNED", {"MPI_UINT32_T"}},
    {"MPI_UNSIGNED_LONG", {"MPI_UINT64_T", "MPI_UNSIGNED_LONG_LONG"}},
    {"MPI_C_BOOL", {"MPI_LOGICAL1", "MPI_CXX_BOOL"}},
    {"MPI_FLOAT", {"MPI_REAL", "MPI_REAL4"}},
    {"MPI_DOUBLE", {"MPI_DOUBLE_PRECISION", "MPI_REAL8"}},
    {"MPI_C_FLOAT_COMPLEX", {"MPI_COMPLEX", "MPI_COMPLEX8", "MPI_CXX_FLOAT_COMPLEX"}},
    {"MPI_C_DOUBLE_COMPLEX", {"MPI_DOUBLE_COMPLEX", "MPI_COMPLEX16", "MPI_CXX_DOUBLE_COMPLEX"}},
    {"MPI_2INT", {"MPI_2INTEGER"}},
};
/* clang-format on */

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++) {
        if (**names == '*' ? g_str_has_suffix(name, *names + 1) : strcmp(name, *names) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_listed(const struct parameters *table, size_t rows, const struct call *call, const char *name)
{
    for (size_t i = 0; i < rows; i++) {
        if (is_among(name, table[i].names) && fnmatch(table[i].calls, call->site->name, 0) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_pci_address(const struct call *call, const char *parameter)
{
    static const char *const attributes[] = {"*_PCI_*_ID", "cudaDevAttrPci*", NULL};
    return (strcmp(parameter, "value") == 0 && text_matches_any(call_string(call, "attr"), attributes)) ||
           (strcmp(parameter, "pi") == 0 && text_matches_any(call_string(call, "attrib"), attributes));
}

bool parameter_is_noise(const struct call *call, const char *parameter)
{
    return is_listed(noise, G_N_ELEMENTS(noise), call, parameter) || is_pci_address(call, parameter);
}

bool parameter_depends_on_rank(const struct call *call, const char *parameter)
{
    static const char *const root_only[] = {"send*", "recv*", "displs", NULL};
    if (json_object_get(call_args(call), "root") && text_matches_any(parameter, root_only)) {
        return true;
    }
    return !call_buffer(call, parameter) && is_listed(by_rank, G_N_ELEMENTS(by_rank), call, parameter);
}

bool call_depends_on_device(const struct call *call)
{
    if (call->site->api != API_MPI) {
        return !call_has_class(call, CLASS_QUERY | CLASS_SELECT | CLASS_LAST_ERROR | CLASS_LIFECYCLE);
    }
    for (int i = 0; i < call->payload->buffer_count; i++) {
        if (call->payload->buffers[i].kind == MEMORY_DEVICE && call->payload->buffers[i].bytes != 0) {
            return true;
        }
    }
    return false;
}

const char *datatype_in_c(const char *name)
{
    for (size_t i = 0; g_str_has_prefix(name, "MPI_") && i < G_N_ELEMENTS(datatypes); i++) {
        if (is_among(name, datatypes[i].aliases)) {
            return datatypes[i].name;
        }
    }
    return name;
}
