#!/usr/bin/env bats
# Kernels' pointers, the machine's facts and doctor on a real GPU.

load ../e2e/helpers
load ../programs/machine/helpers
load helpers

setup() {
    gpu_setup
}

@test "the outermost launch has its kernel's pointers, by every route" {
    local runtime
    for runtime in static shared; do
        rm -rf p2ptrace-out
        traced "$BUILD/gpu/machine-$runtime" launch
        assert_mixed_pointers cudaLaunchKernel cudaLaunchKernel cudaLaunchKernelExC cudaLaunchCooperativeKernel cuLaunchKernel
        assert_nothing_to_report
    done
    rm -rf p2ptrace-out
    P2PTRACE_CUPTI=off traced "$BUILD/gpu/machine-static" launch
    assert_mixed_pointers cuLaunchKernel cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel cuLaunchKernel
}

@test "PyTorch's kernels have pointers, inside structs too" {
    python3 -c 'import torch' 2>/dev/null || skip "python3 has no PyTorch"
    traced python3 "$BATS_TEST_DIRNAME/train.py" >/dev/null
    [ "$(sql "SELECT count(DISTINCT call) FROM buffers WHERE role GLOB 'arg*+*' AND kind = 'device'")" -gt 500 ]
    assert_nothing_to_report
    keep_recording pytorch-pointers
}

@test "a refused enable puts NVML's answers on record, and drops no call" {
    run -0 traced "$BUILD/gpu/machine-shared" refuse
    assert_contains "$output" "217, "
    assert_equal "$(property nvml) $(property gpu.0.mig)" "ok off"
    assert_equal "$(sql "SELECT dropped_calls FROM process")" 0
    assert_contains "$(property cuda.library)" libcuda.so
}

@test "a late change of CUDA_VISIBLE_DEVICES and a fork are on record" {
    traced "$BUILD/gpu/machine-shared" fork
    assert_equal "$(property cuda.visible_devices_at_start) $(property cuda.visible_devices_later)" "$CUDA_VISIBLE_DEVICES 7"
    assert_equal "$(property cuda.forked_after_start)" yes
}

@test "doctor tests one GPU by itself, and says when there is none" {
    run -0 p2ptrace doctor --json
    assert_equal "$(jq -c '[.verdict, .facts.nvml, (.tests[] | .copy.wrong_bytes, .kernel_write.wrong_bytes)]' <<<"$output")" \
        '["ok","ok",0,0]'
    CUDA_VISIBLE_DEVICES='' run -3 p2ptrace doctor
    assert_contains "$output" "CUDA sees no GPU"
}
