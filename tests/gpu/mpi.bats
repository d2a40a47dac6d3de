#!/usr/bin/env bats
# Two ranks of a CUDA-aware Open MPI 5 on one real GPU.

load ../e2e/helpers
load helpers

setup() {
    [ -n "${OPENMPI5-}" ] || skip "OPENMPI5 does not name the prefix of a CUDA-aware Open MPI 5"
    gpu_setup
}

reduce_over() {
    run -0 on_cuda_aware_mpi "$1" "$BUILD/gpu/mpi-device-reduce"
    assert_equal "$(sql "SELECT rank, group_concat(kind) FROM buffers JOIN calls ON id = call
        WHERE name = 'MPI_Allreduce' AND result = 0 GROUP BY call" | xargs)" \
        "0|device,device 0|in_place,device 1|device,device 1|in_place,device"
    assert_equal "$(sql "SELECT count(DISTINCT p.id) FROM calls c JOIN calls p ON p.id = c.parent
        WHERE p.name = 'MPI_Allreduce' AND c.name LIKE 'cuMemcpy%'")" 4
    assert_equal "$(sql "SELECT DISTINCT value FROM property WHERE name = 'mpi.cuda_aware'")" yes
    # Allocations after MPI_Init are the ones that UCX's memory hooks could hide.
    assert_equal "$(sql "SELECT count(*) FROM calls c JOIN calls p ON p.id = c.parent
        WHERE p.name = 'cudaMalloc' AND p.depth = 0 AND c.name = 'cuMemAlloc'")" 4
    assert_nothing_to_report
}

@test "device buffers are reduced over ob1, with MPI's driver calls as children" {
    reduce_over ob1
    keep_recording mpi-device
}

@test "device buffers are reduced over UCX" {
    reduce_over ucx
}

@test "UCX's memory hooks and the tracer both see every allocation" {
    local runtime untraced
    for runtime in static shared; do
        rm -rf p2ptrace-out
        untraced=$("$BUILD/gpu/ucx-hooks-$runtime")
        [ "${untraced% *}" -ge 3 ]
        assert_equal "$(traced "$BUILD/gpu/ucx-hooks-$runtime")" "$untraced"
        assert_equal "$(sql "SELECT count(*) FROM calls WHERE name IN ('cudaMalloc', 'cuMemAlloc', 'cudaFree', 'cuMemFree')
            GROUP BY name" | xargs)" "3 3 3 3"
    done
}
