#!/usr/bin/env bats
# The rules about how a process starts: its variables, forks, launcher and libraries.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks
load ../programs/setup/checks
load ../programs/setup/nodes

setup() {
    common_setup
}

@test "visible devices: shows who started CUDA, on every route" {
    for route in "${ROUTES[@]}"; do
        alone hide_late "$route"
        assert_only warning visible-devices-changed-late "$(at startup.c START)"
        assert_contains "$output" "changed from (unset) to 1"
        assert_contains "$output" "$(at startup.c MISLED)"
    done
    job 2 hide_late_by_rank
    assert_findings warning visible-devices-changed-late
}

@test "visible devices: quiet in time or with the same GPUs, and a note if no call follows" {
    quiet hide_in_time hide_nothing
    alone hide_for_another_program
    assert_findings note visible-devices-changed-late
}

@test "fork: all the children's failures are one finding, with the parent's call, on every route" {
    for route in "${ROUTES[@]}"; do
        alone fork_after_start "$route"
        assert_only error cuda-after-fork "$(at startup.c IN_CHILD)"
        assert_contains "$output" "$(at startup.c START)"
    done
}

@test "fork: a query that still works is a note, unless the child then fails" {
    alone count_in_child
    assert_findings note cuda-after-fork
    alone count_in_failing_child
    assert_findings warning cuda-after-fork
}

@test "fork: quiet before the start, with exec, for versions and for exit handlers" {
    P2PTRACE_LAUNCH=family quiet fork_harmlessly
    assert_equal "$(sql "SELECT count(*), (SELECT count(*) > 0 FROM calls WHERE result = 3) FROM process")" "5|1"
}

@test "singletons: one MPI's program under another's launcher" {
    traced on_mpi openmpi 2 env UCX_TLS=self,sm "$BUILD/tests/setup-ranks-shared" never_choose
    assert_only warning singleton-ranks "$(at ranks.c INIT)"
    assert_contains "$output" "started 2 tasks"
    assert_contains "$output" "the launcher is openmpi, and the program's MPI is MPICH"
}

# tasks RANK-VARIABLE SETTING...: two tasks, with the variables that a launcher would give them.
tasks() {
    local rank
    rm -rf p2ptrace-out
    for rank in 0 1; do
        traced env UCX_TLS=self,sm "$1=$rank" "${@:2}" "$BUILD/tests/setup-ranks-shared" no_gpu
    done
    assert_equal "$(sql "SELECT count(*) FROM process WHERE world_size = 1 AND launcher_size = 2")" 2
}

@test "singletons: advice for srun; quiet for torchrun, and for one task" {
    tasks SLURM_PROCID SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
    assert_findings warning singleton-ranks
    assert_contains "$output" "--mpi=pmix"
    tasks RANK TORCHELASTIC_RUN_ID=none WORLD_SIZE=2 LOCAL_WORLD_SIZE=2
    assert_findings
    job 1 no_gpu
    assert_healthy
}

@test "skew: settings and drivers are one finding, on the ranks in the minority" {
    local program=("$BUILD/tests/setup-ranks-shared" never_choose)
    P2PSIM_DEVICES=1 traced on_mpi mpich 1 env NCCL_P2P_DISABLE=1 P2PSIM_DRIVER_VERSION=12080 "${program[@]}" : \
        -n 2 "${program[@]}"
    assert_only warning rank-environment-skew "$(at ranks.c INIT)"
    assert_contains "$output" "NCCL_P2P_DISABLE is unset on ranks 1-2; 1 on rank 0"
    assert_contains "$output" "CUDA version is 13.0 on ranks 1-2; 12.8 on rank 0"
}

@test "skew: another build of a library fires, and a copy of the same does not" {
    mkdir same other
    cp "$BUILD/sim/libcudart.so.13" same
    printf '\4\0\0\0\4\0\0\0\3\0\0\0GNU\0\1\2\3\4' >note
    objcopy --update-section .note.gnu.build-id=note "$BUILD/sim/libcudart.so.13" other/libcudart.so.13
    job_of_two no_gpu "" "LD_LIBRARY_PATH=$PWD/same:$LD_LIBRARY_PATH"
    assert_healthy
    job_of_two no_gpu "" "LD_LIBRARY_PATH=$PWD/other:$LD_LIBRARY_PATH"
    assert_only warning rank-environment-skew "$(at ranks.c INIT)" "[1]"
    assert_contains "$output" "other/libcudart.so.13 (build 01020304) on rank 1"
}

