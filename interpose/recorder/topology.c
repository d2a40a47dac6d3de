#include "interpose/recorder/topology.h"

#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/base/memory.h"
#include "interpose/base/shield.h"
#include "interpose/base/thread.h"
#include "interpose/journal/facts.h"
#include "interpose/machine/survey.h"
#include "interpose/process/identity.h"
#include "interpose/recorder/gpu.h"

#include <stdio.h>

/* The vendor's value. */
enum {
    CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704
};

enum {
    NVML_PATIENCE_SECONDS = 3,
    NVML_STACK_BYTES = 8 << 20, /* as a main thread has */
};

static PROCESS_LOCAL struct {
    struct survey survey;
    bool is_recorded;
    bool has_asked_nvml;
    bool has_asked_driver[SURVEY_MOST_GPUS][SURVEY_MOST_GPUS];
} topology;

static void put(const char *name, const char *value)
{
    fact_property(SECTION_PROPERTY, name, value);
}

void topology_add_gpu(const char *pci_id)
{
    if (topology.survey.count < SURVEY_MOST_GPUS) {
        snprintf(topology.survey.pci_ids[topology.survey.count++], SURVEY_PCI_ID_BYTES, "%s", pci_id);
    }
}

void topology_record(void)
{
    struct shield shield;
    shield_raise(&shield);
    topology.survey.put = put;
    survey_sysfs(&topology.survey);
    __atomic_store_n(&topology.is_recorded, true, __ATOMIC_RELEASE);
    shield_lower(&shield);
}

static bool is_first_to_set(bool *flag) /* NOLINT(readability-non-const-parameter): it is set */
{
    return !__atomic_load_n(flag, __ATOMIC_RELAXED) && !__atomic_exchange_n(flag, true, __ATOMIC_RELAXED);
}

static void *find(void *library, const char *name)
{
    return loader_symbol(library, name, NULL);
}

static void *survey_with(void *library)
{
    guard_enter();
    survey_nvml(&topology.survey, library, find);
    return NULL;
}

/* In a thread, which is left to it if it takes long: NVML can hang on a node whose GPUs still work. */
static void ask_nvml(void)
{
    if (!is_first_to_set(&topology.has_asked_nvml)) {
        return;
    }
    struct shield shield;
    shield_raise(&shield);
    put("nvml", "it did not answer in time"); /* until the answer takes its place */
    pthread_t thread;
    if (thread_start(&thread, NVML_STACK_BYTES, survey_with, loader_open(SURVEY_NVML_LIBRARY, false))) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += NVML_PATIENCE_SECONDS;
        if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
            pthread_detach(thread);
        }
    } else {
        put("nvml", "no thread could be started to ask it");
    }
    shield_lower(&shield);
}

/* While all goes well, one process's answers serve for its node. */
static void ask_nvml_for_node(void)
{
    if (topology.survey.count > 1 && identity_is_first_on_node()) {
        ask_nvml();
    }
}

static bool is_refusal(const struct call *call, enum outcome outcome)
{
    bool by_driver = call->signature->api->is_cuda_driver;
    const struct object_effect *effect = &call->signature->row->effects[0];
    if (effect->kind == OBJECT_PEER_ANSWER) {
        return outcome == OUTCOME_SUCCESS && call_value(call, "canAccessPeer") == 0 &&
               call_value(call, by_driver ? "dev" : "device") !=
                   call_value(call, by_driver ? "peerDev" : "peerDevice");
    }
    return effect->kind == OBJECT_PEER_ACCESS && !effect->releases && outcome == OUTCOME_FAILURE &&
           call->record->result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

static void ask_driver(int from, int to)
{
    bool can = false;
    if (is_first_to_set(&topology.has_asked_driver[from][to]) && gpu_can_access_peer(from, to, &can)) {
        survey_put_pair(&topology.survey, from, to, "can_access", can ? "yes" : "no");
    }
}

/* A program that copies between GPUs need never have asked whether they could be peers. */
static void follow_copy(const struct journal_call *record)
{
    int target = -1;
    for (const struct journal_item *item = NULL; (item = journal_next_item(record, item)) != NULL;) {
        const struct journal_buffer *buffer = (const struct journal_buffer *)item;
        if (item->type != ITEM_BUFFER) {
            continue;
        }
        int device =
            buffer->kind == MEMORY_DEVICE && buffer->device < topology.survey.count ? buffer->device : -1;
        if (buffer->access == ACCESS_WRITE) {
            target = device;
        } else if (device >= 0 && target >= 0 && device != target) {
            ask_driver(device, target);
            ask_driver(target, device);
            ask_nvml_for_node();
        }
    }
}

void topology_follow(const struct call *call, enum outcome outcome)
{
    if (!__atomic_load_n(&topology.is_recorded, __ATOMIC_ACQUIRE)) {
        return;
    }
    if ((call->signature->row->classes & CLASS_COPY) != 0) {
        if (topology.survey.count > 1 && outcome == OUTCOME_SUCCESS) {
            follow_copy(call->record);
        }
    } else if (is_refusal(call, outcome)) {
        ask_nvml();
    } else {
        ask_nvml_for_node();
    }
}
