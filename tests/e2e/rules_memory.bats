#!/usr/bin/env bats
# The rules about memory, handles and stale errors.
# shellcheck disable=SC2154 # bats sets status

load helpers
load ../programs/memory/checks

setup() {
    common_setup
}

# trace_memory SCENARIO [RUNTIME]: it may fail, but not because it is missing or a call that must work did not.
trace_memory() {
    run traced "$BUILD/tests/memory-${2:-shared}" "$1"
    [ "$status" -le 1 ]
}

# on_both_levels SCENARIO ASSERTION...: from the runtime's calls, and from the driver's alone.
on_both_levels() {
    trace_memory "$1"
    "${@:2}"
    assert_equal "$(jq -c .not_checked report.json)" "[]"
    P2PTRACE_CUPTI=off trace_memory "$1" static
    "${@:2}"
}

@test "copy-kind-mismatch: refused or not, linear or pitched" {
    on_both_levels wrong_directions assert_wrong_directions
}

@test "copy-kind-mismatch: a null pointer is left to failed-call" {
    trace_memory copy_to_null
    assert_memory_findings error:failed-call:TO_NULL
}

@test "use-after-free: a copy, a fill and a second free, with where it was made and freed" {
    on_both_levels use_freed assert_use_freed
}

@test "use-after-free: after a stream-ordered free, and after a reset" {
    on_both_levels use_after_queued_free assert_memory_findings error:use-after-free:AFTER_QUEUED_FREE
    on_both_levels use_after_reset assert_memory_findings error:use-after-free:AFTER_RESET
    assert_contains "$(finding_at AFTER_RESET)" "takes its memory along"
}

