#!/usr/bin/env bats
# What a trace says of kernels' arguments, the process and its node.

load helpers
load ../programs/machine/helpers

setup() {
    common_setup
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
    machine wide_arguments
    assert_equal "$(property cuda.kernel_pointers_cut)" yes
}

@test "a kernel that takes another's address does not inherit its layout" {
    machine replaced_kernel
    assert_equal "$(kernel_pointers | tail -n 1)" "cudaLaunchKernel|0|arg2 managed"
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

# facts GLOB: the matching properties, on one line.
facts() {
    sql "SELECT name || '=' || value FROM property WHERE name GLOB '$1' ORDER BY process, name" | xargs
}

@test "each GPU's place on the PCI bus is read from sysfs, without NVML" {
    pci_device pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:08.0/0000:10:00.0 1
    iommu_group 0000:10:00.0 7 DMA-FQ
    acs 0000:00:01.0 1d
    acs 0000:01:00.0 01
    acs 0000:02:08.0 04
    pci_device platform/14100000.pcie/pci0000:80/0000:80:01.0/0000:18:00.0 -1
    put_bytes "$P2PTRACE_SYSFS/bus/pci/devices/0000:18:00.0/config" 4 02
    pci_device pci0000:80/0000:80:02.0/0000:20:00.0
    iommu_group 0000:20:00.0 9 identity
    truncate -s 64 "$P2PTRACE_SYSFS/bus/pci/devices/0000:80:02.0/config"
    P2PSIM_DEVICES=4 machine count_devices
    assert_equal "$(facts 'gpu.0.*' | sed 's/gpu\.0\.//g')" "acs=on acs_bridges=0000:00:01.0 0000:02:08.0 bus_master=on \
iommu=translated iommu_group=7 link_generation=1 link_width=8 max_link_generation=4 max_link_width=16 numa_node=1 \
pci_path=pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:08.0/0000:10:00.0"
    assert_equal "$(facts 'gpu.1.[abinp]*' | sed 's/gpu\.1\.//g')" \
        "acs=off bus_master=off iommu=off numa_node=unknown pci_path=pci0000:80/0000:80:01.0/0000:18:00.0"
    assert_equal "$(facts 'gpu.2.[ai]*')" "gpu.2.acs=unknown gpu.2.iommu=passthrough gpu.2.iommu_group=9"
    assert_equal "$(sql "SELECT DISTINCT value FROM property WHERE name GLOB 'gpu.3.*'")" unknown
    assert_equal "$(property nvml)" ""
}

@test "an odd sysfs gives unknown facts, and a circle of capabilities ends" {
    gpus_under_host_bridge
    local devices=$P2PTRACE_SYSFS/bus/pci/devices
    put_bytes "$devices/0000:00:01.0/config" 0x100 01 00 01 10
    put_bytes "$devices/0000:10:00.0/config" 4 ff ff ff ff
    echo Unknown >"$devices/0000:10:00.0/current_link_speed"
    echo 255 >"$devices/0000:10:00.0/current_link_width"
    rmdir "$P2PTRACE_SYSFS/kernel/iommu_groups"
    machine count_devices
    assert_equal "$(facts 'gpu.0.[abil]*' | sed 's/gpu\.0\.//g')" \
        "acs=off bus_master=unknown iommu=unknown link_generation=unknown link_width=unknown"
    P2PTRACE_SYSFS=$(printf '/long%.0s' {1..200}) machine count_devices
    assert_equal "$(sql "SELECT DISTINCT value FROM property WHERE name GLOB 'gpu.*'")" unknown
}

@test "NVML's answers are recorded under the process's own ordinals" {
    P2PSIM_DEVICES=3 CUDA_VISIBLE_DEVICES=2,0 P2PSIM_NO_PEER=2-0 P2PSIM_P2P_STATUS=4 P2PSIM_NVLINK=0-2 \
        P2PSIM_PCI_LEVEL=50 P2PSIM_MIG=1 P2PSIM_VIRTUALIZATION=1 case_b
    assert_equal "$(facts 'peer.0.1.*' | sed 's/peer\.0\.1\.//g')" \
        "nvlink=no p2p_read=disabled-by-registry-key p2p_write=disabled-by-registry-key pci_route=across-sockets"
    assert_equal "$(facts 'peer.1.0.[n]*') $(property peer.1.0.p2p_read)" "peer.1.0.nvlink=yes ok"
    assert_equal "$(property gpu.1.mig) $(property gpu.1.virtualization) $(property nvml)" "on passthrough ok"
    P2PSIM_NVML_FAIL=9 case_b
    assert_equal "$(property nvml)$(facts 'peer.*')" "a simulated failure"
}

@test "only a node's first rank asks NVML, unless peer access is refused" {
    export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=5 SLURM_NTASKS=8
    SLURM_LOCALID=0 case_b
    assert_equal "$(property nvml)" ok
    export SLURM_LOCALID=1
    case_b
    assert_equal "$(property nvml)" ""
    P2PSIM_NO_PEER=1-0 case_b
    assert_equal "$(property nvml)" ok
    rm -r p2ptrace-out
    P2PSIM_REFUSE_PEER=1-0 run -1 traced "$BUILD/tests/peer-enable-static"
    assert_equal "$(property nvml)" ok
}

@test "the toolkit's stub of NVML, which would print a warning among the program's output, is not started" {
    local stub=$BUILD/headers/cuda-13/lib/stubs/libnvidia-ml.so
    [ -e "$stub" ] || skip "no stub of NVML: run tests/headers/fetch.sh (needs micromamba)"
    ln -s "$stub" libnvidia-ml.so.1
    export P2PSIM_NO_PEER=1-0 P2PTRACE_QUIET=1 LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH
    run "$BUILD/tests/no-peer-access-shared"
    local untraced="$status $output"
    run traced "$BUILD/tests/no-peer-access-shared"
    assert_equal "$status $output" "$untraced"
    assert_equal "$(property nvml)" "libnvidia-ml.so.1 is the toolkit's stub"
}

@test "the simulated NVML agrees with the real header" {
    local header
    for header in {"${CUDA_HOME:-/usr/local/cuda}","$BUILD"/headers/cuda-13/targets/*}/include/nvml.h ""; do
        [ ! -e "$header" ] || break
    done
    [ -n "$header" ] || skip "no nvml.h"
    cc -fsyntax-only -DWITH_TOOLKIT -I"${header%/*}" "$BATS_TEST_DIRNAME/../sim/nvml/nvml.h"
}
