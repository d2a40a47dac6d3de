#include "interpose/stack/stacks.h"

#include "include/hash.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"
#include "interpose/journal/file.h"
#include "interpose/stack/modules.h"
#include "interpose/stack/unwinder.h"

enum {
    STACK_MEMORY_BYTES = 7 << 20,
    OVERHEAD_BYTES = 192 /* a stack's padding, its share of the table, and its first site */
};

_Static_assert(sizeof(struct frame_rule) == sizeof(uint64_t), "a rule is a map's value");

static PROCESS_LOCAL struct {
    struct map rules;  /* by return address */
    struct map stacks; /* by hash */
    struct stack *newest;
    size_t bytes;
    bool is_full;
    struct probes_draft draft; /* too large for a small thread's stack */
} known;

/* A live stack, just walked. */
struct sighting {
    const struct stack_step *steps;
    size_t count;
    struct frame_registers caller;
    struct address_range in_use;
};

static void forget_module(struct address_range range)
{
    map_clear_range(&known.rules, range.start, range.start + range.size);
    for (struct stack *stack = known.newest; stack != NULL; stack = stack->older) {
        for (size_t i = 0; i < stack->count; i++) {
            if (range_holds(range, stack->ips[i] - 1, 1)) {
                __atomic_store_n(&stack->ips[0], 0, __ATOMIC_RELAXED); /* matches nothing again */
            }
        }
    }
}

void stacks_refresh_modules(void)
{
    lock_acquire();
    modules_refresh(forget_module);
    lock_release();
}

static struct frame_rule rule_at(uintptr_t ip)
{
    union {
        uint64_t word;
        struct frame_rule rule;
    } found = {map_get(&known.rules, ip)};
    if (found.word == 0) {
        lock_acquire();
        stacks_refresh_modules();
        found.rule = unwinder_rule(modules_find(ip - 1), ip);
        map_put(&known.rules, ip, found.word);
        lock_release();
    }
    return found.rule;
}

static size_t walk(struct frame_registers frame, struct readable *memory, struct stack_step *steps)
{
    size_t count = 0;
    do {
        steps[count] = (struct stack_step){frame.ip, rule_at(frame.ip)};
    } while (arch_leave_frame(&frame, steps[count++].rule, stack_read, memory) && count < JOURNAL_MAX_FRAMES);
    return count;
}

static uint64_t hash_steps(const struct stack_step *steps, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        hash = (hash << 7 | hash >> 57) + steps[i].ip; /* weak but quick: a match is compared in full */
    }
    return hash_word(HASH_SEED, hash);
}

static bool is_sighting_of(const struct sighting *seen, const struct stack *stack)
{
    bool is_same = stack->count == seen->count;
    for (size_t i = 0; is_same && i < seen->count; i++) {
        is_same = stack_ip(stack, i) == seen->steps[i].ip &&
                  memcmp(&stack->rules[i], &seen->steps[i].rule, sizeof *stack->rules) == 0;
    }
    return is_same;
}

static struct stack *look_up(uint64_t hash, const struct sighting *seen)
{
    struct stack *stack = (struct stack *)map_get(&known.stacks, hash);
    while (stack != NULL && !is_sighting_of(seen, stack)) {
        stack = stack->same_hash;
    }
    return stack;
}

/* The journal gets the program's frames: not ours, and not those that lead from a call to CUPTI's callback.
 */
static uint32_t record(const struct stack_step *steps, size_t count, enum fact_need need)
{
    struct journal_stack *fact = fact_begin(FACT_STACK, sizeof *fact + count * sizeof *fact->frames, need);
    if (fact == NULL) {
        return 0;
    }
    fact->complete = steps[count - 1].rule.shape == FRAME_OUTERMOST;
    bool in_callback_path = true;
    for (size_t i = 0; i < count; i++) {
        const struct module *module = modules_find(steps[i].ip - 1);
        in_callback_path =
            in_callback_path && module != NULL && (module->is_cupti || (i > 0 && module->is_cuda));
        if (loader_is_ours(steps[i].ip) || in_callback_path) {
            continue;
        }
        fact->frames[fact->count++] = modules_frame(module, steps[i].ip);
    }
    return fact_commit(&fact->fact);
}

