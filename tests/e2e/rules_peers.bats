#!/usr/bin/env bats
# peer-unavailable with case B, peer-copy-staged and peer-access-missing.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load helpers
load ../programs/machine/helpers
load ../programs/rules/checks

setup() {
    common_setup
    gpus_under_host_bridge
}

at() {
    line_of "$BATS_TEST_DIRNAME/../programs/machine/peers.c" "$1"
}

# The first finding's message, evidence and advice.
words() {
    report '.findings[0] | .message, .evidence[].text, .advice'
}

# on_each_route CHECK: with the runtime's calls on record by both routes, and with only the driver's.
on_each_route() {
    "$1" shared
    "$1" static
    P2PTRACE_CUPTI=off "$1" static
}

# quiet SCENARIO...: no finding, whether or not the runtime's calls are on record.
quiet() {
    local scenario
    for scenario in "$@"; do
        machine "$scenario"
        assert_equal "$scenario: $(findings)" "$scenario: "
        P2PTRACE_CUPTI=off machine "$scenario" static
        assert_equal "$scenario: $(findings)" "$scenario: "
    done
}

check_case_b() {
    case_b "$1"
    assert_findings note peer-unavailable
    assert_equal "$(report '.findings[0] | [.line, .likewise[]] | join(" ")')" \
        "$(line_of "$BATS_TEST_DIRNAME/../cases/no_peer_access.c" QUERY) device 1 to device 0"
    run words
    assert_contains "$output" "device 0 cannot access device 1; NVML's reason is that the chipset is not supported"
    assert_contains "$output" "through a PCIe host bridge; NVML's P2P status is chipset-not-supported"
    assert_contains "$output" "GPU 0: PCI path pci0000:00/0000:00:01.0/0000:10:00.0, NUMA node 0, link generation 1 of 4, \
width 8 of 16, bus mastering on, IOMMU translated in group 3, ACS on at 0000:00:01.0, MIG off"
    assert_contains "$output" "GPU 1: PCI path pci0000:00/0000:00:02.0/0000:18:00.0"
}

@test "case B: each GPU's PCI path, the driver's reason, IOMMU and ACS" {
    iommu_group 0000:10:00.0 3 DMA
    acs 0000:00:01.0 1d
    P2PSIM_NO_PEER=0-1,1-0 P2PSIM_P2P_STATUS=1 on_each_route check_case_b
}

@test "peer-unavailable invents no cause, and says what it could not read" {
    iommu_group 0000:10:00.0 3 DMA
    export P2PSIM_NO_PEER=0-1,1-0 P2PSIM_NVML_FAIL=9
    case_b
    assert_equal "$(report '.findings[0].message')" "device 0 cannot access device 1; the reason is unknown"
    assert_contains "$(words)" "through a PCIe host bridge; NVML's P2P status is unknown (a simulated failure)"
    assert_contains "$(report '.findings[0].advice')" "iommu=pt"
    P2PTRACE_SYSFS=$PWD/none case_b
    assert_contains "$(words)" "GPU 1: PCI path unknown, NUMA node unknown"
    assert_contains "$(words)" "through an unknown link"
}

@test "without NVML the link is worked out from the PCI paths" {
    local up=pci0000:00/0000:00:01.0/0000:01:00.0
    export P2PSIM_NO_PEER=0-1 P2PSIM_NVML_FAIL=9
    pci_device $up/0000:02:00.0/0000:10:00.0
    link_to() {
        pci_device "$1/0000:18:00.0" "$2"
        case_b
        assert_contains "$(words)" "is through $3"
    }
    link_to $up/0000:02:01.0 0 "one PCIe switch"
    link_to $up/0000:02:01.0/0000:03:00.0/0000:04:00.0 0 "several PCIe switches"
    link_to pci0000:40/0000:40:01.0 0 "two PCIe host bridges of one NUMA node"
    link_to pci0000:80/0000:80:01.0 1 "the link between sockets"
}

@test "peer-unavailable tells of a one-way link, and gives one finding for many lines" {
    P2PSIM_NO_PEER=1-0 case_b
    assert_contains "$(words)" "device 1 cannot access device 0, although the reverse is possible"
    P2PSIM_NO_PEER=0-1,1-0 machine ask_from_two_lines
    assert_equal "$(findings)" "peer-unavailable:$(at FORWARD)"
}

@test "peer-unavailable stays quiet for a yes, and for a device asked about itself" {
    quiet ask_from_two_lines ask_about_itself
}

@test "a failed enable takes the finding, and quotes the topology" {
    P2PSIM_NO_PEER=0-1 P2PSIM_P2P_STATUS=3 scenario enable_after_asking
    assert_findings error peer-enable-refused
    assert_contains "$(words)" "NVML's P2P status is topology-not-supported"
    rm -r p2ptrace-out
    P2PSIM_REFUSE_PEER=1-0 run -1 traced "$BUILD/tests/peer-enable-shared"
    assert_contains "$(words)" "from GPU 1 to GPU 0 is through a PCIe host bridge; NVML's P2P status is ok"
}

