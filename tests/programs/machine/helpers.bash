# For the tests of the machine's facts, doctor and the peer rules. They load helpers first.

# machine SCENARIO [RUNTIME]: traces a scenario, which must succeed, in place of any earlier trace.
machine() {
    rm -rf p2ptrace-out
    P2PTRACE_QUIET=1 traced "$BUILD/tests/machine-${2:-shared}" "$1"
}

# property NAME: its value in each process that has it.
property() {
    sql "SELECT value FROM property WHERE name = '$1' ORDER BY process"
}

# put_bytes FILE OFFSET BYTE...: each in hexadecimal.
put_bytes() {
    printf '%b' "$(printf '\\x%s' "${@:3}")" | dd of="$1" bs=1 seek=$(($2)) conv=notrunc status=none
}

# pci_device PATH [NUMA_NODE]: adds a device and the bridges above it to a made-up sysfs, as root would see
# them. The IOMMU is off, and the bridges have no ACS.
pci_device() {
    export P2PTRACE_SYSFS=$BATS_TEST_TMPDIR/sys
    local path=$1 device=$P2PTRACE_SYSFS/devices/$1
    mkdir -p "$device" "$P2PTRACE_SYSFS"/{bus/pci/devices,kernel/iommu_groups}
    echo "${2:-0}" >"$device/numa_node"
    echo "2.5 GT/s PCIe" >"$device/current_link_speed"
    echo "16.0 GT/s PCIe" >"$device/max_link_speed"
    echo 8 >"$device/current_link_width"
    echo 16 >"$device/max_link_width"
    while [[ $path == */* ]]; do
        ln -sfn "../../../devices/$path" "$P2PTRACE_SYSFS/bus/pci/devices/${path##*/}"
        truncate -s 4096 "$P2PTRACE_SYSFS/devices/$path/config"
        path=${path%/*}
    done
    put_bytes "$device/config" 4 06
}

# The first two simulated GPUs, each on a root port of one host bridge.
gpus_under_host_bridge() {
    pci_device pci0000:00/0000:00:01.0/0000:10:00.0
    pci_device pci0000:00/0000:00:02.0/0000:18:00.0
}

# iommu_group DEVICE GROUP TYPE
iommu_group() {
    mkdir -p "$P2PTRACE_SYSFS/kernel/iommu_groups/$2"
    echo "$3" >"$P2PTRACE_SYSFS/kernel/iommu_groups/$2/type"
    ln -sfn "$P2PTRACE_SYSFS/kernel/iommu_groups/$2" "$P2PTRACE_SYSFS/bus/pci/devices/$1/iommu_group"
}

# acs BRIDGE CONTROL: gives it another capability, and then ACS with this control byte.
acs() {
    put_bytes "$P2PTRACE_SYSFS/bus/pci/devices/$1/config" 0x100 01 00 81 14
    put_bytes "$P2PTRACE_SYSFS/bus/pci/devices/$1/config" 0x148 0d 00 01 00 1f 00 "$2" 00
}

# Each call that has a kernel's pointers, with them.
kernel_pointers() {
    sql "SELECT name, depth, group_concat(role || ' ' || kind, ', ') FROM buffers JOIN calls ON id = call
        WHERE role GLOB 'arg[0-9]*' GROUP BY id"
}

assert_mixed_pointers() {
    assert_equal "$(kernel_pointers)" "$(printf '%s|0|arg0+16 device, arg2 managed, arg3 pinned\n' "$@")"
}

# case_b [RUNTIME]
case_b() {
    rm -rf p2ptrace-out
    P2PTRACE_QUIET=1 traced "$BUILD/tests/no-peer-access-${1:-shared}" >/dev/null
}