static size_t stack_bytes(size_t count, size_t link_count)
{
    return sizeof(struct stack) + count * (sizeof(uintptr_t) + sizeof(uint32_t) + sizeof(struct frame_rule)) +
           link_count * sizeof(struct stack_link);
}

static void fill(struct stack *stack, const struct stack_step *steps, size_t count,
                 const struct probes_draft *draft)
{
    uint32_t *slots = (uint32_t *)(stack->ips + count);
    struct stack_link *links = (struct stack_link *)(slots + count);
    struct frame_rule *rules = (struct frame_rule *)(links + draft->probes.link_count);
    stack->count = (uint8_t)count;
    stack->is_complete = steps[count - 1].rule.shape == FRAME_OUTERMOST;
    stack->probes = draft->probes;
    stack->probes.slots = memcpy(slots, draft->slots, count * sizeof *slots);
    stack->probes.links = memcpy(links, draft->links, draft->probes.link_count * sizeof *links);
    stack->rules = rules;
    for (size_t i = 0; i < count; i++) {
        stack->ips[i] = steps[i].ip;
        rules[i] = steps[i].rule;
        stack->own_frames += loader_is_ours(steps[i].ip);
    }
}

static struct stack *add(uint64_t hash, const struct sighting *seen, enum fact_need need)
{
    probes_plan(&known.draft, seen->steps, seen->count, seen->caller, seen->in_use);
    size_t bytes = stack_bytes(seen->count, known.draft.probes.link_count);
    if (need == FACT_OPTIONAL && known.bytes + bytes + OVERHEAD_BYTES > STACK_MEMORY_BYTES) {
        journal_count_lost_fact();
        return NULL;
    }
    uint32_t id = record(seen->steps, seen->count, need);
    struct stack *stack = id == 0 ? NULL : memory_allocate(bytes);
    if (stack == NULL) {
        return NULL;
    }
    stack->same_hash = (struct stack *)map_get(&known.stacks, hash);
    stack->older = known.newest;
    stack->id = id;
    fill(stack, seen->steps, seen->count, &known.draft);
    known.newest = stack;
    known.bytes += bytes + OVERHEAD_BYTES;
    map_put(&known.stacks, hash, (uintptr_t)stack);
    return stack;
}

static struct stack *intern(const struct sighting *seen, enum fact_need need)
{
    uint64_t hash = hash_steps(seen->steps, seen->count);
    struct stack *stack = look_up(hash, seen);
    if (stack != NULL || (need == FACT_OPTIONAL && __atomic_load_n(&known.is_full, __ATOMIC_RELAXED))) {
        return stack;
    }
    lock_acquire();
    stack = look_up(hash, seen);
    stack = stack != NULL ? stack : add(hash, seen, need);
    if (stack == NULL) {
        __atomic_store_n(&known.is_full, true, __ATOMIC_RELAXED);
    }
    lock_release();
    return stack;
}

struct stack *stacks_find(struct frame_registers caller, struct readable *memory, struct stack_step *steps)
{
    struct sighting seen = {steps, walk(caller, memory, steps), caller, memory->stack};
    struct stack *stack = intern(&seen, FACT_OPTIONAL);
    if (stack == NULL) {
        /* With no room for more stacks, the caller alone still gives the call's line. */
        steps[0].rule = (struct frame_rule){.shape = FRAME_UNKNOWN};
        seen.count = 1;
        seen.in_use.size = 0; /* unprobed, since it would match the stacks that there was room for too */
        stack = intern(&seen, FACT_ESSENTIAL);
    }
    return stack;
}

bool stack_unwinds_alike(const struct stack *stack, struct frame_registers frame, struct readable *memory)
{
    for (size_t i = 0; frame.ip == stack_ip(stack, i); i++) {
        const bool is_last = i + 1 == stack->count;
        if (!arch_leave_frame(&frame, stack->rules[i], stack_read, memory)) {
            return is_last;
        }
        if (is_last) {
            return stack->count == JOURNAL_MAX_FRAMES;
        }
    }
    return false;
}
