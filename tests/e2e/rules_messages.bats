#!/usr/bin/env bats
# The rules on collectives, messages, buffering and requests.

load helpers
load ../programs/rules/checks

SOURCES=$(cd "$BATS_TEST_DIRNAME/../programs/messages" && pwd -P)

setup() {
    common_setup
    export P2PTRACE_QUIET=1
}

teardown() {
    kill_ranks
}

# launch MPI RANKS SCENARIO
launch() {
    echo "$3 on $1:"
    rm -rf p2ptrace-out
    traced on_mpi "$1" "$2" "$BUILD/tests/messages-$1" "$3"
}

# assert_found RULE FILE [SEVERITY:MARK:RANKS]...: these findings in any order, and no others.
assert_found() {
    local rule=$1 file=$2 each severity mark ranks expected=()
    for each in "${@:3}"; do
        IFS=: read -r severity mark ranks <<<"$each"
        expected+=("$severity $rule $file:$(line_of "$SOURCES/$file" "$mark") $ranks")
    done
    assert_equal "$(report '.findings[] | select(.severity != "note" or .rule == "'"$rule"'") |
        "\(.severity) \(.rule) \(.file | sub(".*/"; "")):\(.line) \(.ranks | join(","))"' | sort)" \
        "$(printf '%s\n' "${expected[@]}" | sort)"
}

# assert_says TEXT...: the report has each, however its lines are broken.
assert_says() {
    local whole each
    whole=$(p2ptrace check --all | sed "s,$SOURCES/,," | tr -s '\n ' ' ')
    for each in "$@"; do
        assert_contains "$whole" "$each"
    done
}

# assert_healthy FUNCTION...: each of these succeeded, and nothing was found or left unchecked.
assert_healthy() {
    local called each
    called=" $(sql "SELECT DISTINCT name FROM calls WHERE result = 0" | paste -sd' ') "
    for each in "$@"; do
        assert_contains "$called" " $each "
    done
    assert_equal "$(report '[.findings[].message, .not_checked[].reason] | join(" ")')" ""
}

# await_open COUNT NAME...: returns once so many such calls are open in the job started last. Sets stuck_pids.
await_open() {
    local names
    launcher=$!
    names=$(printf "'%s'," "${@:2}")
    stuck_pids=()
    while [ "${#stuck_pids[@]}" -lt "$1" ]; do
        kill -0 "$launcher"
        mapfile -t stuck_pids < <(sql "SELECT pid FROM calls WHERE end_ns IS NULL AND name IN (${names%,})")
        sleep 0.05
    done
}

kill_ranks() {
    if [ "${#stuck_pids[@]}" -gt 0 ]; then
        kill -KILL "${stuck_pids[@]}" 2>/dev/null || true
        wait "$launcher" || true
        stuck_pids=()
    fi
}

@test "collectives that differ name the odd rank, once for each communicator" {
    for mpi in openmpi mpich; do
        launch "$mpi" 3 collectives_differ
        assert_found collective-mismatch collectives.c error:OPERATION:0 error:DATATYPE:2 error:IN_PLACE:1 \
            error:ROOT:2 error:SIZE:2 error:BLOCKS:0,1,2 error:BEHIND_BYTES:2 error:NONBLOCKING:1
    done
    assert_says "rank 0 passed MPI_MAX, but ranks 1-2 passed MPI_SUM" "rank 2 passed root 1, but ranks 0-1 passed root 0" \
        "rank 2 passed 4 bytes of MPI_INT, but ranks 0-1 passed 8 bytes of MPI_INT" \
        "sends blocks of 4 bytes of MPI_INT, but receives blocks of 4 bytes of MPI_FLOAT" \
        "the communicator was made, at $(place_of world.c DUPLICATE)"
    refute_contains "$(p2ptrace check --all)" skipped
}

@test "a skipped collective is told from a swapped one in a job that finishes" {
    launch openmpi 3 collectives_skipped
    assert_found collective-mismatch collectives.c error:SHIFTED:1 error:LAST:2 error:SWAPPED:0
    assert_says "rank 1 skipped this call, or an earlier one like it, which shifts all the later ones, at $(place_of collectives.c SKIPPED)" \
        "rank 2 finalized after 0 collectives" "rank 0 made this call and the next in the opposite order"
}

