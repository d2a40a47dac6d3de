#include "interpose/mpi/admission.h"

#include "interpose/base/memory.h"
#include "interpose/mpi/api.h"
#include "interpose/mpi/behaviours.h"
#include "interpose/mpi/callers.h"
#include "interpose/mpi/datatypes.h"
#include "interpose/recorder/record.h"

/* Marks nest only through callbacks. Deeper calls are found by unwinding. */
enum {
    MOST_MARKS = 6
};

/* A shim's call in progress, or a datatype that the bindings are making for themselves. */
struct mark {
    const struct entry_frame *frame;
    const struct signature *signature;
    uint64_t enclosing; /* the token of the recorded call that it is inside, or 0 */
    uintptr_t return_address;
    uint32_t code;
    bool is_used;
};

static THREAD_LOCAL struct {
    size_t count;
    struct mark stack[MOST_MARKS];
} marks;

static bool is_on_stack(const struct call *call, const struct entry_frame *inner)
{
    if (call->caller_sp <= (uintptr_t)inner->stack) {
        return false;
    }
    const struct entry_frame *outer =
        (const struct entry_frame *)(call->caller_sp - offsetof(struct entry_frame, stack));
    return call->source != SOURCE_FRAME ||
           (is_readable(call->memory, (uintptr_t)&outer->return_address, sizeof outer->return_address) &&
            outer->return_address == call->caller_ip);
}

/* An exception or a longjmp can have left calls that still count as open. */
static const struct call *enclosing_call(const struct entry_frame *frame)
{
    const struct call *call = record_innermost();
    while (call != NULL && !is_on_stack(call, frame)) {
        call = call->parent;
    }
    return call;
}

static uint64_t token_of(const struct call *call)
{
    return call == NULL ? 0 : call->token;
}

static struct mark *open_mark(const struct entry_frame *frame, const struct call *enclosing)
{
    for (; marks.count > 0; marks.count--) {
        struct mark *mark = &marks.stack[marks.count - 1];
        if (mark->frame > frame && mark->frame->return_address == mark->return_address) {
            return mark->enclosing == token_of(enclosing) ? mark : NULL;
        }
    }
    return NULL;
}

static void push_mark(uint32_t code, const struct signature *signature, struct entry_frame *frame,
                      const struct call *enclosing)
{
    if (marks.count == MOST_MARKS) {
        return;
    }
    bool is_shim = (code & CODE_SPELLING_MASK) != 0;
    marks.stack[marks.count] =
        (struct mark){frame, signature, token_of(enclosing), frame->return_address, code, !is_shim};
    frame->token = ADMISSION_TOKEN | marks.count++;
    frame->stack_words =
        is_shim ? ((const struct plan *)signature->row)->fortran_stack_words : signature->stack_words;
}

static const struct behaviour *behaviour_of(const struct signature *signature)
{
    return ((const struct plan *)signature->row)->behaviour;
}

static void with_arguments(const struct signature *signature, const struct entry_frame *frame,
                           void (*use)(const struct call *call))
{
    struct readable memory = {0};
    const struct call call = {.signature = signature,
                              .arguments = (const unsigned char *)frame,
                              .source = SOURCE_FRAME,
                              .memory = &memory};
    use(&call);
}

/* MPICH's bindings pass a strided array section on with a datatype of their own, which must be known. */
static void overhear(uint32_t code, const struct signature *signature, struct entry_frame *frame,
                     const struct call *enclosing)
{
    if (behaviour_of(signature) == &make_datatype) {
        push_mark(code, signature, frame, enclosing);
    } else if (behaviour_of(signature) == &free_datatype) {
        with_arguments(signature, frame, datatypes_forget);
    }
}

/* The bindings choose the width of counts themselves, and serve a removed constructor with its successor. */
static bool is_marked(const struct mark *mark, uint32_t code, const struct signature *signature)
{
    const uint32_t function = CODE_ROW_MASK | (NONBLOCKING | PERSISTENT) << CODE_FORM_SHIFT;
    return !mark->is_used &&
           (((mark->code ^ code) & function) == 0 ||
            (behaviour_of(mark->signature) == &make_datatype && behaviour_of(signature) == &make_datatype));
}

static bool is_mpi(const struct call *call)
{
    return call != NULL && call->signature->api == &mpi_api;
}

/* Not a tool behind us, which goes on by the PMPI_ name; and not ROMIO, which has callbacks of its own. */
static bool is_from_callback(uint32_t code, enum caller_kind kind, const struct call *enclosing)
{
    return (code & CODE_PROFILING) == 0 &&
           (kind == CALLER_PROGRAM || (kind == CALLER_CALLBACK && !call_has_class(enclosing, CLASS_FILE)));
}

__attribute__((noinline)) static uint32_t judge(const struct arrival *arrival, struct entry_frame *frame,
                                                struct frame_registers *caller)
{
    const uint32_t code = arrival->code;
    const enum caller_kind kind = (enum caller_kind)arrival->caller;
    const struct signature *signature = arrival->origin->signature;
    const struct call *enclosing = enclosing_call(frame);
    struct mark *mark = open_mark(frame, enclosing);
    if ((code & CODE_SPELLING_MASK) != 0) {
        if (mark == NULL && kind != CALLER_BINDING) {
            push_mark(code, signature, frame, enclosing);
        }
        return 0;
    }
    if (mark != NULL && is_marked(mark, code, signature)) {
        mark->is_used = true;
        *caller = arch_entry_caller(mark->frame);
        bool is_same_row = ((mark->code ^ code) & CODE_ROW_MASK) == 0;
        return code | CODE_FROM_FORTRAN | (is_same_row ? mark->code & CODE_SPELLING_MASK : 0);
    }
    if (mark == NULL && kind == CALLER_BINDING && callers_leave_binding(caller, signature->row->name)) {
        return code | CODE_FROM_FORTRAN;
    }
    if (mark != NULL || kind == CALLER_BINDING) {
        overhear(code, signature, frame, enclosing);
        return 0;
    }
    return (is_mpi(enclosing) ? is_from_callback(code, kind, enclosing) : kind == CALLER_PROGRAM) ? code : 0;
}

uint32_t admission_begin(const struct arrival *arrival, struct entry_frame *frame,
                         struct frame_registers *caller)
{
    bool is_plain = arrival->caller == CALLER_PROGRAM && (arrival->code & CODE_SPELLING_MASK) == 0 &&
                    marks.count == 0 && record_innermost() == NULL;
    return is_plain ? arrival->code : judge(arrival, frame, caller);
}

static void learn(const struct call *call)
{
    datatypes_learn(call);
}

void admission_end(uint64_t token, int result)
{
    size_t index = token & ~ADMISSION_TOKEN;
    if (index >= marks.count) {
        return;
    }
    const struct mark *mark = &marks.stack[index];
    if ((mark->code & CODE_SPELLING_MASK) == 0 && result == 0) {
        with_arguments(mark->signature, mark->frame, learn);
    }
    marks.count = index;
}
