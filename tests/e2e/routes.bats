#!/usr/bin/env bats
# The three routes to CUDA: each call once, with the right arguments.

load helpers

setup() {
    common_setup
    export P2PTRACE_QUIET=1
    SOURCE=$BATS_TEST_DIRNAME/../programs/recorder/calls.c
}

scenario() {
    traced "$BUILD/tests/recorder-$1" "${@:2}"
}

assert_basic_calls() {
    assert_equal "$(sql "SELECT name, result_name, device, depth FROM calls WHERE api = 'cuda'")" "\
cudaSetDevice|cudaSuccess|1|0
cudaMalloc|cudaSuccess|1|0
cudaMemcpy|cudaSuccess|1|0
cudaLaunchKernel|cudaSuccess|1|0
cudaDeviceSynchronize|cudaSuccess|1|0
cudaFree|cudaSuccess|1|0
cudaSetDevice|cudaErrorInvalidDevice|1|0"
    assert_equal "$(sql "SELECT args, line FROM calls WHERE name = 'cudaMalloc'")" \
        "{\"devPtr\":\"$1\",\"size\":256}|$(line_of "$SOURCE" BASIC_ALLOCATE)"
    assert_equal "$(sql "SELECT json_remove(args, '$.args') FROM calls WHERE name = 'cudaLaunchKernel'")" \
        '{"func":"_Z5scalePf","gridDim":{"x":4,"y":1,"z":1},"blockDim":{"x":32,"y":1,"z":1},"sharedMem":0,"stream":"cudaStreamPerThread"}'
    assert_equal "$(sql "SELECT p.name, c.depth, c.line FROM calls c JOIN calls p ON p.id = c.parent
        WHERE c.name = 'cuMemcpyHtoD'")" "cudaMemcpy|1|$(line_of "$SOURCE" BASIC_COPY)"
    assert_equal "$(sql "SELECT count(*) FROM blind_spot")" 0
}

routes() {
    sql "SELECT DISTINCT route FROM site WHERE api = 'cuda'"
}

@test "a shared runtime's calls are seen by symbol, with the driver's as their children" {
    assert_basic_calls "$(scenario shared basic)"
    assert_equal "$(routes)" symbol
    assert_equal "$(sql "SELECT count(*) FROM module WHERE path LIKE '%cupti%'")" 0
}

@test "a static runtime's calls are seen through CUPTI" {
    assert_basic_calls "$(scenario static basic)"
    assert_equal "$(routes)" cupti
}

@test "a call that comes by symbol and through CUPTI is recorded once" {
    assert_basic_calls "$(P2PTRACE_CUPTI=$BUILD/sim/libcupti.so.13 scenario shared basic)"
    assert_equal "$(sql "SELECT value FROM property WHERE name = 'cuda.cupti'")" on
}

@test "per-thread-stream variants have the plain names" {
    assert_basic_calls "$(scenario per-thread basic)"
    assert_equal "$(sql "SELECT symbol FROM site WHERE name IN ('cudaMemcpy', 'cuMemcpyHtoD')" | xargs)" \
        "cudaMemcpy_ptds cuMemcpyHtoD_v2_ptds"
}

@test "without CUPTI a static runtime shows as driver calls, and the trace says so" {
    P2PTRACE_CUPTI=off scenario static basic
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE api = 'cuda'")" 0
    assert_equal "$(sql "SELECT depth, line FROM calls WHERE name = 'cuMemAlloc'")" "0|$(line_of "$SOURCE" BASIC_ALLOCATE)"
    assert_equal "$(sql "SELECT layer, reason FROM blind_spot")" "cuda-runtime|P2PTRACE_CUPTI is off"
}

@test "CUPTI is left to a tool that is injected or has it loaded" {
    CUDA_INJECTION64_PATH=/opt/tool.so scenario static basic
    assert_contains "$(sql "SELECT reason FROM blind_spot")" "left to another tool"
    rm -r p2ptrace-out
    assert_equal "$(scenario static profiler before)" 2
    assert_contains "$(sql "SELECT reason FROM blind_spot")" "left to another tool"
}

@test "CUPTI is given up to a later subscriber" {
    assert_equal "$(scenario static profiler after)" 2
    assert_equal "$(sql "SELECT name FROM calls WHERE api = 'cuda'")" cudaSetDevice
    assert_equal "$(sql "SELECT depth FROM calls WHERE name = 'cuCtxSynchronize'")" 0
    assert_contains "$(sql "SELECT reason FROM blind_spot")" "given up"
}