@test "a skipped collective explains a hang, while it lasts and after the kill" {
    launch openmpi 3 collective_skipped_in_loop >/dev/null 2>&1 3>&- &
    until [ "$(sql "SELECT count(*) FROM call WHERE sequence = 7")" = 3 ]; do
        kill -0 $!
    done
    await_open 3 MPI_Barrier MPI_Allreduce
    assert_found collective-mismatch collectives.c error:LOOP_SHIFTED:1
    kill_ranks
    assert_found collective-mismatch collectives.c error:LOOP_SHIFTED:1
    assert_says "rank 1 called MPI_Allreduce where ranks 0,2 called MPI_Barrier" \
        "shifts all the later ones, at $(place_of collectives.c LOOP_SKIPPED)"
}

@test "a collective's truncation explains the job's death" {
    for mpi in openmpi mpich; do
        run ! launch "$mpi" 2 collective_truncated
        assert_found collective-mismatch collectives.c error:FATAL_SIZE:0,1
    done
}

@test "collectives that only look different are left alone" {
    for mpi in openmpi mpich; do
        launch "$mpi" 3 collectives_agree
        assert_healthy MPI_Type_vector MPI_Gatherv MPI_Allgatherv MPI_Reduce MPI_Intercomm_create MPI_Comm_free
    done
}

@test "NCCL's collectives and messages must agree" {
    run traced "$BUILD/tests/messages-nccl" nccl_differs
    assert_equal "$(findings)" "collective-mismatch:$(line_of "$SOURCES/nccl.c" REDUCE) message-mismatch:$(line_of "$SOURCES/nccl.c" RECEIVE)"
    assert_says "NCCL rank 1 passed ncclMax, but NCCL rank 0 passed ncclSum" "sends 16 bytes, but" "expects 32 bytes"
}

@test "NCCL's calls are matched across processes" {
    launch mpich 2 nccl_ranks_differ
    assert_equal "$(report '.findings[] | "\(.rule):\(.line) \(.ranks)"')" \
        "collective-mismatch:$(line_of "$SOURCES/nccl_ranks.c" DATATYPE) [0,1]
message-mismatch:$(line_of "$SOURCES/nccl_ranks.c" RECEIVE) [1]"
    refute_contains "$(p2ptrace check)" tags
}

@test "a mismatch of NCCL's explains a hang in a later synchronisation" {
    traced "$BUILD/tests/messages-nccl" nccl_hangs 3>&- &
    await_open 1 cudaDeviceSynchronize
    kill_ranks
    assert_found collective-mismatch nccl.c error:BROADCAST:0
}

@test "a failed NCCL group's numbers are used again with no mismatch" {
    traced "$BUILD/tests/messages-nccl" nccl_agrees
    assert_equal "$(sql "SELECT count(*) FROM call JOIN calls USING (id) WHERE name = 'ncclAllReduce' AND sequence = 1")" 3
    assert_found failed-call nccl.c error:NO_SUCH_PEER:0
}

@test "messages of the wrong type or size, or never received, are found" {
    for mpi in openmpi mpich; do
        launch "$mpi" 2 messages_differ
        assert_found message-mismatch messages.c error:FLOATS:1 error:SHORT:1 error:MIXED:1 error:PROBED:1 \
            error:PERSISTENT:1 error:UNRECEIVED:0
    done
    assert_says "(3 calls;" "the send, at $(place_of messages.c SEND_INTS)" \
        "sends 16 bytes of MPI_INT, but rank 1's MPI_Recv has room for only 8" "finalized after receiving 1 of them"
}

@test "a truncation explains the job's death under the default error handler" {
    for mpi in openmpi mpich; do
        run ! launch "$mpi" 2 truncate_request
        assert_found message-mismatch messages.c error:FATAL_REQUEST:1
        run ! launch "$mpi" 2 truncate_wildcard
        assert_found message-mismatch messages.c error:FATAL_WILDCARD:1
    done
    assert_says "default error handler ends the job at a truncated message"
}