@test "use-after-free: a stream-ordered free counts even if the driver puts it off" {
    trace_memory use_after_queued_free
    sqlite3 p2ptrace-out/*/*.db "UPDATE payload SET result = 0, failed = 0;
        UPDATE buffer SET kind = 'device', allocation = address, allocation_bytes = 1024"
    assert_memory_findings error:use-after-free:AFTER_QUEUED_FREE
}

@test "use-after-free: an address that went to the host is not blamed for another fault" {
    P2PSIM_FAIL=cuMemcpyAsync:1 on_both_levels address_goes_to_host assert_memory_findings \
        error:out-of-bounds:OTHER_FAULT error:failed-call:MADE_TO_FAIL
}

@test "use-after-free: quiet when an address changes hands while an allocation is under way" {
    mkfifo gate
    P2PSIM_BLOCK=cuMemAllocFromPoolAsync:gate on_both_levels address_changes_hands assert_memory_findings
}

@test "NCCL's own memory needs no peer access" {
    trace_memory copy_nccl_memory
    assert_memory_findings
}

@test "out-of-bounds: copies, fills, rows, a pointer past the end, and the last of adjacent mappings" {
    on_both_levels overrun assert_overrun
}

@test "quiet for default directions, managed and pinned memory, reused addresses, padding and adjacent mappings" {
    on_both_levels look_alikes assert_memory_findings
}

@test "quiet for a library's own calls" {
    trace_memory library_misuses
    assert_equal "$(p2ptrace check --json | jq -c '[.findings[] | [.severity, .rule]] | unique')" '[["note","failed-call"]]'
}

@test "nothing is guessed from what is left when calls were dropped" {
    P2PTRACE_MAX_SIZE=1M trace_memory change_within_gap
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cudaFree'")" 0
    run -0 p2ptrace check --fail-on note --ignore failed-call
    assert_contains "$output" "calls were dropped"
}

@test "NCCL: a bad buffer also explains the fault that follows" {
    trace_memory reduce_freed
    assert_memory_findings error:use-after-free:REDUCE_FREED
    assert_contains "$(finding_at REDUCE_FREED)" "the GPU then faulted"
    trace_memory reduce_too_much
    assert_memory_findings error:out-of-bounds:REDUCE_TOO_MUCH
    assert_contains "$(finding_at REDUCE_TOO_MUCH)" "3072 bytes past the end"
}

@test "MPI: an overrun is one finding for all ranks, and a warning for a receive" {
    traced on_mpi mpich 2 "$BUILD/tests/memory-mpich" overrun_in_mpi
    assert_equal "$(p2ptrace check --json --rule 'out-*,use-*' | jq -r '.findings[] | "\(.severity) \(.ranks) \(.message)"')" \
        "error [0,1] MPI_Allgather writes up to 1024 bytes past the end of its managed memory
warning [0,1] MPI_Sendrecv may write up to 4 bytes past the end of its managed memory"
}

@test "MPI: quiet for a datatype over two allocations, partly registered memory, and a reused address" {
    traced on_mpi mpich 1 "$BUILD/tests/memory-mpich" look_alikes_in_mpi
    assert_memory_findings
}

@test "MPI: freed memory explains a crash, inside its own call or a later one" {
    run ! traced on_mpi mpich 1 "$BUILD/tests/memory-mpich" send_freed
    assert_memory_findings error:use-after-free:SEND_FREED
    run ! traced on_mpi mpich 1 "$BUILD/tests/memory-mpich" receive_into_freed
    assert_memory_findings error:use-after-free:POST_FREED
    assert_contains "$(finding_at POST_FREED)" "with that request pending, the process crashed"
}

assert_mixed_devices() {
    assert_memory_findings error:handle-wrong-context:WRONG_{STREAM,DEFAULT,PAIR,LAUNCH,FUNCTION}
    assert_contains "$(finding_at WRONG_STREAM)" "its event belongs to device 0, but its stream to device 1"
    assert_contains "$(finding_at WRONG_STREAM)" "the event was made on device 0 $(place_with MAKE_EVENT)"
    assert_contains "$(finding_at WRONG_LAUNCH)" "its stream belongs to device 0, but device 1 was current"
    assert_contains "$(finding_at WRONG_LAUNCH)" "the stream was made on device 0 $(place_with MAKE_STREAM)"
    assert_contains "$(finding_at WRONG_LAUNCH)" "last choice $(place_with SELECT)"
    assert_contains "$(finding_at WRONG_FUNCTION)" "the function was made on device 0 $(place_with MAKE_MODULE)"
}

@test "handle-wrong-context: events, streams and functions of another device" {
    on_both_levels mix_devices assert_mixed_devices
}

@test "handle-wrong-context: two contexts on one device, and one that has ended" {
    trace_memory two_contexts
    assert_two_contexts
}

@test "handle-wrong-context: an event from before a reset" {
    P2PSIM_FAIL=cuEventRecord:709:2 on_both_levels record_after_reset assert_memory_findings \
        error:handle-wrong-context:RESET_EVENT
}

@test "handle-wrong-context: quiet for waiting on another GPU's event, and for a destroyed stream" {
    on_both_levels share_handles assert_memory_findings error:failed-call:DESTROYED_STREAM
}

@test "stale-last-error: takes the failure from failed-call, once however often it is seen" {
    local runtime
    for runtime in shared static; do
        trace_memory blame_the_launch "$runtime"
        assert_launch_blamed
    done
}

@test "stale-last-error: not checked without the runtime's calls" {
    P2PTRACE_CUPTI=off trace_memory blame_the_launch static
    assert_equal "$(p2ptrace check --json --rule stale-last-error | jq -c '[.findings, [.not_checked[].rule]]')" \
        '[[],["stale-last-error"]]'
}

@test "stale-last-error: a warning for a harmless error, and a note for one that another rule explains" {
    trace_memory leave_harmless_error
    assert_memory_findings warning:stale-last-error:LAUNCH_CHECK
    trace_memory enable_twice_then_launch
    assert_memory_findings warning:stale-last-error:AFTER_ENABLES
    trace_memory leave_explained_error
    assert_memory_findings error:out-of-bounds:EXPLAINED note:stale-last-error:FILL_CHECK
}

@test "stale-last-error: quiet for clearing at once or before a launch, other threads, retries and waits" {
    trace_memory clear_in_time
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cudaGetLastError' AND result <> 0")" 4
    run -0 p2ptrace check --fail-on note --rule stale-last-error
    trace_memory check_after_waiting
    assert_memory_findings error:failed-call:PLAIN_FAILURE
}

@test "stale-last-error: an error that was left inside an MPI call" {
    traced on_mpi mpich 1 "$BUILD/tests/memory-mpich" error_from_inside_mpi
    assert_memory_findings warning:stale-last-error:AFTER_MPI
    assert_contains "$(finding_at AFTER_MPI)" "inside MPI_Reduce_local"
}

@test "failed-call: quiet for trying a fabric handle" {
    P2PSIM_FAIL=cuMemCreate:800 trace_memory try_fabric
    assert_memory_findings error:failed-call:PLAIN_HANDLE
}

@test "a real GPU's traces: a graph's memory, the runtime's retry after making a context, and a crash" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/memory.tar.gz"
    assert_equal "$(findings graph-memory.db)" ""
    assert_equal "$(findings queued-free-no-cupti.db)" "use-after-free:61"
    assert_equal "$(findings two-contexts.db)" "handle-wrong-context:95 handle-wrong-context:96 handle-wrong-context:98"
}