@test "driver functions found by dlsym are seen, with arguments on the stack" {
    scenario shared looked_up
    assert_equal "$(sql "SELECT DISTINCT route FROM site")" lookup
    assert_equal "$(sql "SELECT json_remove(args, '$.kernelParams'), device FROM calls WHERE name = 'cuLaunchKernel'")" \
        '{"f":"offloaded","gridDimX":1,"gridDimY":2,"gridDimZ":3,"blockDimX":4,"blockDimY":5,"blockDimZ":6,"sharedMemBytes":7,"hStream":"0x0","extra":"0x0"}|1'
}

@test "cuGetProcAddress gives each variant its own signature" {
    scenario shared variants
    assert_equal "$(sql "SELECT s.symbol, (SELECT group_concat(key) FROM json_each(y.args)) FROM call c
        JOIN site s ON s.id = c.site JOIN payload y ON y.id = c.payload WHERE s.name LIKE 'cu%Synchronize'")" "\
cuStreamSynchronize|hStream
cuStreamSynchronize_ptsz|hStream
cuCtxSynchronize_v2|ctx"
}

@test "kernels are named on a driver too old to be asked" {
    P2PSIM_DRIVER_VERSION=12020 scenario shared basic
    assert_equal "$(sql "SELECT json_extract(args, '$.func') FROM calls WHERE name = 'cudaLaunchKernel'")" _Z5scalePf
}

@test "two runtimes in one process each get their own callers, with their own signatures" {
    run -0 traced "$BUILD/tests/recorder-no-cuda" "$BUILD"/tests/recorder-plugin-{12,13,12}.so
    assert_equal "${lines[*]}" "12 13 12"
    assert_equal "$(sql "SELECT DISTINCT json_remove(args, '$.devPtr') FROM calls WHERE name = 'cudaMemPrefetchAsync'")" '{"count":64,"dstDevice":1,"stream":"cudaStreamLegacy"}
{"count":64,"location":{"type":"cudaMemLocationTypeDevice","id":1},"flags":0,"stream":"cudaStreamLegacy"}'
}

@test "another interposer sees its calls, before us or after" {
    local us=$BUILD/libp2ptrace.so tool=$BUILD/tests/recorder-other-tool.so order
    for order in "$us:$tool" "$tool:$us"; do
        rm -rf p2ptrace-out
        assert_contains "$(LD_PRELOAD=$order "$BUILD/tests/recorder-shared" basic)" "tool saw 256"
        assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cudaMalloc'")" 1
    done
}

@test "UCX, which patches the functions that it looks up, gets the driver's own" {
    run -0 traced "$BUILD/tests/recorder-no-cuda" "$BUILD/tests/libucm-stand-in.so"
    assert_equal "${lines[*]}" "libcuda.so.1 libcuda.so.1 libcuda.so.1"
    assert_equal "$(sql "SELECT name FROM calls")" cuInit
}

@test "buffers have their kind, their GPU and their allocation" {
    scenario shared kinds
    assert_equal "$(sql "SELECT kind, b.device, bytes FROM buffers b JOIN calls ON id = call
        WHERE name = 'cudaMemcpy' AND role = 'src'" | xargs)" "host||16 pinned||16 managed|0|16 device|0|16"
    assert_equal "$(sql "SELECT DISTINCT kind, device, access, address - allocation, allocation_bytes FROM buffer
        WHERE role = 'dst' AND bytes = 16")" "device|1|write|128|512"
    assert_equal "$(sql "SELECT DISTINCT c.gpu, b.gpu FROM buffers b JOIN calls c ON id = call WHERE role = 'dst'")" \
        "GPU-51000000-0000-4000-8000-000000005100|GPU-51010000-0000-4000-8000-000000005101"
    assert_equal "$(sql "SELECT kind FROM buffers JOIN calls ON id = call WHERE name = 'cudaHostRegister'")" pinned
}