@test "a truncation explains the death even after a harmless mismatch at its line" {
    run ! launch openmpi 2 truncate_after_wrong_type
    assert_found message-mismatch messages.c error:FATAL_SECOND:1
    run ! launch openmpi 2 collective_truncated_after_wrong_type
    assert_found collective-mismatch collectives.c error:FATAL_SECOND:0,1
}

@test "ranks that die at one line are all named, however they came there" {
    # Each shell outlasts every rank, so that the launcher ends none of them.
    # shellcheck disable=SC2016 # for the inner shell
    run traced on_mpi mpich 3 sh -c '"$@"; : >"gone.$PMI_RANK"
        until [ -e gone.0 ] && [ -e gone.1 ] && [ -e gone.2 ]; do sleep 0.02; done' \
        sh "$BUILD/tests/messages-mpich" fault_by_two_ways
    assert_found died-inside-call collectives.c error:FAULT:0,1,2
}

@test "short, untyped, cancelled and out-of-turn messages are left alone" {
    for mpi in openmpi mpich; do
        launch "$mpi" 2 messages_agree
        assert_healthy MPI_Cancel MPI_Request_free MPI_Type_create_struct
        [ "$(sql "SELECT count(*) FROM payload WHERE details ->> 'sequence_uncertain'")" -gt 0 ]
    done
}

@test "a run that needs buffering shows its cycle" {
    for mpi in openmpi mpich; do
        launch "$mpi" 3 need_buffering
        assert_found potential-deadlock buffering.c warning:RING:0,1,2 warning:EARLY_WAIT:0,1 warning:ACROSS:0,2 \
            warning:EARLY_ROOT:0,1 note:EMPTY:0,1,2
    done
    assert_says "rank 2 would wait for rank 0 to receive" "its request was made, at $(place_of buffering.c EARLY_SEND)" \
        "that rank 0 waits for, at $(place_of buffering.c LATE_RECEIVE)"
}

@test "a finding whose ranks are at several lines says whose line it gives" {
    launch mpich 3 need_buffering
    assert_says "ranks 0-2 at $(place_of buffering.c RING)" "ranks 0,2, with rank 2 at $(place_of buffering.c ACROSS)"
    assert_equal "$(report '[.findings[] | select(.scattered) | .ranks] | unique | tojson')" "[[0,1],[0,2]]"
}

@test "safe exchanges, and cycles that depend on the matching, are left alone" {
    for mpi in openmpi mpich; do
        launch "$mpi" 3 need_no_buffering
        assert_healthy MPI_Bsend MPI_Sendrecv MPI_Test MPI_Probe MPI_Waitany
    done
}

@test "a wait is not pinned on the wrong one of two requests that share a handle" {
    launch mpich 2 wait_on_copies
    assert_equal "$(sql "SELECT count(DISTINCT args ->> 'request') FROM calls WHERE name = 'MPI_Isend'")" 1
    assert_healthy MPI_Wait
}

@test "programs that ran alone, one after the other, are not taken for one rank" {
    export P2PTRACE_LAUNCH=both UCX_TLS=self,sm
    TWICE=1 traced "$BUILD/tests/messages-mpich" talk_to_self
    traced "$BUILD/tests/messages-mpich" talk_to_self
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Sendrecv'")" 3
    assert_healthy MPI_Sendrecv
}

@test "a rank with threads is taken to be ready for any message" {
    launch mpich 2 threads_exchange
    assert_equal "$(sql "SELECT count(DISTINCT thread) FROM calls WHERE rank = 1 AND api = 'mpi'")" 2
    assert_healthy MPI_Recv
}

@test "requests that are never completed are found, and not also as conflicts" {
    for mpi in openmpi mpich; do
        launch "$mpi" 1 leak_requests
        assert_found request-leak requests.c error:OVERWRITTEN:0 error:STARTED:0 warning:CANCELLED:0 note:NOBODY:0
    done
    assert_says "(3 calls;"
}

@test "a request that is pending at an abort has not leaked" {
    run ! launch mpich 1 abort_with_request
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Irecv'")" 1
    assert_equal "$(report '[.findings[].rule] | join(" ")')" failed-call
}

