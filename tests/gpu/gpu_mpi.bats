#!/usr/bin/env bats
# A halo exchange between two ranks on one real GPU, done right and done wrong.

load ../e2e/helpers
load helpers

setup() {
    gpu_setup
    send=$(line_of "$BATS_TEST_DIRNAME/halo.cu" SEND)
}

# exchange ob1|ucx RUNTIME MODE
exchange() {
    [ -n "${OPENMPI5-}" ] || skip "OPENMPI5 does not name the prefix of a CUDA-aware Open MPI 5"
    rm -rf p2ptrace-out
    run on_cuda_aware_mpi "$1" "$BUILD/gpu/halo-$2" "$3"
}

assert_right_and_quiet() {
    assert_equal "$(grep -c ': 0 wrong cells' <<<"$output")" 2
    assert_equal "$(alarms)" ""
}

@test "a halo exchange that overlaps with a kernel has no finding" {
    exchange ob1 static packed
    assert_right_and_quiet
    assert_nothing_to_report
    exchange ucx per-thread packed
    assert_right_and_quiet
}

@test "halos received into the array that the kernel reads are only a note" {
    exchange ucx shared direct
    assert_right_and_quiet
    assert_contains "$output" "note[mpi-before-stream-sync]: MPI_Irecv"
    keep_recording halo-direct
}

@test "sending before the kernel is known to be done is a warning, with or without CUPTI" {
    P2PTRACE_CUPTI=off exchange ucx static hasty
    assert_equal "$(alarms)" "warning:mpi-before-stream-sync:$send"
    exchange ob1 static hasty
    assert_equal "$(alarms)" "warning:mpi-before-stream-sync:$send"
    assert_contains "$output" "halo.cu:$(line_of "$BATS_TEST_DIRNAME/halo.cu" PACK)"
    keep_recording halo-hasty
}

@test "sending before a copy is known to be done is an error" {
    exchange ob1 shared hasty-copy
    assert_equal "$(alarms)" "error:mpi-before-stream-sync:$send"
}

@test "an Open MPI without CUDA crashes, and is named" {
    unset OPAL_PREFIX PRTE_PREFIX PMIX_PREFIX
    ompi_info --parsable --all | grep -q 'mpi_built_with_cuda_support:value:false' ||
        skip "the system's Open MPI is not one without CUDA"
    ulimit -c 0
    # Otherwise its launcher wants ssh, even on one node.
    OMPI_MCA_plm=isolated run traced on_mpi openmpi 2 "$BUILD/gpu/halo-unaware" packed
    [ "$status" -ne 0 ]
    assert_equal "$(alarms | cut -d: -f1,2,4-)" "error:device-buffer-unsupported"
}
