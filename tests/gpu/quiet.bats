#!/usr/bin/env bats
# A correct CuPy script raises no alarm. frameworks.bats does the same for PyTorch and NCCL.

load ../e2e/helpers
load helpers

setup() {
    gpu_setup
}

@test "CuPy's kernels, streams, pools, copies and graphs" {
    python3 -c 'import cupy' 2>/dev/null || skip "python3 has no CuPy"
    assert_equal "$(traced python3 "$BATS_TEST_DIRNAME/arrays.py")" ok
    keep_recording cupy
    assert_equal "$(sql "SELECT count(DISTINCT name) FROM calls WHERE depth = 0 AND name IN
        ('cudaMalloc', 'cudaMallocAsync', 'cudaMallocManaged', 'cudaStreamWaitEvent', 'cudaGraphLaunch')")" 5
    assert_equal "$(alarms)" ""
}