@test "MPI calls that overlap a pending request's buffer are found" {
    for mpi in openmpi mpich; do
        launch "$mpi" 1 share_buffers
        assert_found request-buffer-conflict requests.c error:OVERLAP:0 error:COLUMN_END:0 error:TOGETHER:0
    done
    assert_says "(2 calls;" "at $(place_of requests.c PENDING)"
}

@test "the oldest of many requests is compared too, and a crowd that interleaves is said to be unchecked" {
    launch mpich 1 crowd_buffers
    assert_found request-buffer-conflict requests.c error:OLDEST:0
    assert_equal "$(report '.not_checked[] | "\(.rule): \(.reason)"')" \
        "request-buffer-conflict: a buffer interleaves with those of more than 1,024 pending requests"
}

@test "CUDA calls that free or touch it are found, with or without the runtime's calls" {
    for mpi in openmpi mpich; do
        P2PTRACE_CUPTI=off launch "$mpi" 1 lose_gpu_buffers
        assert_found request-buffer-conflict requests.c error:OVERWRITE:0 warning:READ_EARLY:0 error:FREE_PINNED:0 \
            error:FREE_DEVICE:0
    done
    assert_says "cuMemFree frees device memory that a pending MPI_Irecv may still write to"
}

@test "freed, inactive and harmlessly overlapping requests are left alone" {
    for mpi in openmpi mpich; do
        launch "$mpi" 1 keep_requests
        assert_healthy MPI_Issend MPI_Request_get_status MPI_Request_free MPI_Start MPI_Rput cudaMemcpy2D cudaStreamEndCapture \
            MPI_Neighbor_allgather
    done
    P2PTRACE_CUPTI=off launch mpich 1 keep_requests
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name GLOB 'cuMemcpy*' AND depth = 0")" 3
    assert_equal "$(findings)" ""
}

@test "each rule finds its mistake in Fortran" {
    local rule expected=()
    for rule in message-mismatch:TYPE request-buffer-conflict:CONFLICT request-leak:LEAK; do
        expected+=("${rule%:*}:$(line_of "$SOURCES/mistakes.f90" "${rule#*:}")")
    done
    traced on_mpi openmpi 2 "$BUILD/tests/messages-fortran-openmpi"
    assert_equal "$(findings | tr ' ' '\n' | sort | paste -sd' ')" \
        "${expected[0]} potential-deadlock:$(line_of "$SOURCES/mistakes.f90" HEAD_ON) ${expected[*]:1}"
    traced on_mpi mpich 2 "$BUILD/tests/messages-fortran-mpich" reduce
    assert_equal "$(findings | tr ' ' '\n' | sort | paste -sd' ')" \
        "collective-mismatch:$(line_of "$SOURCES/mistakes.f90" OP) ${expected[*]}"
}

@test "dropped calls raise no alarm, and hide no mistake at the end" {
    P2PTRACE_MAX_SIZE=1M launch openmpi 2 long_exchange
    assert_equal "$(sql "SELECT count(*) FROM process WHERE dropped_calls > 10000")" 2
    assert_equal "$(findings)" "collective-mismatch:$(line_of "$SOURCES/messages.c" LATE_OPERATION) message-mismatch:$(line_of "$SOURCES/messages.c" LATE_UNRECEIVED)"
}

@test "a cancellation among the dropped calls raises no alarm" {
    P2PTRACE_MAX_SIZE=1M launch openmpi 2 cancel_among_dropped
    assert_equal "$(sql "SELECT name, count(*) FROM calls WHERE name IN ('MPI_Irecv', 'MPI_Cancel') GROUP BY name")" "MPI_Irecv|2"
    assert_equal "$(findings)" ""
}

@test "a rank that was not traced raises no alarm" {
    on_mpi openmpi 2 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$BUILD/tests/messages-openmpi" need_no_buffering : \
        -n 1 "$BUILD/tests/messages-openmpi" need_no_buffering
    run -3 p2ptrace check --json
    assert_equal "$(jq -c '[.findings, (.not_checked | length > 0)]' <<<"$output")" "[[],true]"
}
