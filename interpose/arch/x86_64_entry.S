/* What C cannot express: leaving by a jump, with no frame behind, and changing stacks. */

/* Offsets in struct entry_frame, from rbp. */
#define REGISTERS -64
#define TOKEN -16
#define STACK_WORDS -8
#define STACK 16

.macro load_arguments
    movq REGISTERS(%rbp), %rdi
    movq REGISTERS+8(%rbp), %rsi
    movq REGISTERS+16(%rbp), %rdx
    movq REGISTERS+24(%rbp), %rcx
    movq REGISTERS+32(%rbp), %r8
    movq REGISTERS+40(%rbp), %r9
.endm

    .text

/* Every traced call comes through here, with its entry code in r11. */
    .p2align 4
    .globl entry_trampoline
    .hidden entry_trampoline
    .type entry_trampoline, @function
entry_trampoline:
    .cfi_startproc
    pushq %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    addq $REGISTERS, %rsp
    movq %rdi, REGISTERS(%rbp)
    movq %rsi, REGISTERS+8(%rbp)
    movq %rdx, REGISTERS+16(%rbp)
    movq %rcx, REGISTERS+24(%rbp)
    movq %r8, REGISTERS+32(%rbp)
    movq %r9, REGISTERS+40(%rbp)
    movl %r11d, %edi
    movq %rsp, %rsi
    call entry_begin
    movq %rax, %r11
    cmpq $0, TOKEN(%rbp)
    jne 1f
    load_arguments
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    jmp *%r11
    .cfi_restore_state

1:  movq STACK_WORDS(%rbp), %rax
    testq %rax, %rax
    jz 3f
    testb $1, %al
    jz 2f
    pushq %rax /* keeps the stack aligned */
2:  pushq STACK-8(%rbp,%rax,8)
    decq %rax
    jnz 2b
3:  load_arguments
    call *%r11
    movq %rax, STACK_WORDS(%rbp)
    movq TOKEN(%rbp), %rdi
    movl %eax, %esi
    call entry_end
    movq STACK_WORDS(%rbp), %rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size entry_trampoline, .-entry_trampoline

/* glibc finds the caller of dlsym from its return address, so that address must stay the program's. */
    .p2align 4
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    endbr64
    pushq %rdi
    .cfi_adjust_cfa_offset 8
    pushq %rsi
    .cfi_adjust_cfa_offset 8
    pushq %rsi /* keeps the stack aligned */
    .cfi_adjust_cfa_offset 8
    call lookup_choose_dlsym
    popq %rsi
    .cfi_adjust_cfa_offset -8
    popq %rsi
    .cfi_adjust_cfa_offset -8
    popq %rdi
    .cfi_adjust_cfa_offset -8
    jmp *%rax
    .cfi_endproc
    .size dlsym, .-dlsym

    .p2align 4
    .globl arch_call_on_stack
    .hidden arch_call_on_stack
    .type arch_call_on_stack, @function
arch_call_on_stack:
    .cfi_startproc
    pushq %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    movq %rdx, %rsp
    movq %rdi, %rax
    movq %rsi, %rdi
    call *%rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size arch_call_on_stack, .-arch_call_on_stack

    .section .note.GNU-stack, "", @progbits
