#!/usr/bin/env bats
# Verdicts from traces that are partial, wrapped, merged, skewed or large.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

# untraced RANK RANKS SCENARIO VERDICT [CULPRIT]...
untraced() {
    hurry_launcher
    UNTRACED=$1 start_job "$2" "$PROGRAMS/$mpi/c" "$3"
    await_stall $(($2 - 1))
    judge_job - "${@:4}"
}

@test "a rank with no trace is unknown, and not missing" {
    in_turn untraced 1 3 late_for_collective unknown
    assert_contains "$(told .summary)" "rank 1"
    assert_equal "$(alarms)" ""
    assert_contains "$(p2ptrace check --json | jq -c .not_checked)" hang
}

@test "a rank with no trace does not hide a cycle among the others" {
    in_turn untraced 2 3 test_loop deadlock 0 1
}

@test "a rank with no trace might end a wildcard receive" {
    in_turn untraced 2 3 wildcard_with_a_way_out unknown
}

@test "a hang after the journal has wrapped" {
    P2PTRACE_MAX_SIZE=1M hangs 3 after_long_run deadlock 0 1
    assert_equal "$(sql "SELECT count(*) FROM process WHERE dropped_calls > 0")" 3
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Send'")" 0
}

@test "a rank killed inside its first poll closes no cycle" {
    hangs 3 test_loop deadlock 0 1
    p2ptrace merge -o merged.db
    sqlite3 merged.db "CREATE TEMP TABLE polls AS SELECT id, rank FROM calls WHERE name = 'MPI_Test';
        DELETE FROM call WHERE id IN (SELECT id FROM polls) AND id NOT IN (SELECT min(id) FROM polls GROUP BY rank);
        UPDATE call SET repeats = 1, end_ns = NULL WHERE id IN (SELECT id FROM polls);
        UPDATE process SET last_ns = (SELECT max(start_ns) FROM call), heartbeat_ns = NULL;
        UPDATE call SET start_ns = (SELECT max(last_ns) FROM process) WHERE end_ns IS NULL;
        DELETE FROM sample"
    read_verdict merged.db
    assert_verdict no-hang
    assert_equal "$(told '[.groups[] | select(.state == "polling") | .ranks[]] | tostring')" "[0]"
}

# skew RANK SECONDS: skewed.db is merged.db with that rank on another node, whose clock is so far ahead.
skew() {
    cp merged.db skewed.db
    local id="(SELECT id FROM process WHERE rank = $1)"
    sqlite3 merged.db "SELECT printf('UPDATE %s SET %s = %s + $2 * 1000000000 WHERE %s = $id;',
            t.name, c.name, c.name, iif(t.name = 'process', 'id', 'process'))
        FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name GLOB '*_ns' AND c.name NOT IN ('total_ns', 'stall_ns', 'longest_beat_ns')" |
        sqlite3 -bail skewed.db
    sqlite3 skewed.db "UPDATE process SET host = 'other', boot_id = 'other' WHERE rank = $1"
}

# assert_kept VERDICT [CULPRIT]...: by merging, by recovering, and whichever clock is wrong.
assert_kept() {
    local rank seconds essence='[.verdict, .summary, (.groups[] | .ranks, .state, .call, .line, .sample.system_call)]'
    read_verdict
    assert_verdict "$@"
    local expected
    expected=$(told "$essence")
    p2ptrace merge -o merged.db
    read_verdict merged.db
    assert_equal "$(told "$essence")" "$expected"
    p2ptrace recover
    read_verdict
    assert_equal "$(told "$essence")" "$expected"
    for rank in 0 1; do
        for seconds in -3600 -2 2 3600; do
            echo "rank $rank is $seconds s ahead"
            skew "$rank" "$seconds"
            read_verdict skewed.db
            assert_verdict "$@"
        done
    done
}

@test "merging, recovering, skewed clocks and spools keep a missing rank" {
    hangs 3 chain_to_read missing-rank 0
    assert_kept missing-rank 0

    # A heartbeat that stops early is a death, unless it is in a spool's copy.
    sqlite3 merged.db "UPDATE process SET last_ns = last_ns + 7000000000 WHERE rank > 0"
    read_verdict merged.db
    assert_verdict rank-died 0
    sqlite3 merged.db "INSERT INTO environment SELECT id, 'P2PTRACE_SPOOL', '/spool' FROM process"
    read_verdict merged.db
    assert_verdict missing-rank 0
}

@test "a script's step that is killed did not go before the next one's ranks" {
    # shellcheck disable=SC2016 # for the inner shell
    run -137 p2ptrace run sh -c '"$0" use_nccl_until_killed; sleep 0.5; "$0" use_nccl_until_killed' "$PROGRAMS/mpich/c"
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'ncclCommInitAll'")" 2
    read_verdict
    assert_verdict no-hang
}

@test "a script's step that exits with 1 is not why a later one was killed" {
    # shellcheck disable=SC2016 # for the inner shell
    run -137 p2ptrace run sh -c '"$0" probe_gpu_and_decline || "$0" use_gpu_until_killed' "$PROGRAMS/mpich/c"
    assert_equal "$(sql "SELECT group_concat(exit_code), count(*) FROM process")" "1|2"
    read_verdict
    assert_verdict no-hang
}

@test "merging, recovering and skewed clocks keep the first rank to go" {
    mpi=mpich
    start_job 3 "$PROGRAMS/$mpi/c" fault_in_own_code
    await_end
    assert_kept rank-died 1
}

@test "merging, recovering and skewed clocks keep a healthy job healthy" {
    mpi=mpich ending=kill-ranks
    P2PTRACE_STALL=1 start_job 3 "$PROGRAMS/$mpi/c" healthy
    await_in_job test -e under-way
    end_job
    assert_kept no-hang
}

@test "the report on 1,024 ranks fits one screen, with the odd rank first" {
    hangs 3 late_for_collective missing-rank 1
    p2ptrace merge -o large.db
    python3 -B "$SOURCES/replicate.py" large.db
    read_verdict large.db
    assert_verdict missing-rank 511
    assert_equal "$(told '[.groups[].ranks | length] | tojson')" "[1,1023]"
    run -1 p2ptrace hang large.db
    assert_contains "$output" "0-510,512-1023"
    assert_contains "${output%%0-510,512-1023*}" 511
    [ "$(fold -w 120 <<<"$output" | wc -l)" -le 30 ]
}

# recording NAME VERDICT [CULPRIT]...: as it was written, and merged.
recording() {
    local trace
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/$1.tar.gz"
    for trace in raw merged.db; do
        read_verdict "$trace"
        assert_verdict "${@:2}"
    done
}

@test "real NCCL blocks on the host in a first all-reduce that one rank skips" {
    recording hang-nccl-first missing-rank 1
    assert_equal "$(told '.groups[] | "\(.state) \(.name) \(.line)"' | xargs)" \
        "outside ncclCommInitRank 75 waiting ncclAllReduce 90"
}

@test "a huge NCCL communicator leaves a verdict" {
    recording hang-nccl-first missing-rank 1
    chmod u+w merged.db
    sqlite3 merged.db "UPDATE payload SET details = json_replace(details, '$.comm_size', 2147483647)"
    read_verdict merged.db
    assert_verdict missing-rank 1
}

@test "a real cudaFree waits for an all-reduce" {
    recording hang-free-behind-nccl deadlock 0 1
    assert_equal "$(told '.groups[] | "\(.name) \(.line)"' | xargs)" "cudaFree 113 MPI_Barrier 114"
}
