#!/usr/bin/env bats
# The journal: kills, the size bound, polls, threads and the spool.

load helpers

setup() {
    common_setup
    export P2PTRACE_QUIET=1
    PROGRAM=$BUILD/tests/recorder-shared
    JOB=
}

teardown() {
    [ -z "$JOB" ] || kill_job
}

start_job() {
    LD_PRELOAD=$BUILD/libp2ptrace.so "$@" 3>&- &
    JOB=$!
}

kill_job() {
    kill -9 "$JOB"
    wait "$JOB" 2>/dev/null || true
    JOB=
}

# Returns once the program is inside the driver's cuMemAlloc. Closing descriptor 7 lets it go on.
start_blocked() {
    mkfifo gate
    P2PSIM_BLOCK=cuMemAlloc:gate start_job "$1" blocked
    exec 7>gate
}

open_calls() {
    sql "SELECT name, depth FROM calls WHERE end_ns IS NULL" | xargs
}

@test "exit leaves a database in place of the journal, and plain sqlite3 has the views" {
    traced "$PROGRAM" basic
    local files=(p2ptrace-out/*/*) view
    assert_equal "${#files[@]} ${files[0]##*.}" "1 db"
    for view in calls buffers frames; do
        sqlite3 "${files[0]}" "SELECT group_concat(name, ' ') FROM pragma_table_info('$view'); SELECT count(*) > 0 FROM $view"
    done >views
    assert_equal "$(cat views)" "\
id parent depth host pid rank thread api name language args result result_name device gpu repeats start_ns end_ns module file line
1
call role address bytes kind device gpu
1
call level module offset function file line
1"
    assert_equal "$(sqlite3 "${files[0]}" "PRAGMA user_version; PRAGMA integrity_check" | xargs)" "2 ok"
}

@test "times are Unix times" {
    local before after
    before=$(date +%s%N)
    traced "$PROGRAM" many 200000
    after=$(date +%s%N)
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE $before < start_ns AND start_ns <= end_ns AND end_ns < $after")" 200000
}

@test "kill -9 inside a call leaves that call on record as unfinished" {
    local runtime
    for runtime in shared static; do
        rm -rf p2ptrace-out gate
        start_blocked "$BUILD/tests/recorder-$runtime"
        kill_job
        exec 7>&-
        assert_equal "$(open_calls)" "cudaMalloc|0 cuMemAlloc|1"
        assert_equal "$(sql "SELECT args, result IS NULL, device, line FROM calls WHERE name = 'cudaMalloc'")" \
            "{\"devPtr\":null,\"size\":4096}|1|1|$(line_of "$BATS_TEST_DIRNAME/../programs/recorder/journal.c" BLOCKED_CALL)"
        assert_equal "$(sql "SELECT exit_ns IS NULL, dropped_calls, damaged_records FROM process")" "1|0|0"
    done
}

@test "a running process can be read, and goes on" {
    start_blocked "$PROGRAM"
    assert_equal "$(open_calls)" "cudaMalloc|0 cuMemAlloc|1"
    exec 7>&-
    wait "$JOB"
    JOB=
    assert_equal "$(open_calls)" ""
}

@test "after kills at any point of a wrapping journal, every call that returned is there or counted" {
    local round returned
    RANDOM=2
    for round in $(seq 12); do
        rm -rf p2ptrace-out
        head -c 8 /dev/zero >returned
        P2PTRACE_MAX_SIZE=1M start_job "$PROGRAM" endless returned
        local goal=$((1 + RANDOM * round))
        until [ "$(od -An -tu8 returned)" -ge "$goal" ]; do :; done
        kill_job
        returned=$(od -An -tu8 returned)
        # Each of the two threads may have begun one more.
        assert_equal "$(sql "SELECT (SELECT count(*) FROM call) + dropped_calls - $returned BETWEEN 0 AND 2, damaged_records,
            (SELECT count(*) FROM call WHERE end_ns IS NULL) <= 2 FROM process")" "1|0|1"
    done
}

@test "a full journal keeps the start, the end, live state, first failures and exact totals" {
    P2PTRACE_MAX_SIZE=1M traced "$PROGRAM" overflow
    # 100 began the run, 200 is live, 400 was freed at the end, and 300 was made and freed in the gap.
    assert_equal "$(sql "SELECT json_extract(args, '$.size'), superseded_ns IS NULL FROM calls JOIN call USING (id)
        WHERE name = 'cudaMalloc'" | xargs)" "100|0 200|1 400|0"
    assert_equal "$(sql "SELECT name, args FROM calls, process WHERE api = 'cuda'
        AND name <> 'cudaMalloc' AND calls.start_ns BETWEEN gap_start_ns AND gap_end_ns")" \
        'cudaDeviceCanAccessPeer|{"canAccessPeer":1,"device":1,"peerDevice":0}
cudaSetDevice|{"device":1}
cudaDeviceEnablePeerAccess|{"peerDevice":0,"flags":0}
cudaSetDevice|{"device":7}'
    assert_equal "$(sql "SELECT name FROM calls WHERE depth = 0 ORDER BY id DESC LIMIT 1")" cudaFree
    assert_equal "$(sql "SELECT name, sum(calls), sum(failures) FROM site WHERE name IN ('cuDriverGetVersion',
        'cudaSetDevice') GROUP BY name" | xargs)" "cuDriverGetVersion|120001|0 cudaSetDevice|5|3"
    assert_equal "$(sql "SELECT dropped_calls > 100000, dropped_calls + (SELECT count(*) FROM call) =
        (SELECT sum(calls) FROM site), lost_facts FROM process")" "1|1|0"
}

@test "the journal never exceeds its size" {
    head -c 8 /dev/zero >returned
    P2PTRACE_MAX_SIZE=1.5M start_job "$PROGRAM" endless returned
    until [ "$(od -An -tu8 returned)" -ge 500000 ]; do :; done
    kill_job
    assert_equal "$(stat -c %s p2ptrace-out/*/*.journal)" 1572864
}

