#!/usr/bin/env bats
# The rules about enabling peer access, with case A.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks

setup() {
    common_setup
}

assert_case_a_flagged() {
    local source=$BATS_TEST_DIRNAME/../cases/peer_enable.c
    P2PSIM_REFUSE_PEER=1-0 run traced "$BUILD/tests/peer-enable-$1"
    assert_contains "$output" "enable 1 -> 0: cudaErrorPeerAccessUnsupported"
    assert_findings error peer-enable-contradiction
    assert_contains "$output" "from device 1 to device 0"
    assert_contains "$output" "peer_enable.c:$(line_of "$source" QUERY)"
    assert_contains "$output" "peer_enable.c:$(line_of "$source" ENABLE)"
    assert_equal "$(report '.findings[0] | "\(.ranks) \(.line)"')" "[0] $(line_of "$source" ENABLE)"
    [ "${#lines[@]}" -le 24 ]
}

@test "case A is flagged with both lines: shared runtime" {
    assert_case_a_flagged shared
    assert_equal "$(report '.not_checked | length')" 0
}

@test "case A is flagged with both lines: static runtime" {
    assert_case_a_flagged static
    assert_contains "$output" "cudaDeviceEnablePeerAccess("
}

@test "case A is flagged from driver calls alone, and the report says what was not seen" {
    export P2PTRACE_CUPTI=off
    assert_case_a_flagged static
    assert_contains "$(report '.not_checked[] | select(.rule == "failed-call") | .reason')" "cuda-runtime"
}

@test "case A's healthy twin gives no finding" {
    for runtime in shared static; do
        traced "$BUILD/tests/peer-enable-$runtime"
        assert_findings
        assert_contains "$output" "No findings"
    done
}

@test "contradiction: through the driver API" {
    P2PSIM_REFUSE_PEER=1-0 scenario enable_through_driver
    assert_findings error peer-enable-contradiction
    assert_contains "$output" "$(place_of peers.c DRIVER_ASK)"
    assert_contains "$output" "$(place_of peers.c DRIVER_ENABLE)"
}

@test "contradiction: names the peer limit, once for all pairs" {
    P2PSIM_DEVICES=4 P2PSIM_PEER_LIMIT=2 scenario enable_all_pairs
    assert_findings error peer-enable-contradiction
    assert_contains "$(report '.findings[0].evidence[].text')" "the peer limit is reached"
    assert_contains "$(report '.findings[0].evidence[].text')" "enabled 2 peers"
    assert_equal "$(report '.findings[0] | "\(.count) \(.likewise | length)"')" "4 3"
}

@test "contradiction: names flags other than 0" {
    scenario enable_with_flags
    assert_findings error peer-enable-contradiction
    assert_contains "$output" "pass 0 as the flags"
}

@test "peer rules: quiet for an enable that is repeated" {
    scenario enable_twice
    assert_quiet_about 704
}

@test "wrong device: a device enabled to itself, on every route" {
    for route in shared:auto static:auto static:off; do
        P2PTRACE_CUPTI=${route#*:} scenario enable_itself "${route%:*}"
        assert_findings error peer-enable-wrong-device
        assert_contains "$output" "the current device is the peer itself"
        assert_contains "$output" "$(place_of peers.c ENABLE)"
    done
}

@test "wrong device: a hidden switch of context takes precedence over the contradiction" {
    P2PSIM_SWITCH_CONTEXT=1 scenario enable_after_asking
    assert_findings error peer-enable-wrong-device
    assert_contains "$output" "the program had selected device 0"
    assert_contains "$output" "device 0 to device 1 said yes"
    assert_contains "$output" "cuCtxSetCurrent("
}

@test "wrong device: not the one that was asked about" {
    P2PSIM_DEVICES=3 P2PSIM_NO_PEER=2-0 scenario enable_from_other_device
    assert_findings error peer-enable-wrong-device
    assert_contains "$output" "had asked about device 1"
}

@test "wrong device: a new thread does not inherit the selection" {
    scenario enable_on_new_thread
    assert_findings error peer-enable-wrong-device
    assert_contains "$output" "device 1 to device 0 said yes"
}

@test "refused: after the query said no" {
    P2PSIM_NO_PEER=0-1 scenario enable_after_asking
    assert_findings error peer-enable-refused
    assert_contains "$output" "the query had said no"
    assert_contains "$output" "$(place_of peers.c ASK)"
}

@test "refused: with no query" {
    P2PSIM_NO_PEER=0-1 scenario enable_unasked
    assert_findings error peer-enable-refused
    assert_contains "$output" "had not asked"
}

@test "refused: says what else the program had asked" {
    export P2PSIM_REFUSE_PEER=0-1
    scenario enable_other_direction
    assert_findings error peer-enable-refused
    assert_contains "$output" "had asked only about the other direction"
    scenario enable_after_attribute
    assert_findings error peer-enable-refused
    assert_contains "$output" "cudaDeviceGetP2PAttribute("
    refute_contains "$output" "had not asked"
}

@test "peer rules: an enable with no GPU is left to failed-call" {
    P2PSIM_DEVICES=0 scenario enable_unasked
    assert_findings error failed-call
}

@test "refused: a note when the program clears the error and goes on, but not when it quits" {
    export P2PSIM_NO_PEER=0-1
    scenario enable_and_cope
    assert_findings note peer-enable-refused
    scenario enable_clear_and_quit
    assert_findings error peer-enable-refused
}

@test "refused: a reaction that was dropped is not taken as absent" {
    P2PSIM_NO_PEER=0-1 P2PTRACE_MAX_SIZE=1M scenario cope_within_gap
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cudaMemset'")" 0
    assert_findings note peer-enable-refused
    assert_contains "$(report '.not_checked[0].reason')" "calls were dropped"
}

@test "refused: a note when a library tried" {
    P2PSIM_NO_PEER=0-1 scenario enable_in_library
    assert_findings note peer-enable-refused
}
