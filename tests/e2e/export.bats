#!/usr/bin/env bats
# p2ptrace export. Every timeline is loaded by Perfetto's rules, which import.py holds.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load ../programs/rules/checks

SOURCES=$(cd "$BATS_TEST_DIRNAME/../programs/export" && pwd -P)

setup() {
    common_setup
    export P2PTRACE_QUIET=1 TMPDIR=$BATS_TEST_TMPDIR
}

# launch MPI RANKS SCENARIO
launch() {
    rm -rf p2ptrace-out
    traced on_mpi "$1" "$2" "$BUILD/tests/export-$1" "$3"
}

# load_export [ARGUMENT]...: sets stderr. The view `arrows` has each message's two calls.
load_export() {
    run -0 --separate-stderr p2ptrace export -o run.json "$@"
    rm -f timeline.db
    python3 "$SOURCES/import.py" run.json timeline.db
    timeline "CREATE VIEW arrows AS SELECT substr(send.process, 6, 1) AS sender, substr(receive.process, 6, 1) AS receiver,
        o.args ->> 'bytes' AS bytes, send.name AS send, receive.name AS receive, receive.args AS args,
        CAST(substr(receive.args ->> 'source', instr(receive.args ->> 'source', ':') + 1) AS INTEGER) AS line
        FROM flow JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in
        LEFT JOIN slice send ON send.id = o.parent LEFT JOIN slice receive ON receive.id = i.parent"
}

# timeline QUERY: its rows on one line.
timeline() {
    sqlite3 timeline.db "$1" | paste -s -d ' '
}

# As the receivers print them.
arrows() {
    sqlite3 timeline.db "SELECT format('%s>%s %d %s:%d', sender, receiver, bytes, receive, line) FROM arrows" | sort
}

@test "each arrow ends in the call that really received the message" {
    for mpi in openmpi mpich; do
        launch "$mpi" 3 every_kind >received
        load_export
        refute_contains "$stderr" "no arrow"
        assert_equal "$(wc -l <received)" 21
        assert_equal "$(arrows)" "$(sort received)"
        assert_equal "$(timeline "SELECT DISTINCT send FROM arrows ORDER BY 1")" "MPI_Send MPI_Sendrecv MPI_Start"
    done
    load_export --rank 0,2
    assert_equal "$(timeline "SELECT DISTINCT substr(process, 1, 20) FROM slice ORDER BY 1")" \
        "rank 0: export-mpich rank 2: export-mpich"
    assert_equal "$(timeline "SELECT count(*) FROM arrows")" "$(grep -c '^[02]>[02]' received)"
    assert_contains "$stderr" "no arrow for 12 of 18 sends"
}

@test "after calls were dropped, the gap is marked and the arrows are still right" {
    P2PTRACE_MAX_SIZE=1M launch openmpi 2 overflowing
    load_export
    assert_equal "$(timeline "SELECT name FROM slice WHERE name LIKE '% dropped' AND dur > 0 ORDER BY process")" \
        "$(sql "SELECT dropped_calls || ' calls dropped' FROM process ORDER BY rank" | paste -s -d ' ')"
    assert_equal "$(timeline "SELECT min(bytes), max(bytes), sum(bytes <> args ->> '\$.arguments.count') FROM arrows")" "1|8192|0"
    assert_contains "$stderr" "no arrow for"

    P2PTRACE_MAX_SIZE=1M launch openmpi 2 cancelled_in_gap >received
    load_export
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Cancel'")" 0
    assert_equal "$(arrows)" "$(tail -n 4 received | sort)"
}

@test "a truncated message has an arrow, and one that nobody received has none" {
    launch openmpi 2 truncated
    load_export
    assert_equal "$(timeline "SELECT bytes, receive FROM arrows")" "8|MPI_Recv (failed)"
    assert_contains "$stderr" "no arrow for 1 of 2 sends"
}

