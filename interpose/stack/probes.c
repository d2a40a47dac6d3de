#include "interpose/stack/probes.h"

#include <sys/param.h>

/* Where the frame pointer came from, if not from a slot. */
#define BP_IS_LIVE UINT32_MAX
#define BP_IS_PROBED (UINT32_MAX - 1)

/* What one step read: the caller's stack pointer if it was saved, then the frame pointer, then its address.
 */
struct reading {
    struct address_range stack; /* from the first frame's stack pointer up */
    uint32_t slots[3];
    size_t count;
};

static bool read_and_note(void *context, uintptr_t address, uintptr_t *word)
{
    struct reading *reading = context;
    if (!range_holds(reading->stack, address, sizeof *word)) {
        return false;
    }
    const uint32_t slot = (uint32_t)(address - reading->stack.start);
    reading->slots[reading->count++] = slot;
    *word = probes_word(reading->stack.start, slot);
    return true;
}

static bool add_link(struct probes_draft *draft, struct address_range stack, uint32_t slot, uintptr_t target)
{
    if (!range_holds(stack, target, 0)) {
        return false;
    }
    if (slot == BP_IS_LIVE) {
        draft->probes.live_bp = (uint32_t)(target - stack.start) + 1;
    } else if (slot != BP_IS_PROBED) {
        draft->links[draft->probes.link_count++] =
            (struct stack_link){slot, (uint32_t)(target - stack.start)};
    }
    return true;
}

/* 0 if a step reads outside the thread's own stack, or leaves a signal handler. */
static uint32_t retrace(struct probes_draft *draft, const struct stack_step *steps, size_t count,
                        struct frame_registers frame, struct address_range stack)
{
    uint32_t bp_slot = BP_IS_LIVE;
    uint32_t last_slot = 0;
    for (size_t i = 1; i < count; i++) {
        const struct frame_rule rule = steps[i - 1].rule;
        /* Elsewhere the register holds the program's data, which may differ each time. */
        if (arch_rule_needs_bp(rule)) {
            if (!add_link(draft, stack, bp_slot, frame.bp)) {
                return 0;
            }
            bp_slot = BP_IS_PROBED;
        }
        struct reading reading = {.stack = stack};
        if (rule.shape == FRAME_SIGNAL || !arch_leave_frame(&frame, rule, read_and_note, &reading) ||
            (rule.shape == FRAME_REALIGNED && !add_link(draft, stack, reading.slots[0], frame.sp))) {
            return 0;
        }
        draft->slots[i] = reading.slots[reading.count - 1];
        bp_slot = arch_rule_gives_bp(rule) ? reading.slots[reading.count - 2] : bp_slot;
        last_slot = MAX(MAX(last_slot, reading.slots[0]), MAX(reading.slots[1], reading.slots[2]));
    }
    return last_slot + (uint32_t)sizeof(uintptr_t);
}

void probes_plan(struct probes_draft *draft, const struct stack_step *steps, size_t count,
                 struct frame_registers frame, struct address_range in_use)
{
    draft->probes = (struct probes){0};
    /* Any other end came of a word that could not be read, or was 0, and may not come again. */
    const uint8_t last = steps[count - 1].rule.shape;
    const bool has_sure_end = last == FRAME_OUTERMOST || last == FRAME_UNKNOWN || count == JOURNAL_MAX_FRAMES;
    if (has_sure_end && range_holds(in_use, frame.sp, 0)) {
        const struct address_range stack = {frame.sp, MIN(in_use.start + in_use.size - frame.sp, INT32_MAX)};
        draft->probes.span = retrace(draft, steps, count, frame, stack);
    }
}
