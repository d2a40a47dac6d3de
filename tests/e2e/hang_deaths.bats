#!/usr/bin/env bats
# One rank goes, and the launcher ends the others.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

# With no stall, since a rank that a slow launcher keeps in MPI_Abort for one would count as having given up.
crash() {
    P2PTRACE_STALL=60 start_job 3 "$PROGRAMS/$mpi/c" "$1"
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

@test "Open MPI's ranks, which exit by themselves once their launcher is killed, did not die first" {
    mpi=openmpi ending=kill-launcher
    hang_of 3 chain_to_loop missing-rank 2
    [ "$(sql "SELECT count(*) FROM sample WHERE reason = 'exit'")" -gt 0 ]
}

one_is_stopped() {
    have_started && ps -o state= -p "$(rank_pids)" | grep -q T
}

stopped_rank() {
    hurry_launcher
    start_job 3 "$PROGRAMS/$mpi/c" stopped_alone
    await_in_job one_is_stopped
    await_stall 2
    judge_running - missing-rank 1
    report_has "stopped by a signal"
    # shellcheck disable=SC2046 # the words are process ids
    kill -STOP $(rank_pids)
    await are_stopped "$(rank_pids)"
    read_verdict
    assert_verdict no-hang
    destroy_job
}

@test "a stopped rank is missing, unless the whole job is suspended" {
    in_turn stopped_rank
}

@test "a fault whose handler exits" {
    take_turn 1
    crash fault_into_handler_that_exits
    assert_verdict rank-died 1
    report_has SIGSEGV "$(marks_of fault_into_handler_that_exits | cut -d' ' -f2)"
}

@test "MPI_Abort from a handler of SIGTERM is no death" {
    local turn
    for turn in 2 3; do
        take_turn "$turn"
        hang_of 3 aborts_when_terminated missing-rank 1
    done
}