@test "structs, flags and extents are decoded alike by symbol and through CUPTI" {
    local runtime pitch
    for runtime in shared static; do
        rm -rf p2ptrace-out
        pitch=$(scenario "$runtime" shapes)
        assert_equal "$(sql "SELECT json_extract(args, '$.p.extent'), json_extract(args, '$.p.kind') FROM calls
            WHERE name = 'cudaMemcpy3D'")" '{"width":32,"height":4,"depth":2}|cudaMemcpyHostToDevice'
        assert_equal "$(sql "SELECT role, bytes FROM buffers JOIN calls ON id = call WHERE api = 'cuda'" | xargs)" \
            "pitchedDevPtr.ptr|$((8 * pitch)) p.dstPtr.ptr|$((7 * pitch + 32)) p.srcPtr.ptr|256 dst|$((2 * pitch + 16)) src|80"
        assert_equal "$(sql "SELECT json_extract(args, '$.stream') FROM calls WHERE name = 'cudaMemcpy2DAsync'")" cudaStreamLegacy
        assert_equal "$(sql "SELECT json_extract(args, '$.flags') FROM calls WHERE name = 'cudaEventCreateWithFlags'")" \
            "cudaEventBlockingSync|cudaEventDisableTiming"
    done
}

@test "the device is the one really current, and is known by its UUID" {
    CUDA_VISIBLE_DEVICES=1,0 scenario shared switched
    assert_equal "$(sql "SELECT device, gpu FROM calls WHERE name = 'cudaMalloc'")" "1|GPU-51000000-0000-4000-8000-000000005100"
    assert_equal "$(sql "SELECT device, pci FROM gpu" | xargs)" "0|0000:18:00.0 1|0000:10:00.0"
}

@test "the device follows one context after another, and cudaGetDevice's echo is left out" {
    local runtime
    for runtime in shared static; do
        scenario $runtime successive_contexts
        assert_equal "$(sql "SELECT name, depth, device FROM calls WHERE name LIKE '%GetDevice'" | xargs)" \
            "cudaGetDevice|0|0 cuCtxGetDevice|0|0 cudaGetDevice|0|1 cuCtxGetDevice|0|1"
    done
}

@test "device queries can be left out, and then the trace says so and the other calls are as before" {
    local runtime others="SELECT name, device FROM calls WHERE name NOT LIKE '%GetDevice'
        AND name NOT IN ('cuCtxGetCurrent', 'cuDevicePrimaryCtxGetState')"
    for runtime in shared static; do
        scenario $runtime successive_contexts
        sql "$others" >expected
        P2PTRACE_DEVICE_QUERIES=off scenario $runtime successive_contexts
        assert_equal "$(sql "SELECT name, device FROM calls")" "$(cat expected)"
        assert_equal "$(sql "SELECT dropped_calls FROM process")" 0
        run -0 p2ptrace check
        assert_contains "$output" "failed-call, on rank 0: the device-queries layer was not recorded"
    done
}

@test "the conformance program prints the same when traced" {
    local runtime
    for runtime in shared static; do
        P2PSIM_DEVICES=1 traced "$BUILD/tests/conformance-$runtime" >printed
        diff printed "$BATS_TEST_DIRNAME/../sim/conformance.expected"
    done
    [ "$(sql "SELECT count(DISTINCT name) FROM calls")" -gt 100 ]
}

@test "the library exports the traced names and nothing else, and needs only the C library" {
    nm -D --defined-only "$BUILD/libp2ptrace.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | LC_ALL=C sort -u >exported
    assert_equal "$(grep -vE '^(__)?cuda[A-Z]|^cu[A-Z]|^nccl[A-Z]|^P?MPIX?_|^p?mpi_' exported | xargs)" \
        "_Exit __asan_default_options __gmon_start__ __longjmp_chk __sigaction __sysv_signal _exit _longjmp bsd_signal cuptiSubscribe \
cuptiSubscribe_v2 dlclose dlsym longjmp raise setns sigaction siglongjmp signal sigset ssignal sysv_signal unshare"
    sed -nE 's/^(RUNTIME|DRIVER)\((\w+), (\w*),.*/\2\3/p' "$BATS_TEST_DIRNAME"/../../include/calls/cuda_*.def | LC_ALL=C sort -u >rows
    [ "$(wc -l <rows)" -gt 300 ]
    assert_equal "$(LC_ALL=C comm -23 rows exported)" ""
    assert_equal "$(readelf -d "$BUILD/libp2ptrace.so" | grep NEEDED | grep -cvE 'libc\.so|libdl|libpthread|ld-linux')" 0
}
