#!/usr/bin/env bats
# The rules about placement and set-up, on a real GPU.
# shellcheck disable=SC2030,SC2031 # each test is a process of its own

load ../e2e/helpers
load helpers

ROUTES=(shared:auto static:auto static:off)

setup() {
    gpu_setup
}

# assert_fires SCENARIO ROUTE RULE MARK
assert_fires() {
    rm -rf p2ptrace-out
    P2PTRACE_CUPTI=${2#*:} traced "$BUILD/gpu/setup-${2%:*}" "$1" || true
    assert_equal "$(findings)" "$3:$(line_of "$BATS_TEST_DIRNAME/../programs/setup/startup.c" "$4")"
}

@test "cuda-after-fork fires on every route" {
    for route in "${ROUTES[@]}"; do
        assert_fires fork_after_start "$route" cuda-after-fork IN_CHILD
        assert_equal "$(p2ptrace check --json | jq -r '.findings[0].severity')" error
    done
}

@test "visible-devices-changed-late fires on every route" {
    for route in "${ROUTES[@]}"; do
        assert_fires hide_late "$route" visible-devices-changed-late START
    done
}

@test "device-ordinal-out-of-range fires in the runtime and the driver" {
    assert_fires select_past_the_count shared:auto device-ordinal-out-of-range PAST
    assert_fires select_past_the_count static:auto device-ordinal-out-of-range PAST
    assert_fires get_past_the_count static:off device-ordinal-out-of-range DRIVER_PAST
}

@test "wrong-library-loaded fires for the toolkit's stub on every route" {
    ln -s "$(dirname "$(command -v nvcc)")/../lib64/stubs/libcuda.so" libcuda.so.1
    for route in "${ROUTES[@]}"; do
        LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH assert_fires carry_on_regardless "$route" wrong-library-loaded FIRST_CALL
    done
}

@test "harmless forks, and a variable that is set in time, give no finding" {
    for route in "${ROUTES[@]}"; do
        for name in fork_harmlessly hide_in_time; do
            P2PTRACE_LAUNCH=$name-${route/:/-} P2PTRACE_CUPTI=${route#*:} traced "$BUILD/gpu/setup-${route%:*}" $name
            assert_equal "$(findings)" ""
        done
    done
}

@test "ranks-share-gpu fires when NCCL refuses two ranks on one GPU" {
    local rank
    export P2PTRACE_LAUNCH=job NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
    for rank in 0 1; do
        PMIX_NAMESPACE=job PMIX_RANK=$rank traced timeout 60 "$BUILD/gpu/nccl-allreduce" $rank 2 id 2>&1 &
    done | cat >printed
    assert_equal "$(grep -c 'gave 5' printed)" 2
    assert_equal "$(sql "SELECT rank, result FROM calls WHERE name = 'ncclCommInitRank' ORDER BY rank" | xargs)" "0|5 1|5"
    assert_equal "$(p2ptrace check --json | jq -c '.findings[] | [.rule, .severity, .ranks]')" '["ranks-share-gpu","error",[0,1]]'
}