@test "more live state than fits is counted as lost, and the latest calls still come" {
    P2PTRACE_MAX_SIZE=1M traced "$PROGRAM" hoard 20000
    assert_equal "$(sql "SELECT lost_facts > 0, damaged_records FROM process")" "1|0"
    assert_equal "$(sql "SELECT name FROM calls WHERE depth = 0 ORDER BY id DESC LIMIT 1")" cudaDeviceSynchronize
}

@test "a first failure is not crowded out by live state" {
    P2PTRACE_MAX_SIZE=1M traced "$PROGRAM" failure_among_hoard 20000
    assert_equal "$(sql "SELECT name FROM calls WHERE result <> 0")" cudaSetDevice
}

@test "idle threads do not use up the blocks" {
    P2PTRACE_MAX_SIZE=1M traced "$PROGRAM" idle_threads 100
    assert_equal "$(sql "SELECT count(DISTINCT thread), sum(result <> 0), dropped_calls FROM calls, process")" "101|1|0"
}

@test "threads share their totals when there is no room for one each" {
    P2PTRACE_MAX_SIZE=1M traced "$PROGRAM" many_sites 200
    assert_equal "$(sql "SELECT sum(calls), sum(failures) FROM site WHERE name IN ('cuDriverGetVersion', 'cudaSetDevice')")" "20202|1"
    assert_equal "$(sql "SELECT name FROM calls WHERE result <> 0")" cudaSetDevice
}

@test "a passing lack of descriptors does not shrink the journal for good" {
    run -0 traced "$PROGRAM" out_of_descriptors
    assert_equal "${#lines[@]}" 1
    assert_equal "$(sql "SELECT count(*) > 100000, count(*) + dropped_calls FROM call, process")" "1|110001"
}

@test "a journal that was cut at a block's end, or has a blank block, is known to be damaged" {
    traced "$PROGRAM" execs nothing || true
    local journal=(p2ptrace-out/*/*.journal) blocks
    cp "${journal[0]}" whole
    for blocks in 3 4; do
        head -c $((3 * 32768)) whole >"${journal[0]}"
        truncate -s $((blocks * 32768)) "${journal[0]}"
        assert_equal "$(sql "SELECT damaged_records > 0 FROM process")" 1
    done
    cp whole "${journal[0]}"
    assert_equal "$(sql "SELECT damaged_records FROM process")" 0
}

@test "questions between polls fold with them" {
    P2PSIM_PENDING=5000 traced "$PROGRAM" polls_and_asks
    assert_equal "$(sql "SELECT name, sum(repeats), count(*) < 4 FROM calls WHERE depth = 0 AND name IN
        ('cudaStreamQuery', 'cudaGetLastError', 'cudaGetDevice') GROUP BY name" | xargs)" \
        "cudaGetDevice|5000|1 cudaGetLastError|5000|1 cudaStreamQuery|5001|1"
}

@test "an open call outlasts another thread's overflow" {
    mkfifo gate
    P2PTRACE_MAX_SIZE=1M P2PSIM_BLOCK=cuMemAlloc:gate traced "$PROGRAM" outlasted gate
    assert_equal "$(open_calls)" "cudaMalloc|0 cuMemAlloc|1"
    assert_equal "$(sql "SELECT dropped_calls > 0 FROM process")" 1
}

@test "unlimited drops nothing" {
    P2PTRACE_MAX_SIZE=unlimited traced "$PROGRAM" many 1500000
    assert_equal "$(sqlite3 p2ptrace-out/*/*.db "SELECT count(*), dropped_calls FROM call, process")" "1500000|0"
}

