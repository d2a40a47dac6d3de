#ifndef P2PTRACE_ARCH_X86_64_H
#define P2PTRACE_ARCH_X86_64_H

#define ARCH_STUB_BYTES 16
#define ARCH_LIBC_BASE_VERSION "GLIBC_2.2.5"
#define ARCH_LIBUNWIND "libunwind-x86_64.so.8"

#ifdef __ASSEMBLER__
/* clang-format off */

/* An entry point: it tells the trampoline which one it is, in a register that carries no argument. */
.macro arch_stub code
    endbr64
    movl $(\code), %r11d
    jmp entry_trampoline
.endm

/* clang-format on */
#else

#include <elf.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* The kernel's name for the counter that arch_ticks reads. */
#define ARCH_CLOCK_SOURCE "tsc"

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Arguments */

enum {
    ARCH_ARGUMENT_REGISTERS = 6
};

/* The trampoline's frame and what lies above it. x86_64_entry.S knows these offsets. */
struct entry_frame {
    uint64_t registers[ARCH_ARGUMENT_REGISTERS];
    uint64_t token;       /* 0: the call is not recorded, so jump to it and leave no frame behind */
    uint64_t stack_words; /* the arguments to copy for the real call */
    uint64_t caller_bp;
    uint64_t return_address;
    uint64_t stack[];
};

struct argument_layout {
    size_t registers;
    size_t stack_words;
};

/* The offset in struct entry_frame of the next argument, which is an integer or a struct of integers. */
static inline size_t arch_place_argument(struct argument_layout *layout, size_t bytes)
{
    size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    bool in_registers = words <= 2 && layout->registers + words <= ARCH_ARGUMENT_REGISTERS;
    size_t *used = in_registers ? &layout->registers : &layout->stack_words;
    size_t area =
        in_registers ? offsetof(struct entry_frame, registers) : offsetof(struct entry_frame, stack);
    size_t offset = area + *used * sizeof(uint64_t);
    *used += words;
    return offset;
}

/* Code */

/* Whether the instruction before a return address calls a fixed target or a slot of the GOT, not a pointer.
 */
static inline bool arch_follows_call_by_name(uintptr_t return_address)
{
    const unsigned char *end = (const unsigned char *)return_address;
    return end[-5] == 0xe8 || (end[-6] == 0xff && end[-5] == 0x15);
}

/* These read code that may not be there. */

/* Whether a call precedes the address. `*target` is where it leads, past any PLT; 0 if through a register. */
bool arch_call_before(uintptr_t return_address, uintptr_t *target);
bool arch_follows_system_call(uintptr_t address);

/* What a function's first instructions put on the stack below its frame pointer; there may be more. */
size_t arch_bytes_below_bp(uintptr_t function);

