#!/usr/bin/env bats
# A healthy job is never called hung. HANG_SEED chooses other moments to kill it at.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

KILLS=50

start_healthy_job() {
    SEED=$1 P2PTRACE_STALL=0.5 start_job 3 "$PROGRAMS/$mpi/c" healthy
    await_in_job test -e under-way
}

assert_not_hung() {
    read_verdict
    assert_verdict no-hang
    assert_equal "$(alarms | grep -wE 'hang|died-inside-call')" ""
}

# kill_at_random FIRST: every other turn, which is to say on one MPI.
kill_at_random() {
    local turn moment
    for ((turn = $1; turn < KILLS; turn += 2)); do
        RANDOM=$((${HANG_SEED:-1} * KILLS + turn))
        moment=$((RANDOM % 700))
        take_turn "$turn"
        # Each way of ending once with the launcher's own delays.
        ((turn < 8)) || hurry_launcher
        echo "turn $turn, after $moment ms"
        start_healthy_job "$RANDOM"
        sleep "${moment}e-3"
        end_job
        assert_not_hung
    done
}

@test "killed at a random moment 25 times on Open MPI" {
    kill_at_random 0
}

@test "killed at a random moment 25 times on MPICH" {
    kill_at_random 1
}

@test "read again and again while it runs, and once it has finished" {
    local turn
    for turn in 0 1; do
        take_turn "$turn"
        # However long the reading takes, the journal then stays quick to read.
        P2PTRACE_MAX_SIZE=1M start_healthy_job "$turn"
        for _ in {1..15}; do
            read_verdict
            assert_verdict no-hang
            assert_equal "$(told .running)" true
        done
        assert_not_hung
        touch stop
        await_end
        assert_equal "$job_status" 0
        assert_not_hung
    done
}
