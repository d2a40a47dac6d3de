#include "analyze/rules/setup/rank_traits.h"

#include "analyze/base/text.h"
#include "analyze/rules/setup/circumstances.h"

/* clang-format off */
/* Launchers write many variables of their own under the MPIs' prefixes, so those are narrower. */
static const char *const communication_settings[] = {
    "NCCL_*", "NVSHMEM_*", "UCX_*", "UCC_*", "HCOLL_*", "FI_PROVIDER", "FI_CXI_*", "FI_HMEM*", "PSM[23]_CUDA",
    "PSM[23]_GPUDIRECT", "OMPI_MCA_pml*", "OMPI_MCA_btl*", "OMPI_MCA_mtl*", "OMPI_MCA_coll*", "OMPI_MCA_osc*",
    "OMPI_MCA_*cuda_support", "MPICH_GPU_*", "MPIR_CVAR_*", "I_MPI_FABRICS", "I_MPI_OFFLOAD", "I_MPI_OFI_PROVIDER",
    "I_MPI_ADJUST_*", "MV[2P]_USE_*", "MV[2P]_ENABLE_*", NULL,
};

/* These bind a rank to its own hardware, name it, or only choose what it logs. */
static const char *const per_rank_settings[] = {
    "*HOSTID", "*HOSTNAME", "*_RANK", "*_DEVICES", "*_HCA*", "*_IFNAME", "*_IFACE", "*_if_include", "*_if_exclude",
    "*_MAIN_IB", "*_GID_INDEX", "*_NIC*", "*AFFINITY*", "*_PORT*", "*_COMM_ID", "*_FILE", "*_DIR", "*_directory",
    "*_HOME", "*_ROOT", "*_PATH", "*DEBUG*", "*_LOG*", "*VERBOSE*", "*verbose*", "*_PROFIL*", "*_STATS*",
    "*_DEVICE_NAME", "*_devices", "*_ADDR", "*_ADDR_RANGE", "*_CLIQUE_ID", "*_UUID", "*_filename", NULL,
};

static const char *const libraries[] = {
    "libcuda", "libcudart", "libnccl", "libnccl-net", "libnvshmem_host", "libmpi", "libmpich", "libmpi_gtl_cuda",
    "libopen-pal", "libucp", "libuct", "libuct_cuda", "libucc", "libhcoll", "libfabric",
};
/* clang-format on */

static void add(GArray *traits, const char *name, const char *value, const char *identity)
{
    struct trait trait = {g_intern_string(name), g_intern_string(value), g_intern_string(identity), false};
    if (value) {
        g_array_append_val(traits, trait);
    }
}

static void add_build(GArray *traits, const char *name, const struct module *module)
{
    if (module->build_id) {
        g_autofree char *value = g_strdup_printf("%s (build %.8s)", module->path, module->build_id);
        add(traits, name, value, module->build_id);
    }
}

static bool makes_calls(const struct reader *reader, const struct module *module)
{
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, reader->sites);
    for (void *site; g_hash_table_iter_next(&sites, NULL, &site);) {
        if (((const struct site *)site)->module == module->path) {
            return true;
        }
    }
    return false;
}

/* The program's own files go by path, since the ranks of a job may be different programs. */
static void add_builds(GArray *traits, const struct model *model)
{
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autofree char *glob = g_strconcat(libraries[i], ".so*", NULL);
        const struct module *module = loaded_library(model, (const char *const[]){glob, NULL});
        if (module) {
            add_build(traits, libraries[i], module);
        }
    }
    GHashTableIter modules;
    g_hash_table_iter_init(&modules, model->reader->modules);
    for (void *value; g_hash_table_iter_next(&modules, NULL, &value);) {
        const struct module *module = value;
        if (module->path == model->process->executable ||
            (makes_calls(model->reader, module) && !module_is_vendors(module->path))) {
            g_autofree char *name = g_strconcat("the build of ", module->path, NULL);
            g_autofree char *build = module->build_id ? g_strndup(module->build_id, 8) : NULL;
            add(traits, name, build, module->build_id);
        }
    }
}

static void add_settings(GArray *traits, const struct reader *reader)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(reader->environment), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next) {
        const char *value = reader_variable(reader, name->data);
        if (value && text_matches_any(name->data, communication_settings) &&
            !text_matches_any(name->data, per_rank_settings)) {
            struct trait trait = {name->data, value, value, true};
            g_array_append_val(traits, trait);
        }
    }
}

GArray *rank_traits(const struct model *model)
{
    GArray *traits = g_array_new(FALSE, FALSE, sizeof(struct trait));
    g_autofree char *driver = describe_driver_version(model);
    const char *nccl = reader_property(model->reader, "nccl.version");
    const char *mpi = reader_property(model->reader, "mpi.version");
    add(traits, "the driver's CUDA version", driver, driver);
    add(traits, "NCCL's version", nccl, nccl);
    add(traits, "MPI's version", mpi, mpi);
    add_settings(traits, model->reader);
    add_builds(traits, model);
    return traits;
}