check_staged() {
    machine copy_unenabled "$1"
    assert_findings note peer-copy-staged
    assert_equal "$(findings)" "peer-copy-staged:$(at COPY)"
    run words
    assert_contains "$output" "10240 bytes were copied through host memory"
    assert_contains "$output" "8192 bytes went from device 0 to device 1 in 2 calls"
    assert_contains "$output" "2048 bytes went from device 1 to device 0 in 1 call,"
}

@test "peer-copy-staged gives the bytes, although the program never asked about the pair" {
    on_each_route check_staged
    machine copy_after_disable
    assert_findings note peer-copy-staged
}

@test "peer-copy-staged stays quiet with access, within one GPU, and where there can be none" {
    quiet copy_enabled copy_to_granted_pool copy_without_crossing
    P2PSIM_NO_PEER=0-1,1-0 quiet copy_unenabled
    P2PSIM_REFUSE_PEER=1-0 machine copy_enabled
    refute_contains "$(findings)" peer-copy-staged
}

@test "peer-copy-staged is not checked when the driver does not say whether the pair could be peers" {
    P2PSIM_FAIL=cuDeviceCanAccessPeer:999 machine copy_unenabled
    assert_equal "$(findings)$(report '[.not_checked[].rule] | join(" ")')" peer-copy-staged
}

check_missing() {
    machine pass_foreign "$1"
    assert_findings note peer-access-missing
    machine touch_foreign "$1"
    assert_findings error peer-access-missing
    assert_equal "$(report '.findings[0] | [.line, .evidence[].line | values] | join(" ")')" \
        "$(at LAUNCH) $(at LAUNCH) $(at ALLOCATE) $(at WAIT)"
    run words
    assert_contains "$output" "on device 0 was passed memory of device 1, to which it has no access, and a fault followed"
    assert_contains "$output" "enabled only from device 1 to device 0"
}

@test "peer-access-missing is a note, and an error when a fault follows" {
    on_each_route check_missing
}

@test "a fault's finding is at the launch, for every rank and for suppressions" {
    local rank
    for rank in 0 1; do
        SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$rank P2PTRACE_QUIET=1 \
            traced "$BUILD/tests/machine-shared" touch_foreign
    done
    assert_equal "$(report '.findings[] | "\(.rule):\(.line) \(.ranks) \(.scattered)"' --rule 'peer-*')" \
        "peer-access-missing:$(at LAUNCH) [0,1] false"
    echo 'function=*Launch*' >known.txt
    assert_equal "$(findings --rule 'peer-*' --suppressions known.txt)" ""
}

@test "a fault after the kernel was seen to finish is not its fault" {
    machine pass_foreign_then_fault
    assert_findings error failed-call note peer-access-missing
}

@test "pools and mappings need their own grant" {
    machine touch_pool
    assert_findings error peer-access-missing
    assert_contains "$(words)" cudaMemPoolSetAccess
    P2PTRACE_CUPTI=off machine touch_pool static
    assert_findings error peer-access-missing
    machine touch_mapping
    assert_findings error peer-access-missing
    assert_contains "$(words)" cuMemSetAccess
}

@test "peer-access-missing stays quiet with a grant, for managed and pinned memory, and in a capture" {
    quiet touch_enabled touch_granted_pool touch_granted_mapping touch_managed_and_pinned capture_then_enable
}

@test "all three work in a program that uses only the driver" {
    P2PSIM_NO_PEER=1-0 machine driver_mistakes
    assert_equal "$(findings)" \
        "peer-access-missing:$(at DRIVER_LAUNCH) peer-unavailable:$(at DRIVER_QUERY) peer-copy-staged:$(at DRIVER_COPY)"
    assert_contains "$(words)" "these two cannot be peers"
}

@test "a grant among dropped calls, or an old driver, leaves the rules not checked" {
    local unchecked='[.not_checked[].rule | select(test("^peer-(access|copy)"))] | unique | join(" ")'
    P2PTRACE_MAX_SIZE=1M machine grant_within_gap
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cudaMemPoolSetAccess'")" 1
    assert_equal "$(findings)$(report "$unchecked")" "peer-access-missing peer-copy-staged"
    P2PSIM_DRIVER_VERSION=12030 machine pass_foreign
    assert_equal "$(findings)$(report "$unchecked")" peer-access-missing
}

@test "an enable outlasts a full journal, so plain memory is still judged" {
    P2PSIM_DEVICES=3 P2PTRACE_MAX_SIZE=1M machine enable_within_gap
    [ "$(sql "SELECT dropped_calls FROM process")" -gt 0 ]
    assert_equal "$(report '.findings[] | [.rule, .count, .message] | join(" ")')" \
        "peer-access-missing 1 store on device 0 was passed memory of device 1, to which it has no access"
}
