#!/usr/bin/env bats
# One rank goes, and the launcher ends the others.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

crash() {
    start_job 3 "$PROGRAMS/$mpi/c" "$1"
    await have_started
    await_ranks_gone
    read_verdict
}

# death_of SCENARIO RULE: the one finding is that rule's.
death_of() {
    hurry_launcher
    crash "$1"
    assert_verdict rank-died 1
    assert_places "$1"
    assert_equal "$(alarms | cut -d' ' -f2-)" "$2 1"
}

# The launchers differ most in what they do now, so every test takes both.
dies() {
    local turn
    for turn in 0 1; do
        take_turn "$turn"
        death_of "$@"
    done
}

findings_have() {
    assert_contains "$(p2ptrace check || true)" "$1"
}

@test "a fault in the rank's own code" {
    dies fault_in_own_code hang
    report_has SIGSEGV
}

@test "a fault inside a call" {
    dies fault_inside_call died-inside-call
    findings_have MPI_Send
    findings_have SIGSEGV
}

@test "abort" {
    dies aborted hang
    report_has SIGABRT
}

@test "exit without MPI_Finalize" {
    dies exit_without_finalize hang
    assert_equal "$(group_of 1 .state)" exited
}

@test "MPI_Abort" {
    dies mpi_abort failed-call
    report_has MPI_Abort
}

@test "a fatal error from an invalid argument" {
    dies invalid_argument died-inside-call
    findings_have "dest=99"
    findings_have "ranks 0 to 2"
}

@test "kill -9 of one rank, where the launcher lets the others live on for a second" {
    mpi=openmpi
    crash killed_alone
    assert_verdict rank-died 1
    assert_equal "$(alarms | cut -d' ' -f2-)" "hang 1"
}

@test "kill -9 of one rank, where the launcher kills the others at once, blames none of those" {
    mpi=mpich
    crash killed_alone
    assert_equal "$(told '.culprits - [1] | tojson')" "[]"
    refute_contains "$(alarms)" died-inside-call
}
