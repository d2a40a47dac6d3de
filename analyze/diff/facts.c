#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/diff/setup.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
static const struct {
    const char *property;
    const char *name;
} versions[] = {
    {"cuda.driver_version", "CUDA driver"},
    {"cuda.library_is_stub", "CUDA driver is a stub"},
    {"mpi.version", "MPI"},
    {"mpi.cuda_aware", "MPI is CUDA-aware"},
    {"nccl.version", "NCCL"},
};

/* These name a launch or a rank, or steer only where the trace goes. */
static const char *const incidental_variables[] = {
    "P2PTRACE_*", "PMIX_*", "PMI_*", "PALS_*", "OMPI_COMM_WORLD_*", "MPI_LOCAL*", "SLURM_*ID", "SLURM_NTASKS*",
    "*RANK", "*WORLD_SIZE", "MASTER_*", "NCCL_COMM_ID", "NCCL_HOSTID", "I_MPI_HYDRA_UUID", "OMPI_MCA_num_procs",
    "MPIR_CVAR_CH3_INTERFACE_HOSTNAME", NULL,
};
/* clang-format on */

void facts_init(struct facts *facts)
{
    *facts = (struct facts){.builds = g_hash_table_new(NULL, NULL)};
    for (enum topic topic = 0; topic < TOPICS; topic++) {
        facts->values[topic] = g_hash_table_new(NULL, NULL);
    }
}

void facts_clear(struct facts *facts)
{
    for (enum topic topic = 0; topic < TOPICS; topic++) {
        g_hash_table_unref(facts->values[topic]);
    }
    g_hash_table_unref(facts->builds);
    ranks_clear(&facts->devices);
}

static void set(GHashTable *table, const char *name, const char *value)
{
    if (value) {
        g_hash_table_insert(table, (void *)g_intern_string(name), (void *)g_intern_string(value));
    }
}

/* A process can hold two libraries of one name. */
static void extend(GHashTable *table, const char *name, const char *value)
{
    const char *before = g_hash_table_lookup(table, name);
    if (!before || (!strstr(before, value) && strlen(before) < PATH_MAX)) {
        g_autofree char *both = g_strconcat(before ? before : "", before ? ", " : "", value, NULL);
        set(table, name, both);
    }
}

const char *library_stem(const char *path)
{
    const char *file = path_tail(path);
    g_autofree char *stem = g_strndup(file, strcspn(file, "."));
    /* libc-2.17.so, and the libgomp-a34b3233.so of a Python wheel */
    char *dash = strrchr(stem, '-');
    if (dash && strpbrk(dash, "0123456789") && dash[1 + strspn(dash + 1, "0123456789abcdef")] == '\0') {
        *dash = '\0';
    }
    return g_intern_string(stem);
}

const char *facts_library_build(const struct facts *facts, const char *stem)
{
    return g_hash_table_lookup(facts->builds, stem);
}

static int compare_modules(const void *left, const void *right)
{
    return strcmp(path_tail(((const struct module *)left)->path),
                  path_tail(((const struct module *)right)->path));
}

static void read_modules(struct facts *facts, const struct reader *reader)
{
    g_autoptr(GList) modules = g_list_sort(g_hash_table_get_values(reader->modules), compare_modules);
    for (const GList *link = modules; link; link = link->next) {
        const struct module *module = link->data;
        const char *file = path_tail(module->path);
        const char *stem = library_stem(file);
        g_autofree char *build = module->build_id ? g_strdup_printf("build %.8s", module->build_id)
                                                  : g_strdup_printf("%" PRId64 " bytes", module->file_size);
        g_autofree char *value = g_strdup_printf("%s (%s)", file, build);
        if (module->path == reader->process->executable) {
            set(facts->values[TOPIC_PROGRAM], "program", value);
        } else if (strcmp(stem, "linux-vdso") != 0) {
            extend(facts->values[TOPIC_LIBRARY], stem, value);
            extend(facts->builds, stem, module->build_id ? module->build_id : value);
        }
    }
}

static void read_arguments(struct facts *facts, const struct process *process)
{
    json_t *command = json_loads(process->command, 0, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 1; i < json_array_size(command); i++) {
        const char *argument = json_string_value(json_array_get(command, i));
        g_string_append_printf(text, "%s%s", i > 1 ? " " : "", argument ? argument : "?");
    }
    json_decref(command);
    set(facts->values[TOPIC_PROGRAM], "arguments", text->len ? text->str : NULL);
}

static void read_variable(void *name, void *value, void *facts)
{
    if (!text_matches_any(name, incidental_variables)) {
        set(((struct facts *)facts)->values[TOPIC_SETTING], name, value);
    }
}

static void read_visible_gpus(struct facts *facts, const struct reader *reader)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int alike = 0;
    const struct gpu *gpu = table_get(reader->gpus, 0);
    for (int device = 1; gpu; device++) {
        const struct gpu *next = table_get(reader->gpus, device);
        alike++;
        if (!next || next->name != gpu->name) {
            g_string_append_printf(text, "%s%d x %s", text->len ? ", " : "", alike, gpu->name);
            alike = 0;
        }
        gpu = next;
    }
    set(facts->values[TOPIC_GPU], "GPUs visible", text->len ? text->str : NULL);
}

void facts_read(struct facts *facts, struct reader *reader)
{
    read_modules(facts, reader);
    read_arguments(facts, reader->process);
    if (reader->process->world_size) {
        g_autofree char *size = g_strdup_printf("%d", reader->process->world_size);
        set(facts->values[TOPIC_PROGRAM], "world size", size);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        set(facts->values[TOPIC_VERSION], versions[i].name, reader_property(reader, versions[i].property));
    }
    if (reader_property(reader, "cuda.static_runtime")) {
        set(facts->values[TOPIC_VERSION], "CUDA runtime", "static");
    } else if (facts_library_build(facts, g_intern_static_string("libcudart"))) {
        set(facts->values[TOPIC_VERSION], "CUDA runtime", "shared");
    }
    g_hash_table_foreach(reader->environment, read_variable, facts);
    read_visible_gpus(facts, reader);
    set(facts->values[TOPIC_GPU], "host", reader->process->host);
}

void facts_note_call(struct facts *facts, const struct call *call)
{
    int device = call->payload->device;
    if (device != NO_DEVICE && call->site->api != API_MPI &&
        call_has_class(call, CLASS_ALLOCATE | CLASS_COPY | CLASS_SET | CLASS_LAUNCH | CLASS_QUEUED) &&
        !ranks_contain(&facts->devices, device)) {
        ranks_add(&facts->devices, device);
    }
}

void facts_finish(struct facts *facts, const struct reader *reader)
{
    const struct gpu *gpu = NULL;
    for (int device = 0; (gpu = table_get(reader->gpus, device)); device++) {
        if (ranks_contain(&facts->devices, device)) {
            g_autofree char *text = g_strdup_printf("device %d (%.12s, %s)", device, gpu->uuid, gpu->pci);
            extend(facts->values[TOPIC_GPU], g_intern_static_string("works on"), text);
        }
    }
}
