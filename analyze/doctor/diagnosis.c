#include "analyze/doctor/diagnosis.h"

#include "analyze/doctor/driver.h"
#include "analyze/model/topology.h"

#include <inttypes.h>

static const char *const steps_in_words[STEP_COUNT] = {
    [STEP_START] = "starting CUDA",
    [STEP_QUERY] = "the query for peer access",
    [STEP_PREPARE] = "making contexts and allocating memory",
    [STEP_COPY] = "a copy without peer access",
    [STEP_ENABLE] = "enabling peer access, which the query had allowed,",
    [STEP_PEER_COPY] = "a copy with peer access",
    [STEP_LOAD_KERNEL] = "compiling the test kernel",
    [STEP_KERNEL_WRITE] = "a kernel's writing",
    [STEP_KERNEL_READ] = "a kernel's reading",
};

const char *health_name(enum health health)
{
    static const char *const names[HEALTH_COUNT] = {"ok",     "no-peer-access", "untested",
                                                    "failed", "hung",           "wrong-data"};
    return names[health];
}

static char *advise(GHashTable *facts, const struct trial *trial, enum step step)
{
    if (trial->from != trial->to && step >= STEP_ENABLE) {
        return topology_failure_advice(facts, trial->from, trial->to);
    }
    return g_strdup("peer access has no part in this. See 'nvidia-smi -q', and look in the kernel's log for "
                    "Xid lines.");
}

static bool judge_data(struct pair *pair, GHashTable *facts)
{
    for (enum step step = STEP_START; step < STEP_COUNT; step++) {
        int64_t wrong_bytes = pair->trial.transfers[step].wrong_bytes;
        if (wrong_bytes > 0) {
            pair->health = HEALTH_WRONG_DATA;
            pair->message = g_strdup_printf("%s reported success, but %" PRId64 " of %d bytes were wrong",
                                            steps_in_words[step], wrong_bytes, TRIAL_BYTES);
            pair->advice = advise(facts, &pair->trial, step);
            return true;
        }
    }
    return false;
}

static void judge_error(struct pair *pair, GHashTable *facts)
{
    const struct trial *trial = &pair->trial;
    g_autofree char *error = driver_describe_result(trial->error);
    pair->message = g_strdup_printf("%s failed with %s", steps_in_words[trial->step], error);
    pair->health = HEALTH_UNTESTED;
    if (trial->step == STEP_START || trial->step == STEP_PREPARE) {
        pair->advice = g_strdup("See in 'nvidia-smi' whether another job holds these GPUs.");
    } else if (trial->step == STEP_LOAD_KERNEL) {
        pair->advice = g_strdup("The copies were right. Kernels need the driver's libnvidia-ptxjitcompiler.");
    } else {
        pair->health = HEALTH_FAILED;
        pair->advice = advise(facts, trial, trial->step);
    }
}

static enum health health_after(enum ending ending)
{
    static const enum health healths[] = {[ENDING_FINISHED] = HEALTH_UNTESTED,
                                          [ENDING_TIMED_OUT] = HEALTH_HUNG,
                                          [ENDING_DIED] = HEALTH_FAILED,
                                          [ENDING_NOT_STARTED] = HEALTH_UNTESTED};
    return healths[ending];
}

static void judge(struct pair *pair, GHashTable *facts)
{
    const struct trial *trial = &pair->trial;
    if (judge_data(pair, facts)) {
        return;
    }
    if (trial->error != 0) {
        judge_error(pair, facts);
    } else if (trial->isolation.ending != ENDING_FINISHED) {
        pair->health = health_after(trial->isolation.ending);
        pair->message = g_strdup_printf("%s %s", steps_in_words[trial->step], trial->isolation.how);
        pair->advice = trial->isolation.ending == ENDING_NOT_STARTED
                           ? g_strdup("See this user's limits on processes and memory with 'ulimit -a'.")
                           : advise(facts, trial, trial->step);
    } else if (trial->from != trial->to && !trial->can_access) {
        pair->health = HEALTH_NO_PEER_ACCESS;
        pair->message =
            g_strdup_printf("the query says no; %s", topology_refusal_reason(facts, trial->from, trial->to));
        pair->advice = topology_refusal_advice(facts, trial->from, trial->to);
    }
}

static void clear_pair(void *data)
{
    const struct pair *pair = data;
    g_free(pair->message);
    g_free(pair->advice);
}

struct diagnosis diagnosis_make(double seconds)
{
    struct diagnosis diagnosis = {.inventory = inventory_take(seconds),
                                  .pairs = g_array_new(FALSE, FALSE, sizeof(struct pair))};
    g_array_set_clear_func(diagnosis.pairs, clear_pair);
    if (diagnosis.inventory.obstacle) {
        diagnosis.worst = health_after(diagnosis.inventory.isolation.ending);
    }
    for (int from = 0; from < diagnosis.inventory.count; from++) {
        for (int to = 0; to < diagnosis.inventory.count; to++) {
            struct pair pair = {.trial = trial_run(from, to, seconds)};
            judge(&pair, diagnosis.inventory.facts);
            diagnosis.worst = MAX(diagnosis.worst, pair.health);
            g_array_append_val(diagnosis.pairs, pair);
        }
    }
    return diagnosis;
}

void diagnosis_clear(struct diagnosis *diagnosis)
{
    inventory_clear(&diagnosis->inventory);
    g_array_unref(diagnosis->pairs);
}
