/*
 * The driver's recent answers about addresses. One about host memory takes 200 ns, and all stay true until a
 * CUDA call makes, frees or maps something.
 */
#ifndef P2PTRACE_BUFFER_KINDS_H
#define P2PTRACE_BUFFER_KINDS_H

#include "include/journal.h"

enum {
    BUFFER_KINDS_BITS = 9
};

struct buffer_kind {
    uint64_t address;
    uint64_t era;
    uint64_t allocation;
    uint64_t allocation_bytes;
    int16_t device;
    uint8_t kind;
};

/* A handle stands for another context only after such a call, too. */
struct known_context {
    uint64_t handle;
    uint64_t era;
    uint16_t id;
};

/* A thread's own. */
struct buffer_kinds {
    struct known_context context;
    struct buffer_kind recent[1 << BUFFER_KINDS_BITS];
};

/* Changes begun in its upper half, and those not yet ended in its lower. */
extern uint64_t buffer_kinds_era;

/* Around a call that may change any answer. Nothing is remembered between them, so a lost end is safe. */
static inline void buffer_kinds_begin_change(void)
{
    __atomic_fetch_add(&buffer_kinds_era, (UINT64_C(1) << 32) + 1, __ATOMIC_ACQ_REL);
}

static inline void buffer_kinds_end_change(void)
{
    __atomic_fetch_sub(&buffer_kinds_era, 1, __ATOMIC_ACQ_REL);
}

static inline void buffer_kinds_forget(void)
{
    buffer_kinds_begin_change();
    buffer_kinds_end_change();
}

static inline uint64_t buffer_kinds_now(void)
{
    return __atomic_load_n(&buffer_kinds_era, __ATOMIC_ACQUIRE);
}

static inline bool buffer_kinds_are_settled(uint64_t era)
{
    return (uint32_t)era == 0;
}

static inline struct buffer_kind *buffer_kinds_slot(struct buffer_kinds *kinds, uint64_t address)
{
    return &kinds->recent[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUFFER_KINDS_BITS)];
}

#endif
