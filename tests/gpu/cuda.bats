#!/usr/bin/env bats
# CUDA programs on a real GPU.

load ../e2e/helpers
load helpers

setup() {
    gpu_setup
}

assert_workload() {
    local source=$BATS_TEST_DIRNAME/workload.cu
    run -0 traced "$BUILD/gpu/workload-$1"
    assert_equal "$output" "result 11"
    assert_equal "$(sql "SELECT DISTINCT route FROM site WHERE api = 'cuda'")" "$2"
    assert_equal "$(sql "SELECT count(*), max(depth) FROM calls WHERE api = 'cuda' AND result <> 600")" "41|0"
    assert_equal "$(sql "SELECT json_extract(args, '$.size'), result_name, device, line FROM calls WHERE name = 'cudaMalloc'")" \
        "2048|cudaSuccess|0|$(line_of "$source" ALLOCATE)"
    assert_equal "$(sql "SELECT json_extract(args, '$.kind'), line FROM calls WHERE name = 'cudaMemcpy'")" \
        "cudaMemcpyHostToDevice|$(line_of "$source" UPLOAD)"
    assert_equal "$(sql "SELECT json_extract(args, '$.func', '$.gridDim.x', '$.blockDim.x'), line FROM calls
        WHERE name = 'cudaLaunchKernel' LIMIT 1")" "[\"_Z3addPii\",2,128]|$(line_of "$source" LAUNCH)"
    assert_equal "$(sql "SELECT group_concat(kind) FROM buffers JOIN calls ON id = call
        WHERE name IN ('cudaMemcpy', 'cudaMemcpyAsync') AND bytes = 1024 GROUP BY call" | xargs)" \
        "device,host device,device device,device managed,device pinned,managed"
    assert_equal "$(sql "SELECT role, bytes, kind FROM buffers JOIN calls ON id = call WHERE name = 'cudaMemcpy3D'" | xargs)" \
        "p.dstPtr.ptr|3616|device p.srcPtr.ptr|256|device"
    assert_equal "$(sql "SELECT p.name FROM calls c JOIN calls p ON p.id = c.parent WHERE c.name = 'cuMemcpyHtoD'")" cudaMemcpy
    assert_equal "$(sql "SELECT result, repeats > 100 FROM calls WHERE name = 'cudaEventQuery'" | xargs)" "600|1 0|0"
    assert_contains "$(nvidia-smi -L)" "$(sql "SELECT gpu FROM calls WHERE name = 'cudaMalloc'" | grep GPU-)"
    assert_nothing_to_report
}

@test "a program built by plain nvcc" {
    assert_workload static cupti
    keep_recording workload-static
}

@test "a program built with -cudart shared" {
    assert_workload shared symbol
}

@test "a program built for per-thread default streams" {
    assert_workload per-thread symbol
    assert_equal "$(sql "SELECT symbol FROM site WHERE name = 'cuMemcpyHtoD'")" cuMemcpyHtoD_v2_ptds
}

@test "a shared runtime with CUPTI on records each call once" {
    P2PTRACE_CUPTI=on assert_workload shared symbol
    assert_equal "$(sql "SELECT value FROM property WHERE name = 'cuda.cupti'")" on
}

@test "a healthy static program without CUPTI has no finding, and keeps its lines" {
    P2PTRACE_CUPTI=off traced "$BUILD/gpu/workload-static"
    assert_equal "$(sql "SELECT json_extract(args, '$.f'), line FROM calls WHERE name = 'cuLaunchKernel' LIMIT 1")" \
        "_Z3addPii|$(line_of "$BATS_TEST_DIRNAME/workload.cu" LAUNCH)"
    assert_equal "$(findings)" ""
}

@test "a GCC OpenMP-offload program" {
    run -0 traced "$BUILD/gpu/offload"
    assert_equal "$output" "device 1998"
    local line
    line=$(line_of "$BATS_TEST_DIRNAME/offload.c" TARGET)
    assert_equal "$(sql "SELECT json_extract(args, '$.f'), result_name, device, line FROM calls WHERE name = 'cuLaunchKernel'")" \
        "main\$_omp_fn\$0|CUDA_SUCCESS|0|$line"
    assert_equal "$(sql "SELECT role, kind, line FROM buffers JOIN calls ON id = call
        WHERE name = 'cuMemcpyDtoH' AND bytes = 8000" | xargs)" "dstHost|host|$line srcDevice|device|$line"
    assert_equal "$(findings)" ""
    keep_recording offload
}

@test "enabling a device to itself and choosing one past the count are flagged in both builds" {
    local runtime source=$BATS_TEST_DIRNAME/mistakes.cu
    for runtime in static shared; do
        rm -rf p2ptrace-out
        run -0 traced "$BUILD/gpu/mistakes-$runtime"
        assert_equal "$output" "217 101"
        assert_equal "$(findings)" \
            "device-ordinal-out-of-range:$(line_of "$source" PAST) peer-enable-wrong-device:$(line_of "$source" SELF)"
        keep_recording "mistakes-$runtime"
    done
}

@test "without CUPTI the first is still flagged, and the report says what was not seen" {
    P2PTRACE_CUPTI=off traced "$BUILD/gpu/mistakes-static"
    assert_equal "$(findings)" "peer-enable-wrong-device:$(line_of "$BATS_TEST_DIRNAME/mistakes.cu" SELF)"
    run -1 p2ptrace check
    assert_contains "$output" "P2PTRACE_CUPTI is off"
    keep_recording mistakes-no-cupti
}

@test "kill -9 while waiting for a kernel leaves the wait on record as unfinished" {
    LD_PRELOAD=$BUILD/libp2ptrace.so "$BUILD/gpu/spin-static" 3>&- &
    local job=$! open="SELECT name FROM calls WHERE end_ns IS NULL"
    until [ "$(sql "$open" | xargs)" = "cudaDeviceSynchronize cuCtxSynchronize" ]; do kill -0 "$job"; done
    kill -9 "$job"
    wait "$job" || true
    assert_equal "$(sql "$open AND line = $(line_of "$BATS_TEST_DIRNAME/spin.cu" WAIT)" | xargs)" \
        "cudaDeviceSynchronize cuCtxSynchronize"
    keep_recording killed
}

@test "the conformance program prints what the simulator does, traced or not" {
    local expected=$BATS_TEST_DIRNAME/../sim/conformance.expected
    "$BUILD/gpu/conformance-static" | diff - "$expected"
    traced "$BUILD/gpu/conformance-shared" | diff - "$expected"
}
