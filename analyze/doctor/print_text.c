#include "analyze/base/text.h"
#include "analyze/doctor/print.h"
#include "analyze/model/topology.h"

#include <stdlib.h>

static const struct pair *pair_at(const struct diagnosis *diagnosis, guint index)
{
    return &g_array_index(diagnosis->pairs, struct pair, index);
}

static int count_between(const struct diagnosis *diagnosis, enum health best, enum health worst)
{
    int count = 0;
    for (guint i = 0; i < diagnosis->pairs->len; i++) {
        count += pair_at(diagnosis, i)->health >= best && pair_at(diagnosis, i)->health <= worst;
    }
    return count;
}

static char *describe_results(const struct diagnosis *diagnosis)
{
    int gpus = diagnosis->inventory.count;
    int tests = gpus * gpus;
    switch (diagnosis->worst) {
    case HEALTH_OK:
        return g_strdup(gpus == 1 ? "A copy and a kernel on it gave the right data."
                                  : "Every pair has peer access, and all data arrived intact.");
    case HEALTH_NO_PEER_ACCESS:
        return g_strdup_printf(
            "Peer access is not offered for %d of %d ordered pairs. All data arrived intact.",
            count_between(diagnosis, HEALTH_NO_PEER_ACCESS, HEALTH_NO_PEER_ACCESS), tests - gpus);
    case HEALTH_UNTESTED:
        return g_strdup_printf("%d of %d test%s could not be completed.",
                               count_between(diagnosis, HEALTH_UNTESTED, HEALTH_UNTESTED), tests,
                               plural(tests));
    default:
        return g_strdup_printf("%d of %d test%s failed.",
                               count_between(diagnosis, HEALTH_FAILED, HEALTH_WRONG_DATA), tests,
                               plural(tests));
    }
}

char *diagnosis_summary(const struct diagnosis *diagnosis)
{
    const struct inventory *inventory = &diagnosis->inventory;
    if (inventory->obstacle) {
        return g_strdup_printf("Nothing was tested: %s.", inventory->obstacle);
    }
    g_autofree char *results = describe_results(diagnosis);
    return inventory->count == 1
               ? g_strdup_printf("CUDA sees one GPU, so there is no pair to test. %s", results)
               : g_strdup_printf("CUDA sees %d GPUs. %s", inventory->count, results);
}

static bool is_alike(const struct pair *a, const struct pair *b)
{
    return g_strcmp0(a->message, b->message) == 0 && g_strcmp0(a->advice, b->advice) == 0;
}

/* Prints nothing unless this pair is the first with its problem. */
static void print_problem(FILE *out, const struct diagnosis *diagnosis, guint index)
{
    const struct pair *first = pair_at(diagnosis, index);
    g_autoptr(GString) pairs = g_string_new(NULL);
    for (guint i = 0; i < diagnosis->pairs->len; i++) {
        const struct pair *pair = pair_at(diagnosis, i);
        if (!is_alike(pair, first)) {
            continue;
        }
        if (i < index) {
            return;
        }
        g_string_append_printf(pairs, "%s%d->%d", pairs->len ? ", " : "", pair->trial.from, pair->trial.to);
    }
    fputc('\n', out);
    print_wrapped(out, 4, "%s: %s", health_name(first->health), first->message);
    print_wrapped(out, 4, "  for %s", pairs->str);
    print_wrapped(out, 7, "  try: %s", first->advice);
}

static char *describe_speed(const struct transfer *transfer)
{
    const double giga = 1e9;
    return transfer->bytes_per_second > 0 ? g_strdup_printf("%.1f GB/s", transfer->bytes_per_second / giga)
                                          : g_strdup("-");
}

static void print_table(FILE *out, const struct diagnosis *diagnosis)
{
#define ROW "%-7s %-15s %12s %12s  %-15s %s"
    GHashTable *facts = diagnosis->inventory.facts;
    print_line(out, ROW, "GPUs", "Result", "Without peer", "With peer", "Link", "NVML");
    for (guint i = 0; i < diagnosis->pairs->len; i++) {
        const struct trial *trial = &pair_at(diagnosis, i)->trial;
        bool is_alone = trial->from == trial->to;
        g_autofree char *gpus = g_strdup_printf("%d->%d", trial->from, trial->to);
        g_autofree char *without = describe_speed(&trial->transfers[STEP_COPY]);
        g_autofree char *with = describe_speed(&trial->transfers[STEP_PEER_COPY]);
        print_line(out, ROW, gpus, health_name(pair_at(diagnosis, i)->health), without, with,
                   is_alone ? "itself" : topology_link(facts, trial->from, trial->to),
                   is_alone ? "-" : topology_pair(facts, trial->from, trial->to, "p2p_read"));
    }
#undef ROW
}

static void print_node(FILE *out, const struct inventory *inventory)
{
    GHashTable *facts = inventory->facts;
    for (int device = 0; device < inventory->count; device++) {
        g_autofree char *text = topology_describe_gpu(facts, device);
        print_wrapped(out, 4, "%s (%s at %s)", text, topology_gpu(facts, device, "name"),
                      topology_gpu(facts, device, "pci"));
    }
    const char *library = g_hash_table_lookup(facts, "cuda.library");
    const char *version = g_hash_table_lookup(facts, "cuda.driver_version");
    const char *nvml = g_hash_table_lookup(facts, "nvml");
    if (library && version) {
        long number = strtol(version, NULL, 10);
        print_line(out, "Driver: %s, for CUDA %ld.%ld", library, number / 1000, number % 1000 / 10);
    } else if (library) {
        print_line(out, "Driver: %s", library);
    }
    if (nvml && !topology_has_nvml(facts)) {
        print_line(out, "NVML: %s, so NVLink, MIG and the driver's reasons are unknown", nvml);
    }
}

void diagnosis_print_text(FILE *out, const struct diagnosis *diagnosis)
{
    g_autofree char *summary = diagnosis_summary(diagnosis);
    print_wrapped(out, 0, "%s", summary);
    for (enum health health = diagnosis->worst; health > HEALTH_OK; health--) {
        for (guint i = 0; i < diagnosis->pairs->len; i++) {
            if (pair_at(diagnosis, i)->health == health) {
                print_problem(out, diagnosis, i);
            }
        }
    }
    if (diagnosis->pairs->len > 0) {
        fputc('\n', out);
        print_table(out, diagnosis);
        fputc('\n', out);
    }
    print_node(out, &diagnosis->inventory);
}
