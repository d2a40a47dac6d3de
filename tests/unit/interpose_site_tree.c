#include "include/hash.h"
#include "interpose/recorder/sites.h"
#include "tests/unit/cmocka_all.h"

#include <stdlib.h>

enum {
    SITES = 600,
    FRAMES = 9,
    STACK_WORDS = 64,
    INNERMOST = 0x1000
};

static const struct origin origin;
static uintptr_t live[STACK_WORDS];

struct pretend_site {
    struct site_use use;
    uint32_t slots[FRAMES];
};

/* All end in one function. Each frame is one of three, whose sizes differ, so paths part at any level. */
static void make_site(struct pretend_site *site, uint64_t path)
{
    struct stack *stack = calloc(1, sizeof *stack + FRAMES * sizeof *stack->ips);
    assert_non_null(stack);
    stack->count = FRAMES;
    stack->ips[0] = INNERMOST;
    stack->probes.slots = site->slots;
    for (size_t level = 1; level < FRAMES; level++, path /= 3) {
        site->slots[level] =
            site->slots[level - 1] + (uint32_t)((1 + stack->ips[level - 1] % 4) * sizeof *live);
        stack->ips[level] = INNERMOST + 4 + path % 3;
    }
    site->use = (struct site_use){.origin = &origin, .stack = stack};
}

/* Between the return addresses lies data that never repeats. */
static void make_live(const struct pretend_site *site)
{
    static uint64_t noise;
    for (size_t i = 0; i < STACK_WORDS; i++) {
        live[i] = hash_word(HASH_SEED, noise++);
    }
    for (size_t level = 1; level < FRAMES; level++) {
        live[site->slots[level] / sizeof *live] = site->use.stack->ips[level];
    }
}

static void finds_every_site_behind_one_return_address(void **state)
{
    (void)state;
    static struct pretend_site sites[SITES];
    const struct frame_registers caller = {.ip = INNERMOST, .sp = (uintptr_t)live};
    const struct address_range in_use = {caller.sp, sizeof live};
    struct map tree = {0};
    for (size_t i = 0; i < SITES; i++) {
        make_site(&sites[i], i * 2741 % 6561);
        make_live(&sites[i]);
        site_tree_add(&tree, &sites[i].use, caller, in_use);
    }
    for (size_t i = 0; i < SITES; i++) {
        make_live(&sites[i]);
        assert_ptr_equal(site_tree_guess(&tree, &origin, caller, in_use), &sites[i].use);
    }
    for (size_t i = 0; i < SITES; i++) {
        free((void *)sites[i].use.stack);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_every_site_behind_one_return_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
