#!/usr/bin/env bats
# The rules about memory and errors on a real GPU, with the simulator's scenarios.

load ../e2e/helpers
load helpers
load ../programs/memory/checks

setup() {
    gpu_setup
}

# on_routes SCENARIO ASSERTION...: with plain nvcc, with -cudart shared, and from driver calls alone.
on_routes() {
    local route
    for route in ${ROUTES:-static:auto shared:auto static:off}; do
        echo "$1 on $route"
        P2PTRACE_CUPTI=${route#*:} run traced "$BUILD/gpu/memory-${route%:*}" "$1"
        refute_contains "$output" "failed: "
        [ "$status" -ne 64 ]
        "${@:2}"
    done
}

@test "copy-kind-mismatch" {
    on_routes wrong_directions assert_wrong_directions
}

@test "use-after-free" {
    on_routes use_freed assert_use_freed
}

@test "use-after-free: after a stream-ordered free, and after a reset" {
    on_routes use_after_queued_free assert_memory_findings error:use-after-free:AFTER_QUEUED_FREE
    ROUTES="static:auto shared:auto" on_routes use_after_reset assert_memory_findings error:use-after-free:AFTER_RESET
    # The runtime resets a device through none of the driver's public calls.
    ROUTES=static:off on_routes use_after_reset assert_memory_findings error:failed-call:AFTER_RESET
}

@test "out-of-bounds" {
    on_routes overrun assert_overrun
}

@test "handle-wrong-context" {
    on_routes two_contexts assert_two_contexts
}

@test "stale-last-error" {
    local ROUTES="static:auto shared:auto"
    on_routes blame_the_launch assert_launch_blamed
    on_routes leave_harmless_error assert_memory_findings warning:stale-last-error:LAUNCH_CHECK
}

@test "look-alikes are quiet" {
    on_routes look_alikes assert_memory_findings
    on_routes graph_memory_and_symbols assert_memory_findings
}

# assert_framework_quiet MODULE [VARIABLE=VALUE]
assert_framework_quiet() {
    python3 -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))" || skip "python3 has no $1"
    assert_equal "$(traced env "${@:2}" python3 "$BATS_TEST_DIRNAME/memory.py" "$1")" ok
    run -0 p2ptrace check
    run -0 p2ptrace check --fail-on note --rule 'copy-*,use-*,out-*,handle-*,stale-*'
}

@test "PyTorch is quiet with each of its allocators" {
    local allocator
    for allocator in backend:native expandable_segments:True backend:cudaMallocAsync; do
        assert_framework_quiet torch "PYTORCH_CUDA_ALLOC_CONF=$allocator"
    done
}

@test "CuPy is quiet with each of its pools" {
    assert_framework_quiet cupy
}