@test "a clock that is behind is moved, and one that drifts loses arrows but turns none round" {
    launch openmpi 2 ping_pong
    p2ptrace merge -o run.db
    cp run.db drifting.db
    sqlite3 run.db "UPDATE call SET start_ns = start_ns + 5e10, end_ns = end_ns + 5e10 WHERE process = (SELECT id FROM process WHERE rank = 0);
        UPDATE process SET pid = 77, host = 'node' || rank"
    load_export run.db
    assert_equal "$(timeline "SELECT sender, bytes, receive FROM arrows ORDER BY bytes")" \
        "0|4|MPI_Recv 1|8|MPI_Recv 0|12|MPI_Recv 1|16|MPI_Recv"
    assert_contains "$stderr" "clocks disagree"
    assert_equal "$(timeline "SELECT process FROM slice WHERE name LIKE 'moved % ns later'")" "rank 1: export-openmpi on node1"

    sqlite3 drifting.db "UPDATE call SET start_ns = start_ns + 5e10, end_ns = end_ns + 5e10 WHERE id IN
        (SELECT id FROM calls WHERE rank = 0 AND id >= (SELECT id FROM calls WHERE name = 'MPI_Send' AND args ->> 'count' = 3))"
    load_export drifting.db
    assert_equal "$(timeline "SELECT bytes FROM arrows ORDER BY bytes")" "4 8 16"
    assert_contains "$stderr" "no arrow for 1 of 4 sends: the ranks' clocks drift apart"
}

@test "an NCCL arrow ends in the call that waited for the receiver's stream" {
    traced "$BUILD/tests/export-gpus" nccl
    load_export --depth 0
    assert_equal "$(timeline "SELECT bytes, send, line FROM arrows ORDER BY bytes")" \
        "4|ncclGroupEnd|$(line_of "$SOURCES/gpus.c" SECOND_GPU) 8|ncclGroupEnd|$(line_of "$SOURCES/gpus.c" FIRST_GPU)"
    assert_contains "$stderr" "no arrow for 1 of 3 sends"
    rm -r p2ptrace-out
    traced "$BUILD/tests/export-gpus" nccl_in_graph
    load_export
    assert_contains "$stderr" "no arrow for 3 of 3 sends"
}

@test "runs of polls that overlap get a track each" {
    launch openmpi 1 polling
    load_export
    assert_equal "$(timeline "SELECT track, parent, args ->> 'repeats' FROM slice WHERE name = 'MPI_Iprobe (repeated)'")" \
        "main thread||100 main thread, polls 1||100 main thread, polls 2||100"
}

@test "slices have the calls' times to the nanosecond, their nesting, their threads and their facts" {
    traced "$BUILD/tests/export-gpus" threads
    load_export
    origin=$(sql "SELECT start_ns FROM process")
    assert_equal "$(timeline "SELECT s.category, s.ts, s.dur, p.ts FROM slice s LEFT JOIN slice p ON p.id = s.parent
        WHERE s.track <> 'notes' ORDER BY s.id")" "$(sqlite3 merged.db "SELECT c.api, c.start_ns - $origin, c.end_ns - c.start_ns,
        p.start_ns - $origin FROM calls c LEFT JOIN calls p ON p.id = c.parent ORDER BY c.id" | paste -s -d ' ')"
    assert_equal "$(timeline "SELECT track, args ->> 'device', args ->> 'gpu' FROM slice WHERE name = 'cudaMalloc' LIMIT 1")" \
        "$(sql "SELECT 'thread ' || thread, 1, gpu FROM calls WHERE name = 'cudaMalloc' LIMIT 1")"
    assert_contains "$(timeline "SELECT args ->> 'source' FROM slice WHERE name = 'cudaMalloc'")" \
        "$(place_of gpus.c ALLOCATE) in allocate"
    assert_equal "$(timeline "SELECT args ->> 'buffers', args ->> 'result' FROM slice WHERE name = 'cudaMemcpy'")" \
        '{"dst":"device 0, 64 bytes","src":"device 1, 64 bytes"}|cudaSuccess'
    assert_equal "$(timeline "SELECT name FROM slice WHERE name LIKE '%fail%' OR track = 'notes'")" \
        "cudaSetDevice (failed) cudaSetDevice failed cudaSetDevice (failed) exited with 0"

    middle=$(timeline "SELECT ts FROM slice WHERE name = 'cudaMemcpy'")ns
    for filter in --failed "--depth 0" "--name cu[A-Z]*" "--since $middle" "--until $middle"; do
        read -ra options <<<"$filter"
        load_export "${options[@]}"
        assert_equal "$(timeline "SELECT count(*) FROM slice WHERE track <> 'notes'")" "$(p2ptrace show "${options[@]}" | grep -c ') = ')"
    done
}

