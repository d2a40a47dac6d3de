#!/usr/bin/env bats
# p2ptrace diff on single changes that are easy to miss, and on runs that end badly.

load helpers
load ../programs/diff/helpers

setup() {
    common_setup
    ulimit -c 0
}

@test "two swapped calls are shown as such, and a missing call has a side of nulls" {
    assert_equal "$(played '.first_divergence | [.a.line, .b.line, .message]' "cuda fill:0 sync:0 job:1" \
        "cuda sync:0 fill:0 job:1")" "[$(player_line FILL),$(player_line SYNC),\"A calls cudaMemsetAsync where B \
calls cudaStreamSynchronize; the same calls come in another order\"]"
    assert_equal "$(played .first_divergence.b "cuda fill:0 sync:0" "cuda fill:0")" \
        '{"name":null,"file":null,"line":null}'
}

@test "another graph, and another stream in a launch's configuration" {
    local start="cuda capture:0 capture:1" filter='[.differences, .first_divergence.fields[0].name]'
    assert_equal "$(played "$filter" "$start graph:0" "$start graph:1")" '[1,"graphExec"]'
    assert_equal "$(played "$filter" "cuda launch:0" "cuda launch:1")" '[1,"stream"]'
}

@test "NCCL's ids compare equal, and the communicators that one call made are told apart" {
    assert_played_same "cuda nccl share:0" "cuda nccl share:0"
    assert_equal "$(played '.first_divergence.fields[] | [.name, .a, .b]' "cuda nccl share:0" "cuda nccl share:1")" \
        '["comm","<as rank 0>","<as rank 1>"]'
}

@test "a further kernel from the same library counts, and the place of its set-up does not" {
    assert_equal "$(played '[.differences, .first_divergence.b.library]' "cuda multiply" "cuda multiply multiply")" \
        '[1,"libcublas"]'
    local start="mpi cuda post:0 post:1" zero="deliver:0 any multiply" one="deliver:1 any job:1 job:2 job:3"
    assert_equal "$(played '[.same, .added]' "$start $zero $one end" "$start $one $zero end")" '[true,[]]'
}

@test "a library that a killed run loaded late is in the set-up" {
    assert_equal "$(played '[.setup[] | select(.kind == "library") | .name, .a]' "mpi post:0 send:1 signal:9" \
        "mpi post:0 deliver:0 send:1 signal:9")" '["libcourier",null]'
}

@test "a crash is a difference wherever it comes, and is named with its line" {
    local filter='.first_divergence | [.kind, .message]' crash
    crash="B crashed with SIGABRT at player.c:$(player_line SIGNAL)"
    assert_equal "$(played "$filter" "cuda job:1" "cuda job:1 signal:6")" "[\"ended\",\"$crash, after cudaMemset\"]"
    assert_equal "$(played "$filter" "cuda job:1 sync:0 signal:9" "cuda job:1 signal:6")" \
        "[\"ended\",\"$crash, after cudaMemset, and A goes on to cudaStreamSynchronize\"]"
    assert_played_same "cuda job:1 signal:6" "cuda job:1 signal:6"
}

@test "a run that gives up is compared as far as it got" {
    assert_equal "$(played '[.differences, .first_divergence.message]' "cuda job:1 sync:0 job:1 job:2" "cuda job:1 exit:4")" \
        '[1,"B exited with code 4, after cudaMemset, and A goes on to cudaStreamSynchronize"]'
    assert_played_same "cuda job:1" "cuda job:1 exit:4"
    # MPI's error handler ends the process inside the second send, which is not A's last one gone wrong.
    assert_equal "$(played '.first_divergence | [.a.name, .b.name]' "mpi send:1 $(printf 'barrier %.0s' {1..9}) send:2 end" \
        "mpi send:1 send:-9")" '["MPI_Barrier","MPI_Send"]'
}

@test "the rank that crashed leads, not those that were then killed" {
    record_mpi good mpich 3 "$PROGRAMS/player" mpi barrier send:1 barrier end
    record_mpi bad mpich 3 "$PROGRAMS/player" mpi barrier send:1 rank:2 signal:6 rank barrier end || true
    assert_equal "$(compared '.first_divergence | [.ranks, .b.line]' good bad)" "[[2],$(player_line SEND)]"
}

@test "an open call is no hang if both runs were killed and it had only just begun" {
    play a "mpi post:0 deliver:0 wait:0 send:1 signal:9"
    play b "mpi post:0 alarm:100 wait:0"
    p2ptrace merge b -o b.db
    local wait="(SELECT start_ns FROM call WHERE end_ns IS NULL)"
    sqlite3 b.db "UPDATE process SET last_ns = $wait + 1e7"
    assert_same a b.db
    sqlite3 b.db "UPDATE process SET last_ns = $wait + 1e12"
    assert_equal "$(compared .first_divergence.kind a b.db)" '"never-returned"'
}

@test "among and after dropped calls, a hang, a failure and a call that one side never makes" {
    export P2PTRACE_MAX_SIZE=1M
    local many=many:8000
    assert_equal "$(played '[.b.not_compared > 1000, (.first_divergence | .kind, .b.line)]' \
        "mpi cuda $many $many post:0 deliver:0 wait:0 end" "mpi cuda $many $many post:0 alarm:200 wait:0")" \
        "[true,\"never-returned\",$(player_line WAIT)]"
    assert_equal "$(played '.first_divergence | [.kind, .b.line]' "cuda $many $many" "cuda $many sync:0 $many")" \
        "[\"total\",$(player_line SYNC)]"
    P2PSIM_FAIL=cuStreamSynchronize:1 play failing "cuda $many sync:0 $many"
    assert_equal "$(compared '.first_divergence.b | [.line, .failed]' b failing)" "[$(player_line SYNC),true]"
    P2PSIM_FAIL=cuStreamSynchronize:1 play again "cuda $many sync:0 $many"
    assert_same failing again
}