@test "skew: quiet for variables that differ by design, for different programs, and under Open MPI" {
    job_of_two never_choose "CUDA_VISIBLE_DEVICES=0 NCCL_HOSTID=a NCCL_IB_HCA=mlx5_0 NCCL_DEBUG=INFO FI_CXI_DEVICE_NAME=cxi0" \
        "CUDA_VISIBLE_DEVICES=1 NCCL_HOSTID=b NCCL_IB_HCA=mlx5_1 UCX_NET_DEVICES=all NCCL_RAS_ADDR=localhost:28029"
    assert_healthy
    run traced on_mpi mpich 1 "$BUILD/tests/setup-ranks-shared" never_choose : -n 1 "$BUILD/tests/setup-ranks-static" no_gpu
    assert_healthy
    run mpi_scenario openmpi 2 device_by_rank
    assert_healthy
}

@test "wrong library: the stub, on every route" {
    for route in "${ROUTES[@]}"; do
        P2PSIM_FAIL=cuDriverGetVersion:34,cuInit:34 alone carry_on_regardless "$route"
        assert_only error wrong-library-loaded "$(at startup.c FIRST_CALL)"
        assert_contains "$output" "libcuda is the toolkit's stub"
        assert_contains "$output" "LD_LIBRARY_PATH is $BUILD/sim"
    done
}

@test "wrong library: a driver that is too old or does not fit is one finding" {
    export P2PSIM_DRIVER_VERSION=12040
    for route in shared:auto static:off; do
        P2PSIM_FAIL=cuInit:35 alone carry_on_regardless $route
        assert_only error wrong-library-loaded "$(at startup.c FIRST_CALL)"
        assert_contains "$output" "libcuda.so.1, for CUDA up to 12.4"
    done
    for failure in cuMemAlloc:36 cuMemAlloc:222 cuInit:803 cuInit:804; do
        P2PSIM_FAIL=$failure alone carry_on_regardless
        assert_findings error wrong-library-loaded
    done
    P2PSIM_FAIL=cuCtxSynchronize:36 alone fall_back_from_new_call
    assert_findings note wrong-library-loaded
}

@test "wrong library: quiet for an older driver and a compat one" {
    mkdir compat
    cp "$BUILD/sim/libcuda.so.1" compat
    P2PSIM_DRIVER_VERSION=12040 LD_LIBRARY_PATH=$PWD/compat:$LD_LIBRARY_PATH quiet just_work
    assert_contains "$(sql "SELECT value FROM property WHERE name = 'cuda.library'")" compat/libcuda.so.1
}

@test "wrong library: no driver at all is not this rule's" {
    [[ $(/sbin/ldconfig -p) != *libcuda.so.1* ]] || skip "this machine has a driver, which the loader would find"
    mkdir bare
    cp "$BUILD/sim/libcudart.so.13" bare
    LD_LIBRARY_PATH=$PWD/bare run traced "$BUILD/tests/peer-enable-shared"
    assert_findings error failed-call
    assert_contains "$output" cudaErrorInsufficientDriver
}

@test "wrong library: UCX_TLS names CUDA, and this UCX has none" {
    local ranks=$BUILD/tests/setup-ranks-shared
    traced on_mpi mpich 1 env UCX_TLS=self,sm,cuda_copy "$ranks" never_choose
    assert_only warning wrong-library-loaded "$(at ranks.c INIT)"
    assert_contains "$output" "needs libuct_cuda"
    run traced on_mpi mpich 1 env UCX_TLS=self,sm,cuda_copy "$ranks" no_gpu
    assert_healthy
}

@test "wrong library: Cray's MPI lacks its GPU library, which another MPI does not need" {
    export MPICH_GPU_SUPPORT_ENABLED=1
    run -1 under_cray_mpi no_gpu
    assert_only error wrong-library-loaded "$(at ranks.c INIT)"
    assert_contains "$output" "needs libmpi_gtl_cuda"
    job 1 never_choose
    assert_healthy
}

@test "traces from a real GPU: a fork, a late variable and the stub, from driver calls too" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/setup.tar.gz"
    for route in shared-auto static-off; do
        assert_equal "$(findings fork_after_start-$route.db)" cuda-after-fork:87
        assert_equal "$(findings fork_harmlessly-$route.db)" ""
        assert_equal "$(findings hide_late-$route.db)" visible-devices-changed-late:14
        assert_equal "$(findings carry_on_regardless-$route.db)" wrong-library-loaded:27
    done
}
