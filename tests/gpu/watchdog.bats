#!/usr/bin/env bats
# The watchdog on threads inside the real driver.

load ../e2e/helpers
load ../programs/watchdog/helpers
load helpers

setup() {
    gpu_setup
    export P2PTRACE_STALL=1.5
    SOURCE=$BATS_TEST_DIRNAME/watchdog.cu
}

@test "a thread that spins in cudaDeviceSynchronize has its stack, from inside the driver" {
    local runtime
    for runtime in static shared; do
        rm -rf p2ptrace-out
        traced "$BUILD/gpu/watchdog-$runtime"
        assert_equal "$(sampled "reason = 'stall' AND is_main" "state, quality, line")" "spinning|complete|$(line_of "$SOURCE" WAIT)"
        assert_equal "$(sampled "reason = 'stall' AND is_main" "EXISTS (SELECT 1 FROM frame JOIN module ON module.id = module
            WHERE stack = (SELECT stack FROM sample WHERE state = 'spinning') AND path GLOB '*/libcuda.so*')")" 1
    done
    keep_recording stalled
}

@test "threads asleep in cudaDeviceSynchronize and in read have their stacks and system calls" {
    traced "$BUILD/gpu/watchdog-static" asleep
    assert_equal "$(sampled "reason = 'stall' AND (is_main OR name = 'reader')" state | xargs)" "blocked blocked"
    assert_equal "$(sampled "reason = 'stall' AND is_main" "system_call NOT NULL, line")" "1|$(line_of "$SOURCE" WAIT)"
    assert_equal "$(sampled "name = 'reader'" "system_call, file GLOB 'pipe:*', line")" "read|1|$(line_of "$SOURCE" READ)"
}
