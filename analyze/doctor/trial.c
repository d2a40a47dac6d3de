#include "analyze/doctor/trial.h"

#include "analyze/doctor/driver.h"
#include "analyze/model/cuda_errors.h"

#include <glib.h>

enum {
    WORDS = TRIAL_BYTES / sizeof(uint32_t),
    BLOCK_THREADS = 256,
    TIMED_COPIES = 8,
};

/* Each thread copies one word. The driver compiles it for whatever GPU there is. */
static const char copy_kernel[] = ".version 6.0\n"
                                  ".target sm_50\n"
                                  ".address_size 64\n"
                                  ".visible .entry copy_words(.param .u64 to, .param .u64 from) {\n"
                                  "  .reg .u32 block, width, thread, word;\n"
                                  "  .reg .u64 offset, source, target;\n"
                                  "  mov.u32 block, %ctaid.x;\n"
                                  "  mov.u32 width, %ntid.x;\n"
                                  "  mov.u32 thread, %tid.x;\n"
                                  "  mad.lo.u32 thread, block, width, thread;\n"
                                  "  mul.wide.u32 offset, thread, 4;\n"
                                  "  ld.param.u64 source, [from];\n"
                                  "  ld.param.u64 target, [to];\n"
                                  "  add.u64 source, source, offset;\n"
                                  "  add.u64 target, target, offset;\n"
                                  "  ld.u32 word, [source];\n"
                                  "  st.u32 [target], word;\n"
                                  "  ret;\n"
                                  "}\n";

struct side {
    void *context;
    uint64_t memory;
};

/* The child's end releases all of it. */
struct rig {
    struct trial *trial;
    struct side near; /* does the work */
    struct side far;
    void *kernel;
    uint32_t *words;
};

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        int tried = (call);                                                                                  \
        if (tried != 0) {                                                                                    \
            return tried;                                                                                    \
        }                                                                                                    \
    } while (0)

/* Differs from word to word and from step to step, so that misplaced or stale data cannot pass. */
static uint32_t pattern(enum step step, uint32_t index)
{
    const uint32_t odd_mixer = 2654435761U;
    return (index + (uint32_t)step * WORDS) * odd_mixer;
}

static int wait_for(struct side side)
{
    TRY(driver.cuCtxSetCurrent(side.context));
    return driver.cuCtxSynchronize();
}

static int fill(const struct rig *rig, struct side side, uint32_t flipped_bits)
{
    const enum step step = rig->trial->step;
    for (uint32_t i = 0; i < WORDS; i++) {
        rig->words[i] = pattern(step, i) ^ flipped_bits;
    }
    TRY(driver.cuCtxSetCurrent(side.context));
    TRY(driver.cuMemcpyHtoD(side.memory, rig->words, TRIAL_BYTES));
    return driver.cuCtxSynchronize();
}

/* The target's own GPU reads it back, so that the way under test has no part in that. */
static int compare(const struct rig *rig, struct side target)
{
    const enum step step = rig->trial->step;
    TRY(driver.cuCtxSetCurrent(target.context));
    TRY(driver.cuMemcpyDtoH(rig->words, target.memory, TRIAL_BYTES));
    int64_t wrong_bytes = 0;
    for (uint32_t i = 0; i < WORDS; i++) {
        for (uint32_t bits = rig->words[i] ^ pattern(step, i); bits != 0; bits >>= CHAR_BIT) {
            wrong_bytes += (bits & UCHAR_MAX) != 0;
        }
    }
    rig->trial->transfers[step] = (struct transfer){.is_compared = true, .wrong_bytes = wrong_bytes};
    return 0;
}

typedef int mover(const struct rig *rig, struct side target, struct side source);

static int by_copy(const struct rig *rig __attribute__((unused)), struct side target, struct side source)
{
    return driver.cuMemcpyPeer(target.memory, target.context, source.memory, source.context, TRIAL_BYTES);
}

static int by_kernel(const struct rig *rig, struct side target, struct side source)
{
    void *arguments[] = {&target.memory, &source.memory};
    return driver.cuLaunchKernel(rig->kernel, WORDS / BLOCK_THREADS, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL,
                                 arguments, NULL);
}

