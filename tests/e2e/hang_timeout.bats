#!/usr/bin/env bats
# p2ptrace run --timeout.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

have_met() {
    [ "$(sql "SELECT count(DISTINCT rank) FROM calls WHERE name = 'MPI_Barrier' AND end_ns NOT NULL")" = "$size" ]
}

# start_with_timeout SECONDS RANKS SCENARIO: `run` is outside the launcher, where users put it. It is held while the
# job starts, which can take longer than the timeout.
start_with_timeout() {
    size=$2
    unset P2PTRACE_STALL
    export -f on_mpi
    # shellcheck disable=SC2016 # for the inner shell
    in_background p2ptrace run --timeout "$1" bash -c 'kill -STOP $PPID; on_mpi "$@"' bash "$mpi" "$2" \
        "$SOURCES/rank.sh" "$BUILD/libp2ptrace.so" "$PROGRAMS/$mpi/c" "$3"
    PAUSE=0.1 await_in_job have_met
    kill -CONT "$job"
}

@test "a hung job is ended, ranks and all, with 124 and the verdict" {
    local turn
    for turn in 0 1; do
        take_turn "$turn"
        start_with_timeout 1 3 chain_to_loop
        await are_gone "$job"
        have_started
        # shellcheck disable=SC2046 # the words are process ids
        are_gone $(rank_pids)
        await_end
        assert_equal "$job_status" 124
        assert_contains "$(<printed)" missing-rank
        assert_contains "$(<printed)" "$(marks_of chain_to_loop | sed -n 's/^2 //p')"
        read_verdict
        assert_verdict missing-rank 2
    done
}

@test "a loop of polls is no progress" {
    take_turn 1
    start_with_timeout 1 2 test_loop
    await_end
    assert_equal "$job_status" 124
    assert_contains "$(<printed)" deadlock
}

@test "what a job does once it is told to end is no part of the verdict" {
    take_turn 1
    start_with_timeout 1 2 crashes_when_terminated
    await_end
    assert_contains "$(<printed)" "deadlock: ranks 0-1"
    refute_contains "$(<printed)" died
    refute_contains "$(<printed)" "still running"
}

@test "a healthy job may run for longer than the timeout" {
    take_turn 1
    start_with_timeout 1 2 healthy
    sleep 2.5
    touch stop
    await_end
    assert_equal "$job_status" 0
    read_verdict
    assert_verdict no-hang
}

@test "a command that ends in time keeps its exit code" {
    run -7 p2ptrace run --timeout 60 sh -c 'exit 7'
}

@test "a bad timeout is refused before the command starts" {
    local value
    for value in '' 0 -1 soon 5x nan inf 1e999; do
        run -2 p2ptrace run --timeout "$value" touch started
        assert_contains "$output" --timeout
    done
    run -2 p2ptrace run --timeout
    [ ! -e started ]
}

@test "grandchildren are ended, and the reader of the report is not" {
    # shellcheck disable=SC2016 # for the inner shells
    run -124 bash -c 'exec 2> >(cat >report; touch read-out)
        exec p2ptrace run --timeout 0.5 sh -c "setsid sleep 600 & echo \$! >pids; wait"'
    await test -e read-out
    are_gone "$(rank_pids)"
    assert_contains "$(<report)" "there is no trace"
}

@test "an orphan that ends is reaped while the command runs" {
    # shellcheck disable=SC2016 # for the inner shell
    run -0 p2ptrace run --timeout 20 sh -c 'pid=$(sleep 0.1 >/dev/null & echo $!); while [ -e "/proc/$pid" ]; do sleep 0.02; done'
}

@test "time spent suspended does not count" {
    mkfifo gate
    in_background p2ptrace run --timeout 2 sh -c 'echo $$ >pids; read -r _ <gate'
    await test -s pids
    kill -STOP "$job"
    await are_stopped "$job"
    sleep 2.1
    kill -CONT "$job"
    sleep 0.3
    echo 1<>gate
    await_end
    assert_equal "$job_status" 0
}