static inline bool arch_relocation_holds_address(uint64_t type)
{
    return type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* Stack frames */

struct frame_registers {
    uintptr_t ip; /* a return address */
    uintptr_t sp;
    uintptr_t bp;
};

static inline struct frame_registers arch_entry_caller(const struct entry_frame *frame)
{
    return (struct frame_registers){frame->return_address, (uintptr_t)frame->stack, frame->caller_bp};
}

/* The caller of the function whose __builtin_frame_address(0) is given. */
static inline struct frame_registers arch_frame_caller(const void *frame_address)
{
    const uintptr_t *frame = frame_address;
    return (struct frame_registers){frame[1], (uintptr_t)&frame[2], frame[0]};
}

/* The interrupted instruction is made to look like a return address. */
static inline struct frame_registers arch_context_frame(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    return (struct frame_registers){(uintptr_t)saved[REG_RIP] + 1, (uintptr_t)saved[REG_RSP],
                                    (uintptr_t)saved[REG_RBP]};
}

/* Known even where the handler asked for no siginfo. */
static inline bool arch_page_fault_address(const ucontext_t *context, uintptr_t *address)
{
    enum {
        PAGE_FAULT_TRAP = 14
    };
    *address = (uintptr_t)context->uc_mcontext.gregs[REG_CR2];
    return context->uc_mcontext.gregs[REG_TRAPNO] == PAGE_FAULT_TRAP;
}

/* In a signal's frame, the siginfo follows the kernel's context, whose mask is one word long. */
static inline uintptr_t arch_context_siginfo(const ucontext_t *context)
{
    return (uintptr_t)&context->uc_sigmask + sizeof(uint64_t);
}

void arch_call_on_stack(void (*function)(void *), void *argument, void *stack_end);

enum {
    ARCH_RED_ZONE_BYTES = 128, /* in use below sp */
    ARCH_RETURN_SLOT_FROM_BP = 8,
};

enum frame_shape {
    FRAME_UNKNOWN = 1, /* no unwind information, or a kind that a rule cannot express */
    FRAME_OUTERMOST,
    FRAME_FROM_SP,
    FRAME_FROM_BP,
    FRAME_REALIGNED, /* the caller's sp is stored beside bp */
    FRAME_SIGNAL,
};

enum saved_bp {
    BP_UNCHANGED,
    BP_BESIDE_CALLER_SP,
    BP_BESIDE_BP,
};

/* How to get from the frame at one return address to its caller's. */
struct frame_rule {
    int32_t sp_offset;
    int16_t bp_offset;
    uint8_t shape;    /* enum frame_shape */
    uint8_t saved_bp; /* enum saved_bp */
};

typedef bool stack_read_function(void *stack, uintptr_t address, uintptr_t *word);

static inline bool arch_leave_signal_frame(struct frame_registers *frame, stack_read_function *load,
                                           void *stack)
{
    uintptr_t saved = frame->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    bool loaded = load(stack, saved + REG_RIP * sizeof(greg_t), &frame->ip) &&
                  load(stack, saved + REG_RSP * sizeof(greg_t), &frame->sp) &&
                  load(stack, saved + REG_RBP * sizeof(greg_t), &frame->bp);
    frame->ip++; /* the interrupted instruction, made to look like a return address */
    return loaded;
}

/* False at the end of the stack. Inlined, so that `load` is too. */
__attribute__((always_inline)) static inline bool arch_leave_frame(struct frame_registers *frame,
                                                                   struct frame_rule rule,
                                                                   stack_read_function *load, void *stack)
{
    uintptr_t sp = (rule.shape == FRAME_FROM_SP ? frame->sp : frame->bp) + (uintptr_t)rule.sp_offset;
    if (rule.shape != FRAME_FROM_SP && rule.shape != FRAME_FROM_BP) {
        if (rule.shape == FRAME_SIGNAL) {
            return arch_leave_signal_frame(frame, load, stack);
        }
        if (rule.shape != FRAME_REALIGNED || !load(stack, sp, &sp)) {
            return false;
        }
    }
    if (rule.saved_bp != BP_UNCHANGED) {
        uintptr_t base = rule.saved_bp == BP_BESIDE_BP ? frame->bp : sp;
        if (!load(stack, base + (uintptr_t)rule.bp_offset, &frame->bp)) {
            return false;
        }
    }
    frame->sp = sp;
    return load(stack, sp - sizeof(uintptr_t), &frame->ip) && frame->ip != 0;
}

/* Where a longjmp will leave the stack pointer. glibc scrambles it with a word in the thread's control block.
 */
static inline uintptr_t arch_jump_stack_pointer(const struct __jmp_buf_tag *target)
{
    const uintptr_t scrambled = (uintptr_t)target->__jmpbuf[6];
    uintptr_t key = 0;
    __asm__("movq %%fs:0x30, %0" : "=r"(key));
    return (scrambled >> 17 | scrambled << 47) ^ key;
}

/* For a function that has only just been called. */
static inline struct frame_rule arch_entry_rule(void)
{
    return (struct frame_rule){.shape = FRAME_FROM_SP, .sp_offset = sizeof(uintptr_t)};
}

static inline bool arch_rule_needs_bp(struct frame_rule rule)
{
    return rule.shape == FRAME_FROM_BP || rule.shape == FRAME_REALIGNED || rule.saved_bp == BP_BESIDE_BP;
}

static inline bool arch_rule_gives_bp(struct frame_rule rule)
{
    return rule.shape == FRAME_SIGNAL || rule.saved_bp != BP_UNCHANGED;
}

/*
 * A rule is learnt by letting libunwind step out of a frame whose registers and stack hold marks instead of
 * values: the marks that come out say where each value would have come from.
 */
uint64_t arch_register_mark(int libunwind_register);
bool arch_is_mark(uint64_t address);
uint64_t arch_mark_loaded_from(uint64_t address);
int arch_libunwind_bp(void);
struct frame_rule arch_rule_from_marks(struct frame_registers caller);

#endif
#endif
