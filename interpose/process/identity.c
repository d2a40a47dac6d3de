#include "interpose/process/identity.h"

#include "include/array.h"
#include "include/version.h"
#include "interpose/base/text_file.h"
#include "interpose/journal/facts.h"
#include "interpose/process/secrets.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_COMMAND = 8192,
    BIRTH_FIELD = 22
};

/* Only settings that bear on GPUs and communication. Names that start with ! are left out. */
static const char *const recorded_variables[] = {
    "!OMPI_MCA_orte_*",
    "!OMPI_MCA_ess*",
    "!OMPI_MCA_*precondition*",
    "!OMPI_MCA_initial_wdir",
    "P2PTRACE_*",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "LOADEDMODULES",
    "CUDA_*",
    "NVIDIA_VISIBLE_DEVICES",
    "NCCL_*",
    "TORCH_NCCL_*",
    "PYTORCH_CUDA_*",
    "NVSHMEM_*",
    "UCX_*",
    "UCC_*",
    "HCOLL_*",
    "FI_*",
    "PSM2_*",
    "PSM3_*",
    "OMPI_MCA_*",
    "OMPI_COMM_WORLD_*",
    "PMIX_RANK",
    "PMIX_NAMESPACE",
    "PMI_RANK",
    "PMI_SIZE",
    "MPICH_*",
    "MPIR_CVAR_*",
    "MPI_LOCAL*",
    "I_MPI_*",
    "MV2_*",
    "MVP_*",
    "OMP_*",
    "GOMP_*",
    "ACC_*",
    "NV_ACC_*",
    "NVCOMPILER_*",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
    "SLURM_PROCID",
    "SLURM_LOCALID",
    "SLURM_NODEID",
    "SLURM_NTASKS*",
    "SLURM_*GPU*",
    "SLURM_MPI_TYPE",
    "PALS_APID",
    "PALS_*RANKID",
    "RANK",
    "LOCAL_RANK",
    "WORLD_SIZE",
    "LOCAL_WORLD_SIZE",
    "MASTER_ADDR",
    "MASTER_PORT",
};

const struct program_start *identity_program_start(void)
{
    static struct program_start start;
    if (start.pid == 0) {
        start.pid = getpid();
        start.time = time(NULL);
        if (getcwd(start.directory, sizeof start.directory) == NULL) {
            strcpy(start.directory, ".");
        }
    }
    return &start;
}

/* Unless a call has come even earlier, from another library's constructor. */
__attribute__((constructor)) static void note_start(void)
{
    identity_program_start();
}

bool identity_absolute_path(const char *path, char *absolute, size_t capacity)
{
    int length = path[0] == '/'
                     ? snprintf(absolute, capacity, "%s", path)
                     : snprintf(absolute, capacity, "%s/%s", identity_program_start()->directory, path);
    return (size_t)length < capacity;
}

const char *identity_executable(void)
{
    static char path[PATH_MAX];
    if (path[0] == '\0' && readlink("/proc/self/exe", path, sizeof path - 1) < 0) {
        return "";
    }
    return path;
}

/* Static, because the thread that makes the first call may have a small stack. */
static char original[LONGEST_COMMAND];
static char blanked[LONGEST_COMMAND];

static void record_command(void)
{
    size_t length = text_file_read("/proc/self/cmdline", original, sizeof original);
    bool expects_value = false;
    for (size_t at = 0; at < length; at += strlen(original + at) + 1) {
        secrets_blank(original + at, blanked, sizeof blanked, &expects_value);
        fact_property(SECTION_ARGUMENT, NULL, blanked);
    }
}

static bool is_recorded(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(recorded_variables); i++) {
        bool excludes = recorded_variables[i][0] == '!';
        if (fnmatch(recorded_variables[i] + excludes, name, 0) == 0) {
            return !excludes;
        }
    }
    return false;
}

static void record_environment(void)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals == NULL) {
            continue;
        }
        snprintf(original, sizeof original, "%.*s", (int)(equals - *entry), *entry);
        if (is_recorded(original)) {
            bool expects_value = false;
            secrets_blank(equals + 1, blanked, sizeof blanked, &expects_value);
            bool is_secret = secret_is_name(original, strlen(original));
            fact_property(SECTION_ENVIRONMENT, original, is_secret ? SECRET_BLANK : blanked);
        }
    }
}

static void record_birth(void)
{
    text_file_read("/proc/sys/kernel/random/boot_id", original, sizeof original);
    original[strcspn(original, "\n")] = '\0';
    fact_property(SECTION_PROCESS, "boot_id", original);

    /* The second field is the program's name, which may hold spaces and brackets. */
    text_file_read("/proc/self/stat", original, sizeof original);
    char *field = strrchr(original, ')');
    for (int number = 2; field != NULL && number < BIRTH_FIELD; number++) {
        field = strchr(field + 1, ' ');
    }
    if (field != NULL) {
        field[1 + strcspn(field + 1, " ")] = '\0';
        fact_property(SECTION_PROCESS, "birth", field + 1);
    }
}

static void record_namespaces(void)
{
    static const char *const kinds[] = {"pid", "ipc", "mnt", "net", "user"};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        char text[sizeof "/proc/self/ns/user"];
        struct stat status;
        snprintf(text, sizeof text, "/proc/self/ns/%s", kinds[i]);
        if (stat(text, &status) == 0) {
            snprintf(text, sizeof text, "namespace.%s", kinds[i]);
            fact_number(SECTION_PROPERTY, text, (int64_t)status.st_ino);
        }
    }
}

/* The group that decides which GPUs may be opened: version 1's for devices, else version 2's only one. */
static void record_cgroup(void)
{
    text_file_read("/proc/self/cgroup", original, sizeof original);
    char *line = strstr(original, ":devices:");
    line = line != NULL ? line : strstr(original, "0::");
    char *path = line == NULL ? NULL : strchr(line, '/');
    if (path != NULL) {
        path[strcspn(path, "\n")] = '\0';
        fact_property(SECTION_PROPERTY, "cgroup", path);
    }
}

static void record_if_known(const char *name, int number)
{
    if (number != LAUNCHER_UNKNOWN) {
        fact_number(SECTION_PROCESS, name, number);
    }
}

static bool is_first_on_node;

bool identity_is_first_on_node(void)
{
    return is_first_on_node;
}

void identity_record(const struct launcher *launcher, const char *host, const char *launch)
{
    fact_property(SECTION_PROCESS, "launch", launch);
    fact_property(SECTION_PROCESS, "host", host);
    fact_number(SECTION_PROCESS, "pid", getpid());
    fact_number(SECTION_PROCESS, "parent_pid", getppid());
    fact_property(SECTION_PROCESS, "executable", identity_executable());
    fact_property(SECTION_PROCESS, "directory", identity_program_start()->directory);
    if (launcher->name != NULL) {
        fact_property(SECTION_PROCESS, "launcher", launcher->name);
        fact_property(SECTION_PROCESS, "job", launcher->job);
    }
    record_if_known("launcher_rank", launcher->rank);
    record_if_known("launcher_size", launcher->size);
    record_if_known("local_rank", launcher->local_rank);
    is_first_on_node =
        (launcher->local_rank != LAUNCHER_UNKNOWN ? launcher->local_rank : launcher->rank) <= 0;
    record_birth();
    record_namespaces();
    record_cgroup();
    fact_property(SECTION_PROPERTY, "p2ptrace.version", P2PTRACE_VERSION);
    record_command();
    record_environment();
}
