#!/usr/bin/env bats
# Traces from a real GPU, which every later release must still read.

load helpers

setup() {
    common_setup
}

unpack() {
    mkdir "$1"
    tar -C "$1" -xzf "$BATS_TEST_DIRNAME/../recordings/$1.tar.gz"
}

@test "healthy programs have no finding" {
    local name trace
    for name in workload-static offload nccl mpi-device cupy; do
        unpack "$name"
        for trace in "$name/raw" "$name/merged.db"; do
            run -0 p2ptrace check --json "$trace"
            assert_equal "$(jq -c '[.findings, .not_checked, .calls > 40]' <<<"$output")" "[[],[],true]"
        done
    done
}

@test "both mistakes are flagged with either runtime" {
    local name
    for name in mistakes-static mistakes-shared; do
        unpack "$name"
        assert_equal "$(findings "$name/merged.db")" "device-ordinal-out-of-range:11 peer-enable-wrong-device:10"
        assert_equal "$(findings "$name/raw")" "device-ordinal-out-of-range:null peer-enable-wrong-device:null"
    done
}

@test "without CUPTI one is flagged, and the other is said to be out of sight" {
    unpack mistakes-no-cupti
    assert_equal "$(findings mistakes-no-cupti/merged.db)" "peer-enable-wrong-device:10"
    run -1 p2ptrace check mistakes-no-cupti/merged.db
    assert_contains "$output" "P2PTRACE_CUPTI is off"
}

@test "a halo exchange over UCX, beside a kernel on the same array, has only a note" {
    unpack halo-direct
    run -0 p2ptrace check --json halo-direct/merged.db
    assert_equal "$(jq -c '[.findings[] | .severity, .rule], .not_checked' <<<"$output" | xargs)" \
        "[note,mpi-before-stream-sync] []"
}

@test "a halo exchange that sends too early, and one that resets the device under MPI" {
    unpack halo-hasty
    assert_equal "$(findings halo-hasty/merged.db)" mpi-before-stream-sync:94
    unpack halo-restarted
    assert_equal "$(findings halo-restarted/merged.db)" mpi-context-mismatch:96
}

@test "a launch is shown with its kernel, at the line of the <<<>>>" {
    unpack workload-static
    run -0 p2ptrace show --name cudaLaunchKernel workload-static/merged.db
    assert_contains "${lines[1]}" "cudaLaunchKernel(func=add, gridDim={x=2, y=1, z=1}, blockDim={x=128, y=1, z=1}"
    assert_contains "${lines[1]}" "on device 0 at workload.cu:90"
}

@test "a killed process's journal gives the call that it was in" {
    unpack killed
    run -3 p2ptrace check killed/raw
    assert_contains "$output" "cudaDeviceSynchronize"
    p2ptrace merge killed/raw -o recovered.db
    local columns="SELECT id, parent, name, args, result, gpu, start_ns, end_ns FROM calls"
    assert_equal "$(sqlite3 recovered.db "$columns")" "$(sqlite3 killed/merged.db "$columns")"
}
