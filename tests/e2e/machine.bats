#!/usr/bin/env bats
# What a trace says of kernels' arguments, the process and its node.

load helpers
load ../programs/machine/helpers

setup() {
    common_setup
}

# Each call that has a kernel's pointers, with them.
kernel_pointers() {
    sql "SELECT name, depth, group_concat(role || ' ' || kind, ', ') FROM buffers JOIN calls ON id = call
        WHERE role GLOB 'arg[0-9]*' GROUP BY id"
}

assert_mixed_pointers() {
    assert_equal "$(kernel_pointers)" "$(printf '%s|0|arg0+16 device, arg2 managed, arg3 pinned\n' "$@")"
}

@test "the outermost launch has the pointers among a kernel's arguments, by every route" {
    local runtime
    for runtime in shared static; do
        machine runtime_launches $runtime
        assert_mixed_pointers cudaLaunchKernel cudaLaunchKernel cudaLaunchKernelExC cudaLaunchCooperativeKernel
    done
    P2PTRACE_CUPTI=off machine runtime_launches static
    assert_mixed_pointers cuLaunchKernel cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel
    machine driver_launches
    assert_mixed_pointers cuLaunchKernel cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel
    assert_equal "$(sql "SELECT DISTINCT access, bytes IS NULL, device, address - allocation, allocation_bytes
        FROM buffer WHERE role = 'arg0+16'")" "named|1|1|8|4096"
}

@test "no other value of a kernel's arguments reaches the journal" {
    mkfifo gate
    P2PSIM_BLOCK=cuLaunchKernel:gate LD_PRELOAD=$BUILD/libp2ptrace.so "$BUILD/tests/machine-shared" runtime_launches 3>&- &
    exec 8>gate
    kill -KILL $!
    wait $! || true
    assert_mixed_pointers cudaLaunchKernel
    grep -q TERCES "$BUILD/tests/machine-shared"
    run -1 grep -r TERCES p2ptrace-out
}

@test "unreadable arguments are passed over, and a crowd of pointers is cut" {
    machine unreadable_arguments
    assert_equal "$(kernel_pointers)" "cudaLaunchKernel|0|arg2 managed"
    assert_equal "$(property cuda.kernel_pointers_cut)" ""
    machine crowded_arguments
    assert_equal "$(sql "SELECT count(*) FROM buffers WHERE role GLOB 'arg0*' GROUP BY call" | xargs)" "64 64"
    assert_equal "$(property cuda.kernel_pointers_cut)" yes
}

@test "a driver that does not give a kernel's parameters leaves a blind spot" {
    P2PSIM_DRIVER_VERSION=12030 machine runtime_launches
    assert_equal "$(kernel_pointers)" ""
    assert_equal "$(sql "SELECT layer FROM blind_spot")" kernel-arguments
}

@test "a process has its namespaces, its cgroup, its driver and every GPU that it can see" {
    P2PSIM_DEVICES=4 CUDA_VISIBLE_DEVICES=3,0,1 machine count_devices
    local kind
    for kind in pid ipc mnt net user; do
        assert_equal "$(property namespace.$kind)" "$(stat -L -c %i /proc/self/ns/$kind)"
    done
    cut -d: -f3- /proc/self/cgroup | grep -qxF "$(property cgroup)"
    assert_equal "$(property cuda.library)" "$(realpath "$BUILD/sim/libcuda.so.1")"
    assert_equal "$(property cuda.library_is_stub)" ""
    assert_equal "$(sql "SELECT device, pci FROM gpu" | xargs)" "0|0000:28:00.0 1|0000:10:00.0 2|0000:18:00.0"
}

@test "the toolkit's stub is known for one" {
    local stub=${CUDA_HOME:-/usr/local/cuda}/lib64/stubs/libcuda.so
    [ -e "$stub" ] || skip "no CUDA toolkit"
    ln -s "$stub" libcuda.so.1
    LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH run ! machine count_devices
    assert_equal "$(property cuda.library) $(property cuda.library_is_stub)" "$(realpath "$stub") yes"
}

@test "a child is marked only if it was forked after CUDA started, and did not exec" {
    local marks="SELECT count(*), count(value), max(value) FROM process
        LEFT JOIN property ON process = id AND name = 'cuda.forked_after_start'"
    machine fork_after_start
    assert_equal "$(sql "$marks")" "2|1|yes"
    P2PTRACE_LAUNCH=job machine fork_and_exec
    assert_equal "$(sql "$marks")" "2|0|"
    machine fork_before_start
    assert_equal "$(sql "$marks")" "2|0|"
}

visible_devices() {
    echo "$(property cuda.visible_devices_at_start) > $(property cuda.visible_devices_later)"
}

@test "CUDA_VISIBLE_DEVICES is recorded when CUDA starts, and when it is later seen to differ" {
    machine hide_in_time
    assert_equal "$(visible_devices)" "1 > "
    CUDA_VISIBLE_DEVICES=0,1 machine set_other_variables
    assert_equal "$(visible_devices)" "0,1 > "
    CUDA_VISIBLE_DEVICES=0,1 machine unset_then_exit
    assert_equal "$(visible_devices)" "0,1 > (unset)"
    CUDA_VISIBLE_DEVICES=0,1 machine hide_then_select
    assert_equal "$(visible_devices)" "0,1 > 1"
    local before
    before=$(date +%s%N)
    machine hide_then_select
    assert_equal "$(visible_devices)" "(unset) > 1"
    [ "$(property cuda.visible_devices_changed_ns)" -gt "$before" ]
    [ "$(property cuda.visible_devices_changed_ns)" -lt "$(date +%s%N)" ]
}
