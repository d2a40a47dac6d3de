#!/usr/bin/env bats
# Hangs on simulated GPUs, and case D. Each is read while it runs, and again after it is ended.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

CASE_D=$BATS_TEST_DIRNAME/../cases/in_place_hang.c

case_d() {
    OMPI_MCA_coll_hcoll_enable=1 start_job 2 "$BUILD/tests/cases/in-place-hang-$mpi"
    await_stall
    judge_job - all-arrived
    assert_equal "$(told '.groups[] | [.ranks, .name, .line, .sample.state, .sample.system_call] | tojson')" \
        "[[0,1],\"MPI_Allreduce\",$(line_of "$CASE_D" HANGS),\"blocked\",\"read\"]"
    assert_contains "$(told '.groups[0].sample.library')" libhcoll
    assert_contains "$(told '.groups[0].call')" device
    assert_contains "$(told '.notes[] | select(contains("MPI_IN_PLACE"))')" "in_place_hang.c:$(line_of "$CASE_D" WORKS)"
    report_has MPI_IN_PLACE device libhcoll OMPI_MCA_coll_hcoll_enable=1 read stalled-device wait_for_offload
    assert_equal "$(alarms | grep hang)" "warning hang 0 1"
}

@test "case D: all arrived, in place, on device buffers, in a system call" {
    in_turn case_d
}

@test "case D on the other MPI" {
    [ -z "${HANG_ALL_WAYS-}" ] || skip "the last test took both"
    in_turn case_d
}

@test "an MPI and NCCL cross-wait" {
    hangs 3 mpi_and_nccl_cross deadlock 0 2
    report_has ncclAllReduce MPI_Recv
}

@test "an NCCL collective skipped" {
    hangs 3 nccl_skipped missing-rank 2
    report_has ncclAllReduce
}

@test "NCCL collectives on two communicators in opposite orders" {
    hangs 2 nccl_communicators_swapped deadlock 0 1
}

@test "NCCL receives before their sends, with a bystander" {
    hangs 3 nccl_receives_first deadlock 0 2
}

@test "a rank that never joins an NCCL communicator" {
    hangs 3 nccl_never_joined missing-rank 1
}

@test "cudaFree behind an NCCL collective" {
    hangs 2 free_behind_nccl deadlock 0 1
    report_has cudaFree ncclAllReduce
}

@test "a loop on cudaStreamQuery" {
    hangs 2 stream_query_loop missing-rank 0
    assert_equal "$(group_of 1 .state)" polling
}

@test "a chain of events across three streams" {
    hangs 2 event_chain deadlock 0 1
    report_has ncclAllReduce
}

@test "a kernel that never ends, beside a collective that is not waited for" {
    mkfifo gate
    P2PSIM_BLOCK=cuEventSynchronize:$PWD/gate hangs 2 kernel_never_ends gpu-stuck 1
    report_has relax "kernels.c:$(line_of "$SOURCES/kernels.c" ENDLESS)"
}

@test "a thread that has made no call yet may be another NCCL rank's" {
    hangs 1 nccl_thread_is_late missing-rank 0
}
