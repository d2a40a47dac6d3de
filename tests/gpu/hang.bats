#!/usr/bin/env bats
# Hangs on a real GPU, launched by Open MPI. Each is read while it runs, and again after it is killed.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load ../e2e/helpers
load helpers
load ../programs/hang/jobs

setup() {
    gpu_setup
    prepare_for_jobs
    unset OPAL_PREFIX PRTE_PREFIX PMIX_PREFIX # of a relocated Open MPI 5
    export P2PTRACE_STALL=2 NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
    # Open MPI wants an ssh even for one host, and a container may forbid its single copy.
    export OMPI_MCA_plm_rsh_agent=/bin/false OMPI_MCA_btl_vader_single_copy_mechanism=none
    mpi=openmpi ending=kill-ranks recording=
}

teardown() {
    destroy_job
    [ -z "$recording" ] || keep_recording "$recording"
}

# Ranks may share a GPU only if they claim to be on different hosts.
start_on_own_hosts() {
    # shellcheck disable=SC2016 # for each rank's shell
    start_job "$1" sh -c 'NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK exec "$@"' sh "${@:2}"
}

# nccl_hang RANKS SCENARIO VERDICT [CULPRIT]...
nccl_hang() {
    recording=hang-${2//_/-}
    start_on_own_hosts "$1" "$BUILD/gpu/hangs" "$2"
    STARTED_BY=cudaStreamSynchronize await_stall
    judge_job "${@:2}"
}

@test "a kernel that spins is gpu-stuck, with its name and the line of its launch" {
    recording=hang-spin
    start_job 1 "$BUILD/gpu/spin-static"
    STARTED_BY=cudaLaunchKernel await_stall
    judge_job - gpu-stuck 0
    assert_equal "$(group_of 0 .line)" "$(line_of "$BATS_TEST_DIRNAME/spin.cu" WAIT)"
    report_has ": spin" "spin.cu:$(grep -n '<<<' "$BATS_TEST_DIRNAME/spin.cu" | cut -d: -f1)"
}

@test "a rank that skips the first all-reduce, in which NCCL blocks on the host" {
    recording=hang-nccl-first
    mkfifo hold
    # shellcheck disable=SC2016 # for each rank's shell
    start_on_own_hosts 2 sh -c 'rank=$OMPI_COMM_WORLD_RANK
        exec "$0" "$rank" 2 id $([ "$rank" = 0 ] || echo absent) <>hold' "$BUILD/gpu/nccl-allreduce"
    STARTED_BY=ncclCommInitRank await_stall
    judge_job - missing-rank 1
    assert_equal "$(group_of 1 .line)" "$(line_of "$BATS_TEST_DIRNAME/nccl_allreduce.c" getchar)"
    report_has ncclAllReduce
}

@test "a rank that skips a later all-reduce" {
    nccl_hang 3 nccl_skipped missing-rank 2
    report_has ncclAllReduce
}

@test "an MPI and NCCL cross-wait" {
    nccl_hang 3 mpi_and_nccl_cross deadlock 0 2
}

@test "cudaFree behind an all-reduce" {
    nccl_hang 2 free_behind_nccl deadlock 0 1
}

@test "a loop on cudaStreamQuery" {
    nccl_hang 2 stream_query_loop missing-rank 0
}

@test "a rank that skips an all-reduce in PyTorch" {
    python3 -c 'import torch' 2>/dev/null || skip "python3 has no PyTorch"
    recording=hang-pytorch
    start_on_own_hosts 2 python3 "$BATS_TEST_DIRNAME/hang.py"
    STARTED_BY=cudaStreamSynchronize await_stall
    judge_job - missing-rank 1
    report_has ncclAllReduce
}
