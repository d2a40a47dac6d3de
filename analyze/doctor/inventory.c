#include "analyze/doctor/inventory.h"

#include "analyze/doctor/driver.h"
#include "analyze/model/cuda_errors.h"
#include "interpose/machine/survey.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    FACT_BYTES = 1 << 20
};

/* What the child fills in. */
struct sheet {
    int start_result;
    int count;
    size_t used;
    char facts[FACT_BYTES]; /* names and values in turn */
};

static struct sheet *child_sheet;

static void put(const char *name, const char *value)
{
    size_t bytes = strlen(name) + strlen(value) + 2;
    if (bytes <= FACT_BYTES - child_sheet->used) {
        stpcpy(stpcpy(child_sheet->facts + child_sheet->used, name) + 1, value);
        child_sheet->used += bytes;
    }
}

static void put_driver(void)
{
    Dl_info file;
    if (dladdr((void *)driver.cuInit, &file)) {
        g_autofree char *path = realpath(file.dli_fname, NULL);
        put("cuda.library", path ? path : file.dli_fname);
    }
    int version = 0;
    if (driver.cuDriverGetVersion(&version) == 0) {
        g_autofree char *text = g_strdup_printf("%d", version);
        put("cuda.driver_version", text);
    }
}

static void put_gpus(int count)
{
    struct survey survey = {.put = put, .count = MIN(count, SURVEY_MOST_GPUS)};
    for (int device = 0; device < survey.count; device++) {
        char name[256] = "";
        char *id = survey.pci_ids[device];
        survey_put_gpu(&survey, device, "name",
                       driver.cuDeviceGetName(name, sizeof name - 1, device) == 0 ? name : NULL);
        survey_put_gpu(&survey, device, "pci",
                       driver.cuDeviceGetPCIBusId(id, SURVEY_PCI_ID_BYTES - 1, device) == 0 ? id : NULL);
    }
    survey_sysfs(&survey);
    /* In case it hangs or crashes, which need not stop the tests. */
    put("nvml", "it did not answer");
    survey_nvml(&survey, dlopen(SURVEY_NVML_LIBRARY, RTLD_NOW), dlsym);
}

static void fill(void *state)
{
    child_sheet = state;
    const char *complaint = driver_load();
    if (complaint) {
        put("cuda.load_error", complaint);
        return;
    }
    put_driver();
    int result = driver.cuInit(0);
    child_sheet->start_result = result ? result : driver.cuDeviceGetCount(&child_sheet->count);
    if (child_sheet->start_result == 0) {
        put_gpus(child_sheet->count);
    }
}

static char *describe_no_gpu(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible ? g_strdup_printf("CUDA sees no GPU; CUDA_VISIBLE_DEVICES is '%s'", visible)
                   : g_strdup("CUDA sees no GPU");
}

static char *describe_obstacle(const struct inventory *inventory, int start_result)
{
    const char *complaint = g_hash_table_lookup(inventory->facts, "cuda.load_error");
    if (complaint) {
        return g_strdup_printf("there is no usable CUDA driver: %s", complaint);
    }
    if (inventory->isolation.ending != ENDING_FINISHED) {
        return g_strdup_printf("starting CUDA %s", inventory->isolation.how);
    }
    if (start_result == CUDA_STUB_LIBRARY) {
        return g_strdup("the libcuda that was found is the toolkit's stub, which is only for linking; "
                        "take its folder out of LD_LIBRARY_PATH");
    }
    if (start_result == 0 || start_result == CUDA_NO_DEVICE) {
        return describe_no_gpu();
    }
    g_autofree char *error = driver_describe_result(start_result);
    return g_strdup_printf("CUDA does not start: %s; %s", error, cuda_start_advice(start_result));
}

struct inventory inventory_take(double seconds)
{
    g_autofree struct sheet *sheet = g_new0(struct sheet, 1);
    struct inventory inventory = {.facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                  .isolation = isolate(fill, sheet, sizeof *sheet, seconds)};
    for (const char *name = sheet->facts; name < sheet->facts + sheet->used;) {
        const char *value = name + strlen(name) + 1;
        g_hash_table_insert(inventory.facts, g_strdup(name), g_strdup(value));
        name = value + strlen(value) + 1;
    }
    inventory.count = sheet->start_result == 0 ? sheet->count : 0;
    if (inventory.count == 0) {
        inventory.obstacle = describe_obstacle(&inventory, sheet->start_result);
    }
    return inventory;
}

void inventory_clear(struct inventory *inventory)
{
    g_hash_table_unref(inventory->facts);
    g_free(inventory->obstacle);
}