@test "polls that take turns fold into a row each, children too" {
    local runtime
    for runtime in shared static; do
        rm -rf p2ptrace-out
        P2PSIM_PENDING=5000 traced "$BUILD/tests/recorder-$runtime" polls
        assert_equal "$(sql "SELECT c.name, c.result, c.repeats, p.repeats FROM calls c LEFT JOIN calls p ON p.id = c.parent
            WHERE c.name LIKE 'cu%StreamQuery'")" "\
cudaStreamQuery|600|5000|
cuStreamQuery|600|5000|5000
cudaStreamQuery|600|5000|
cuStreamQuery|600|5000|5000
cudaStreamQuery|0|1|
cuStreamQuery|0|1|1"
        assert_equal "$(sql "SELECT sum(calls), sum(failures) FROM site WHERE name = 'cudaStreamQuery'")" "10001|0"
    done
}

@test "a kill inside a folded poll leaves that poll unfinished" {
    mkfifo gate
    P2PSIM_PENDING=1000000 P2PSIM_BLOCK=cuStreamQuery:gate start_job "$PROGRAM" poll_forever
    # The simulator reads until the writer closes; holding it open as well keeps the last poll inside.
    until [ "$(sql "SELECT max(repeats) FROM calls")" -ge 3 ] 2>/dev/null; do : >gate; done
    exec 7>gate
    until [ "$(open_calls)" = "cudaStreamQuery|0 cuStreamQuery|1" ]; do :; done
    kill_job
    assert_equal "$(sql "SELECT repeats > 1, end_ns IS NULL FROM calls WHERE name = 'cudaStreamQuery'" | xargs)" "1|0 0|1"
    assert_equal "$(sql "SELECT parent = id - 1 FROM calls WHERE name = 'cuStreamQuery' AND end_ns IS NULL")" 1
}

@test "calls have one order across threads, and children stay with their own thread" {
    traced "$PROGRAM" threads 1 4 2000
    assert_equal "$(sql "SELECT count(*), count(DISTINCT thread), sum(size <> turn) FROM (SELECT thread,
        json_extract(args, '$.size') AS size, row_number() OVER (ORDER BY id) AS turn FROM calls WHERE name = 'cudaMalloc')")" "8000|4|0"
    assert_equal "$(sql "SELECT count(*) FROM calls c JOIN calls p ON p.id = c.parent WHERE c.name = 'cuMemAlloc'
        AND c.thread = p.thread AND json_extract(c.args, '$.bytesize') = json_extract(p.args, '$.size')")" 8000
    assert_equal "$(sql "SELECT count(*) FROM call a JOIN call b ON b.id = a.id + 1 WHERE b.start_ns < a.start_ns")" 0
}

@test "short-lived threads share blocks" {
    P2PTRACE_MAX_SIZE=8M traced "$PROGRAM" threads 1000 2 1
    assert_equal "$(sql "SELECT count(*), dropped_calls FROM calls, process WHERE name = 'cudaMalloc'")" "2000|0"
}

@test "a spooled journal stays on the node, where a reader finds it" {
    P2PTRACE_SPOOL=$PWD/node start_blocked "$PROGRAM"
    kill_job
    assert_equal "$(find node p2ptrace-out -name '*.journal' -printf '%H %y\n' | xargs)" "node f p2ptrace-out l"
    assert_equal "$(open_calls)" "cudaMalloc|0 cuMemAlloc|1"
}

@test "at exit a spooled trace moves to the launch folder" {
    P2PTRACE_SPOOL=node traced "$PROGRAM" many 3
    assert_equal "$(find node -mindepth 1)$(find p2ptrace-out -mindepth 2 ! -name '*.db')" ""
    assert_equal "$(sql "SELECT count(*) FROM calls")" 3
}

@test "without SQLite the journal is kept, and brought in from the spool" {
    mkdir broken
    echo 'not a library' >broken/libsqlite3.so.0
    P2PTRACE_SPOOL=node LD_LIBRARY_PATH=broken:$LD_LIBRARY_PATH run -0 traced "$PROGRAM" many 3
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "no database written"
    assert_equal "$(find node p2ptrace-out -name '*.journal' -printf '%H %y\n')" "p2ptrace-out f"
    assert_equal "$(sql "SELECT count(*), exit_code FROM calls, process")" "3|0"
}

@test "a journal that cannot grow says so, and keeps the latest calls" {
    run -0 bash -c "ulimit -f 1024; LD_PRELOAD=$BUILD/libp2ptrace.so exec $PROGRAM overflow"
    assert_contains "${lines[0]}" "cannot grow (File too large)"
    assert_equal "$(sql "SELECT name FROM calls WHERE depth = 0 ORDER BY id DESC LIMIT 1")" cudaFree
    assert_equal "$(sql "SELECT sum(calls) FROM site WHERE name = 'cuDriverGetVersion'")" 120001
}