@test "calls that never returned last until the process's last sign of life" {
    block_in_synchronize env "LD_PRELOAD=$BUILD/libp2ptrace.so"
    until [ "$(sql "SELECT heartbeat_ns > (SELECT max(start_ns) FROM call) FROM process")" = 1 ]; do :; done
    kill_blocked
    load_export
    assert_equal "$(timeline "SELECT name, parent NOTNULL FROM slice
        WHERE ts + dur = (SELECT ts FROM slice WHERE name = 'last sign of life')")" \
        "cudaDeviceSynchronize (never returned)|0 cuCtxSynchronize (never returned)|1 last sign of life|0"
}

@test "traces from a real GPU, and damaged ones, give timelines that load" {
    for recording in halo-direct hang-nccl-first workload-static nccl; do
        mkdir "$recording"
        tar -C "$recording" -xzf "$BATS_TEST_DIRNAME/../recordings/$recording.tar.gz"
        load_export "$recording/merged.db"
        assert_equal "$(timeline "SELECT count(*) FROM slice WHERE category NOT IN ('note', 'message')")" \
            "$(sqlite3 "$recording/merged.db" "SELECT count(*) FROM call")"
    done
    assert_equal "$(timeline "SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in
        ORDER BY 1")" "to NCCL rank 0|from NCCL rank 1 to NCCL rank 1|from NCCL rank 0"
    traced "$BUILD/tests/export-gpus" threads
    p2ptrace merge -o run.db
    sqlite3 run.db "UPDATE process SET host = CAST(x'221bff' AS TEXT), pid = -1; UPDATE payload SET args = '{' WHERE id % 2;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 100)
        INSERT INTO call SELECT NULL, process, 1, i * i, thread, site, payload, 1, start_ns + i, end_ns + 1e9 + i, 0, 0
        FROM n, call WHERE id = 1"
    load_export run.db
    assert_equal "$(timeline "SELECT count(*) FROM slice WHERE track <> 'notes'")" "$(sqlite3 run.db "SELECT count(*) FROM call")"
}

@test "export never replaces a trace, and leaves nothing behind when it fails" {
    traced "$BUILD/tests/export-gpus" threads
    mkdir out
    cp "$(only_trace)" out/trace.json
    ln -s trace.json out/link.json
    assert_refused "needs -o" export
    assert_refused "would pass for a trace" export -o "$(only_trace)"
    assert_refused "holds a trace" export -o out/trace.json
    assert_refused "holds a trace" export -o out/link.json
    assert_refused "No such file" export -o absent/run.json
    assert_refused "No space left" export -o /dev/full
    assert_refused "holds no trace of rank 4" export --rank 4 -o out/run.json
    assert_refused "later than" export --since 2 --until 1 -o out/run.json
    run -2 bash -c 'trap "" XFSZ; ulimit -f 1; p2ptrace export -o out/run.json'
    p2ptrace merge -o empty.db
    sqlite3 empty.db "DELETE FROM call"
    run -3 p2ptrace export empty.db -o out/run.json
    assert_equal "$(echo out/*)" "out/link.json out/trace.json"
    cmp out/trace.json "$(only_trace)"

    echo old >run.json
    load_export
    p2ptrace export -o - | cmp - run.json
    load_export --name nothing
    assert_contains "$stderr" "the filters match none"
}
