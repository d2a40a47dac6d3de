#!/usr/bin/env bats
# Healthy jobs, killed at instants that a random kill would seldom hit.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

all_are_in_place() {
    [ "$(sql "SELECT count(*) + EXISTS (SELECT 1 FROM sample WHERE system_call = 'pause')
        FROM calls WHERE end_ns IS NULL AND args ->> 'tag' = 9")" = "$size" ]
}

# wound_back RANKS SCENARIO [SECONDS]: merged.db is the job as if killed so long after rank 0 began its last call.
wound_back() {
    take_turn "$BATS_TEST_NUMBER"
    export P2PTRACE_STALL=0.1
    start_job "$1" "$PROGRAMS/$mpi/c" "$2"
    sleep "$P2PTRACE_STALL"
    PAUSE=0.1 await_in_job all_are_in_place
    destroy_job
    p2ptrace merge -o merged.db
    sqlite3 -bail merged.db "CREATE TEMP TABLE last AS SELECT max(id) AS id, start_ns FROM calls WHERE rank = 0 AND depth = 0;
        CREATE TEMP TABLE moment AS SELECT max(start_ns) AS ns FROM call;
        DELETE FROM call WHERE parent = (SELECT id FROM last);
        UPDATE call SET superseded_ns = NULL WHERE superseded_ns >= (SELECT start_ns FROM last);
        UPDATE call SET start_ns = (SELECT ns FROM moment), end_ns = NULL WHERE id = (SELECT id FROM last);
        UPDATE process SET last_ns = (SELECT ns FROM moment) + ${3:-0} * 1000000000, heartbeat_ns = NULL;
        UPDATE watch SET stall_ns = 10000000000;
        DELETE FROM sample"
}

assert_healthy() {
    read_verdict merged.db
    assert_verdict no-hang
    assert_equal "$(group_of 0 .state)" waiting
}

@test "a wildcard receive that has been counted and has not returned" {
    wound_back 2 wildcard_returning
    sqlite3 merged.db "UPDATE payload SET details = json_remove(details, '$.matched_source', '$.matched_tag');
        UPDATE call SET sequence = NULL WHERE id = (SELECT max(id) FROM calls WHERE rank = 0)"
    assert_healthy
}

@test "MPI_Waitany with a request for MPI_PROC_NULL" {
    wound_back 2 waitany_on_no_neighbour
    assert_healthy
}

@test "a synchronous send that a wildcard has taken" {
    wound_back 3 wildcard_took_synchronous_send
    assert_healthy
}

@test "a receive behind one that was cancelled" {
    wound_back 2 cancelled_and_pending
    assert_healthy
}

@test "a receive after one that was cancelled and freed" {
    wound_back 2 cancelled_and_freed
    assert_healthy
}

@test "a slow allocation, with an NCCL operation pending" {
    wound_back 2 pinning_behind_nccl 2
    assert_healthy
}

@test "no elements of no datatype" {
    ONLY_MPI=mpich wound_back 2 nothing_of_no_type
    assert_healthy
}