static int move(const struct rig *rig, mover *by, struct side target, struct side source, int times)
{
    TRY(driver.cuCtxSetCurrent(rig->near.context));
    for (int i = 0; i < times; i++) {
        TRY(by(rig, target, source));
    }
    TRY(wait_for(rig->near));
    return wait_for(rig->far);
}

static int transfer(const struct rig *rig, mover *by, struct side target, struct side source)
{
    TRY(fill(rig, target, UINT32_MAX));
    TRY(fill(rig, source, 0));
    TRY(move(rig, by, target, source, 1));
    return compare(rig, target);
}

static int start(struct rig *rig __attribute__((unused)))
{
    return driver_load() ? CUDA_NOT_FOUND : driver.cuInit(0);
}

static int query(struct rig *rig)
{
    int can = 0;
    TRY(driver.cuDeviceCanAccessPeer(&can, rig->trial->from, rig->trial->to));
    rig->trial->can_access = can != 0;
    return 0;
}

static int prepare_side(struct side *side, int device)
{
    TRY(driver.cuDevicePrimaryCtxRetain(&side->context, device));
    TRY(driver.cuCtxSetCurrent(side->context));
    return driver.cuMemAlloc(&side->memory, TRIAL_BYTES);
}

static int prepare(struct rig *rig)
{
    rig->words = g_malloc(TRIAL_BYTES);
    TRY(prepare_side(&rig->near, rig->trial->from));
    return prepare_side(&rig->far, rig->trial->to);
}

static int copy(struct rig *rig)
{
    struct transfer *result = &rig->trial->transfers[rig->trial->step];
    TRY(transfer(rig, by_copy, rig->far, rig->near));
    if (result->wrong_bytes == 0) {
        gint64 began = g_get_monotonic_time();
        TRY(move(rig, by_copy, rig->far, rig->near, TIMED_COPIES));
        gint64 microseconds = g_get_monotonic_time() - began;
        result->bytes_per_second =
            (double)TRIAL_BYTES * TIMED_COPIES * G_USEC_PER_SEC / (double)MAX(microseconds, 1);
    }
    return 0;
}

static int enable(struct rig *rig)
{
    TRY(driver.cuCtxSetCurrent(rig->near.context));
    return driver.cuCtxEnablePeerAccess(rig->far.context, 0);
}

static int load_kernel(struct rig *rig)
{
    void *module = NULL;
    TRY(driver.cuCtxSetCurrent(rig->near.context));
    TRY(driver.cuModuleLoadData(&module, copy_kernel));
    return driver.cuModuleGetFunction(&rig->kernel, module, "copy_words");
}

static int write_by_kernel(struct rig *rig)
{
    return transfer(rig, by_kernel, rig->far, rig->near);
}

static int read_by_kernel(struct rig *rig)
{
    return transfer(rig, by_kernel, rig->near, rig->far);
}

static bool applies(const struct trial *trial, enum step step)
{
    if (trial->from == trial->to) {
        return step != STEP_QUERY && step != STEP_ENABLE && step != STEP_PEER_COPY &&
               step != STEP_KERNEL_READ;
    }
    return step < STEP_ENABLE || trial->can_access;
}

static void run_steps(void *state)
{
    static int (*const steps[STEP_COUNT])(struct rig * rig) = {
        start, query, prepare, copy, enable, copy, load_kernel, write_by_kernel, read_by_kernel};
    struct trial *trial = state;
    struct rig rig = {.trial = trial};
    for (enum step step = STEP_START; step < STEP_COUNT && trial->error == 0; step++) {
        if (applies(trial, step)) {
            trial->step = step;
            trial->error = steps[step](&rig);
        }
    }
}

struct trial trial_run(int from, int to, double seconds)
{
    struct trial trial = {.from = from, .to = to};
    struct isolation isolation = isolate(run_steps, &trial, sizeof trial, seconds);
    trial.isolation = isolation;
    return trial;
}
