#!/usr/bin/env bats
# p2ptrace doctor on simulated GPUs.

load helpers
load ../programs/machine/helpers

setup() {
    common_setup
    gpus_under_host_bridge
}

# doctor STATUS [OPTION]...: leaves its JSON for `part`.
doctor() {
    run "-$1" --separate-stderr p2ptrace doctor --json "${@:2}"
}

part() {
    jq -cr "$1" <<<"$output"
}

results() {
    part '[.tests[].result] | join(" ")'
}

# As one line, however it was wrapped.
printed() {
    tr -s ' \n' ' ' <<<"$output"
}

@test "healthy peers pass, with every transfer compared and the copies timed" {
    P2PSIM_NVLINK=0-1 doctor 0
    assert_equal "$(part '[.version, .verdict, .gpus]') $(results)" '[1,"ok",2] ok ok ok ok'
    assert_equal "$(part '.tests[1] | [.from, .to, .can_access, .link, (.copy, .peer_copy, .kernel_write, .kernel_read | .wrong_bytes),
        (.copy, .peer_copy | .bytes_per_second > 0)]')" '[0,1,true,"nvlink",0,0,0,0,true,true]'
    assert_equal "$(part '.facts["gpu.1.pci_path"]')" pci0000:00/0000:00:02.0/0000:18:00.0
    [ ! -e p2ptrace-out ]
}

@test "peer writes that are silently dropped are caught, by copy and by kernel" {
    iommu_group 0000:10:00.0 3 DMA
    export P2PSIM_DROP_PEER=1-0
    doctor 1
    assert_equal "$(results)" "ok ok wrong-data ok"
    assert_equal "$(part '.tests[2] | [.copy, .peer_copy, .kernel_write, .kernel_read | .wrong_bytes]')" "[0,16777216,16777216,0]"
    run -1 p2ptrace doctor
    assert_contains "$(printed)" "1 of 4 tests failed. wrong-data: a copy with peer access reported success, but 16777216 of \
16777216 bytes were wrong for 1->0 try: the IOMMU translates addresses"
}

@test "a pair that hangs is ended, and the rest go on" {
    P2PSIM_HANG_PEER=0-1 doctor 1 --timeout 5
    assert_equal "$(results)" "ok hung ok ok"
    assert_equal "$(part '.tests[1].message')" "a copy with peer access did not finish in 5 s"
}

@test "a driver that hangs as it starts is ended" {
    mkfifo gate
    P2PSIM_BLOCK=cuInit:gate doctor 1 --timeout 200ms
    assert_equal "$(part .message)" "Nothing was tested: starting CUDA did not finish in 0.2 s."
}

@test "each no is explained in the driver's words, and no cause is invented" {
    export P2PSIM_NO_PEER=0-1,1-0
    P2PSIM_P2P_STATUS=1 run -0 p2ptrace doctor
    assert_contains "$(printed)" "not offered for 2 of 2 ordered pairs. All data arrived intact. no-peer-access: the query says no; \
NVML's reason is that the chipset is not supported for 0->1, 1->0 try: put both cards under one PCIe switch"
    assert_contains "$(printed)" "GPU 1: PCI path pci0000:00/0000:00:02.0/0000:18:00.0"
    P2PSIM_MIG=1 doctor 0
    assert_contains "$(part '.tests[1].message')" "MIG is on"
    iommu_group 0000:10:00.0 3 DMA
    P2PSIM_NVML_FAIL=9 doctor 0
    assert_equal "$(part '.tests[1] | [.message, .link, .peer_copy]')" '["the query says no; the reason is unknown","host-bridge",null]'
}

@test "an enable that fails after a yes is a failure" {
    P2PSIM_REFUSE_PEER=1-0 doctor 1
    assert_equal "$(results)" "ok ok failed ok"
    assert_contains "$(part '.tests[2].message')" "which the query had allowed, failed with CUDA_ERROR_PEER_ACCESS_UNSUPPORTED (217)"
}

@test "a full GPU or a missing compiler leaves too little evidence" {
    P2PSIM_FAIL=cuMemAlloc:2 doctor 3
    assert_equal "$(results)" "untested untested untested untested"
    P2PSIM_DEVICES=1 P2PSIM_FAIL=cuModuleLoadData:221 doctor 3
    assert_equal "$(part '.tests[0] | [.result, .copy.wrong_bytes, .kernel_write]')" '["untested",0,null]'
}

@test "one GPU is tested by itself" {
    CUDA_VISIBLE_DEVICES=1 run -0 p2ptrace doctor
    assert_contains "$(printed)" "CUDA sees one GPU, so there is no pair to test. A copy and a kernel on it gave the right data."
    P2PSIM_DEVICES=1 P2PSIM_KERNEL_FAULT=copy_words doctor 1
    assert_contains "$(part '.tests[0].message')" "a kernel's writing failed with CUDA_ERROR_ILLEGAL_ADDRESS"
}

@test "no GPU, the stub and no driver are each named" {
    CUDA_VISIBLE_DEVICES='' doctor 3
    assert_equal "$(part .message)" "Nothing was tested: CUDA sees no GPU; CUDA_VISIBLE_DEVICES is ''."
    P2PSIM_FAIL=cuInit:34 doctor 3
    assert_contains "$(part .message)" "the toolkit's stub"
    P2PSIM_FAIL=cuInit:803 doctor 3
    assert_contains "$(part .message)" "CUDA does not start: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803); use the libcuda whose"
    echo "no library" >libcuda.so.1
    LD_LIBRARY_PATH=$PWD doctor 3
    assert_contains "$(part .message)" "there is no usable CUDA driver: $PWD/libcuda.so.1"
}

@test "bad usage is refused" {
    run -2 p2ptrace doctor --timeout 0
    assert_contains "$output" "--timeout needs a time above zero"
    run -2 p2ptrace doctor trace.db
    assert_contains "$output" "unexpected argument"
}
