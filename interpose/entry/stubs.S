/* The entry points: one small stub for each exported symbol, made from the call tables, and a pool of spares. */
#include "include/calls/mpi_rows.h"
#include "interpose/arch/arch.h"
#include "include/entry_code.h"

#define NONE 0
#define PTDS 1
#define PTSZ 2

.macro function name, code
    .p2align 4
    .globl \name
    .type \name, %function
\name:
    arch_stub \code
    .size \name, .-\name
.endm

/*
 * The runtime's symbols carry its major version. Exporting each version apart lets the loader pick the right
 * signature for every caller, and leaves a later runtime's calls alone.
 */
.macro versioned name, code, version, runtime
    function p2ptrace_stub_\name\()_\runtime, (\code|(\runtime<<CODE_RUNTIME_SHIFT))
    .symver p2ptrace_stub_\name\()_\runtime, \name\version
.endm

.macro runtime_symbol name, code, runtimes
    .if (\runtimes) == R_ALL
        versioned \name, \code, @@P2PTRACE, 0
    .endif
    .if (\runtimes) & R_11
        versioned \name, \code, @libcudart.so.11.0, 1
    .endif
    .if (\runtimes) & R_12
        versioned \name, \code, @libcudart.so.12, 2
    .endif
    .if (\runtimes) & R_13
        versioned \name, \code, @libcudart.so.13, 3
    .endif
.endm

.macro plain_symbol name, code, runtimes
    function \name, \code
.endm

.macro table_row define, name, per_thread, api, runtimes
    \define \name, (\api|row), \runtimes
    .if \per_thread == PTDS
        \define \name\()_ptds, (\api|CODE_PER_THREAD|row), \runtimes
    .elseif \per_thread == PTSZ
        \define \name\()_ptsz, (\api|CODE_PER_THREAD|row), \runtimes
    .endif
    .set row, row + 1
.endm

.macro fortran_symbol name, code, ending, form
    .set spelling, spelling + 1
    .if (forms & \form) == \form
        function mpi_\name\()\ending, (\code|(spelling<<CODE_SPELLING_SHIFT))
    .endif
.endm

.macro c_symbols name, code
    function MPI_\name, \code
    function PMPI_\name, (\code|CODE_PROFILING)
.endm

.macro mpi_form name, lower_name, form
    .if (forms & \form) == \form
        .set form_code, CODE_MPI | row | (\form << CODE_FORM_SHIFT)
        c_symbols \name, form_code
        .if forms & LARGE
            c_symbols \name\()_c, (form_code|(LARGE<<CODE_FORM_SHIFT))
        .endif
        .set spelling, 0
#define SPELLING(ending, needs) fortran_symbol \lower_name, form_code, ending, needs
#include "include/calls/mpi_fortran.def"
    .endif
.endm

.macro mpi_row name, lower_name, nonblocking, lower_nonblocking
    mpi_form \name, \lower_name, ONE_FORM
    mpi_form \nonblocking, \lower_nonblocking, NONBLOCKING
    mpi_form \name\()_init, \lower_name\()_init, PERSISTENT
    .set row, row + 1
.endm

    .text
    .cfi_startproc

    .set row, 0
#define RUNTIME(name, suffix, per_thread, runtimes, ...) table_row runtime_symbol, name##suffix, per_thread, CODE_CUDA_RUNTIME, runtimes
#include "include/calls/cuda_runtime.def"

    .set row, 0
#define DRIVER(name, suffix, per_thread, ...) table_row plain_symbol, name##suffix, per_thread, CODE_CUDA_DRIVER, 0
#include "include/calls/cuda_driver.def"

    .set row, 0
#define NCCL(name, ...) table_row plain_symbol, name, NONE, CODE_NCCL, 0
#include "include/calls/nccl.def"

    .set row, 0
#define MPI_ROW(name, lower, nonblocking, lower_nonblocking, form_bits, ...) .set forms, form_bits; mpi_row name, lower, nonblocking, lower_nonblocking
#include "include/calls/mpi.def"

    .balign ARCH_STUB_BYTES
    .globl pooled_stubs
    .hidden pooled_stubs
pooled_stubs:
    .set index, 0
    .rept POOLED_STUBS
        .balign ARCH_STUB_BYTES
        arch_stub (CODE_POOLED|index)
        .set index, index + 1
    .endr

    .cfi_endproc
    .section .note.GNU-stack, "", %progbits
