#include "interpose/stack/backtrace.h"

#include "interpose/base/loader.h"
#include "interpose/stack/modules.h"
#include "interpose/stack/unwinder.h"

#include <string.h>

enum {
    COPY_STEP_BYTES = 4096,
    SEARCH_BYTES = 64 * 1024, /* above the lowest place that a frame pointer can have */
};

void backtrace_copy_stack(struct stack_copy *stack, struct frame_registers innermost, bool has_bp)
{
    stack->innermost = innermost;
    stack->has_bp = has_bp;
    stack->range = (struct address_range){innermost.sp - ARCH_RED_ZONE_BYTES, 0};
    /* Page by page, since not every kernel copies a part of what it is asked for. */
    for (;;) {
        uintptr_t next = stack->range.start + stack->range.size;
        size_t step = COPY_STEP_BYTES - next % COPY_STEP_BYTES;
        if (stack->range.size + step > sizeof stack->bytes ||
            readable_copy(stack->bytes + stack->range.size, next, step) != step) {
            return;
        }
        stack->range.size += step;
    }
}

static bool read_word(void *context, uintptr_t address, uintptr_t *word)
{
    const struct stack_copy *stack = context;
    if (!range_holds(stack->range, address, sizeof *word)) {
        return readable_copy(word, address, sizeof *word) == sizeof *word;
    }
    memcpy(word, stack->bytes + (address - stack->range.start), sizeof *word);
    return true;
}

static bool can_copy(uintptr_t address)
{
    return readable_copy(&(char){0}, address, 1) == 1;
}

/* Moves outwards to the first frame of a shape, and is false if the stack ends first. */
static bool go_to(enum frame_shape shape, struct frame_registers *frame, struct stack_copy *stack)
{
    for (size_t i = 0; i < JOURNAL_MAX_FRAMES; i++) {
        struct frame_rule rule = unwinder_rule_with_care(modules_find(frame->ip - 1), frame->ip);
        if (rule.shape == shape) {
            return true;
        }
        if (!arch_leave_frame(frame, rule, read_word, stack)) {
            return false;
        }
    }
    return false;
}

const ucontext_t *backtrace_find_interruption(struct stack_copy *stack)
{
    struct frame_registers frame = stack->innermost;
    bool is_found = go_to(FRAME_SIGNAL, &frame, stack) &&
                    readable_check(&(struct readable){0}, frame.sp, sizeof(ucontext_t));
    return is_found ? (const ucontext_t *)frame.sp : NULL;
}

/*
 * The kernel does not give a sleeping thread's frame pointer. A place can be it if a return address lies
 * beside it, but old ones litter the stack. So the search starts above what the prologue reserved. It takes a
 * call of this very function, and failing that the lowest from which the stack unwinds to its end.
 */
static bool infer_bp(struct frame_registers *frame, struct frame_rule rule, struct stack_copy *stack)
{
    uintptr_t function = unwinder_function(modules_find(frame->ip - 1), frame->ip);
    uintptr_t lowest = frame->sp + arch_bytes_below_bp(function);
    uintptr_t plausible = 0;
    uintptr_t return_address = 0;
    for (uintptr_t bp = lowest;
         bp - lowest < SEARCH_BYTES && read_word(stack, bp + ARCH_RETURN_SLOT_FROM_BP, &return_address);
         bp += sizeof bp) {
        uintptr_t target = 0;
        struct frame_registers caller = {frame->ip, frame->sp, bp};
        if (modules_find(return_address - 1) == NULL || !arch_call_before(return_address, &target) ||
            !arch_leave_frame(&caller, rule, read_word, stack)) {
            continue;
        }
        if (target == function) {
            plausible = bp;
            break;
        }
        if (plausible == 0 && go_to(FRAME_OUTERMOST, &caller, stack)) {
            plausible = bp;
            if ((bp == lowest && target == 0) || loader_is_ours(target)) {
                break;
            }
        }
    }
    frame->bp = plausible;
    return plausible != 0;
}

/* Returns why the stack ends early, or null. */
static const char *walk(struct stack_copy *stack, struct backtrace *trace)
{
    struct frame_registers frame = stack->innermost;
    bool has_bp = stack->has_bp;
    for (size_t level = 0; level < JOURNAL_MAX_FRAMES; level++) {
        const struct module *module = modules_find(frame.ip - 1);
        struct frame_rule rule = unwinder_rule_with_care(module, frame.ip);
        if (!loader_is_ours(frame.ip - 1)) {
            trace->frames[trace->count++] = modules_frame(module, frame.ip);
        }
        if (level == 0 && !can_copy(frame.ip - 1)) {
            if (!can_copy((uintptr_t)trace)) {
                return "this system refuses process_vm_readv";
            }
            rule = arch_entry_rule();
            trace->note = "the innermost address holds no code, and is taken to have been called";
        }
        if (rule.shape == FRAME_OUTERMOST) {
            return NULL;
        }
        if (rule.shape == FRAME_UNKNOWN) {
            return "it ends at code without usable unwind information";
        }
        if (!has_bp && arch_rule_needs_bp(rule)) {
            if (!infer_bp(&frame, rule, stack)) {
                return "it ends at a frame whose frame pointer is not known";
            }
            trace->note = "a frame pointer was inferred from the stack's contents";
        }
        has_bp = has_bp || arch_rule_gives_bp(rule);
        if (!arch_leave_frame(&frame, rule, read_word, stack)) {
            return "it leads into unreadable memory";
        }
    }
    return "it is too deep";
}

void backtrace_take(struct stack_copy *stack, struct backtrace *trace)
{
    *trace = (struct backtrace){0};
    const char *ending = walk(stack, trace);
    if (ending == NULL) {
        trace->quality = trace->note == NULL ? QUALITY_COMPLETE : QUALITY_INFERRED;
    } else if (trace->note != NULL) {
        trace->quality = QUALITY_INFERRED;
        trace->note = "a frame was inferred, and the stack ends early";
    } else {
        trace->quality = trace->count == 0 ? QUALITY_MISSING : QUALITY_PARTIAL;
        trace->note = ending;
    }
}
