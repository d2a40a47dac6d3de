#!/usr/bin/env bats
# The rules where GPUs meet MPI, and the model of stream order under them.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks

setup() {
    common_setup
    SOURCES=${SOURCES%/*}/gpu_mpi
    ulimit -c 0
}

stop_waiting() {
    [ -n "${waiting-}" ] || return 0
    kill "$waiting"
    wait "$waiting" || true
    waiting=
}

teardown() {
    stop_waiting
}

# launch RANKS SCENARIO [RUNTIME [MPI]]: the scenario may fail but must exist. Static means driver calls alone.
launch() {
    local runtime=${3:-shared} mpi=${4:-mpich}
    rm -rf p2ptrace-out
    P2PTRACE_CUPTI=off run traced on_mpi "$mpi" "$1" "$BUILD/tests/gpu-mpi/$runtime-$mpi" "$2"
    refute_contains "$output" "no such scenario"
}

# assert_only SEVERITY RULE FILE MARK [PART]...: that finding alone, at that line, with these words.
assert_only() {
    assert_findings "$1" "$2"
    assert_equal "$(report '.findings[0].line')" "$(line_of "$SOURCES/$3" "$4")"
    local part text
    text=$(tr -s ' \n' ' ' <<<"$output")
    for part in "${@:5}"; do
        assert_contains "$text" "$part"
    done
}

# stall RANKS SCENARIO: returns once check warns of it, with the job still there.
stall() {
    P2PTRACE_STALL=1 UCX_TLS=self,sm LD_PRELOAD=$BUILD/libp2ptrace.so mpirun.mpich -launcher fork -hosts 127.0.0.1 \
        -iface lo -n "$1" "$BUILD/tests/gpu-mpi/shared-mpich" "$2" 3>&- &
    waiting=$!
    until p2ptrace check 2>&1 | grep -q "stalled inside" && p2ptrace hang | grep -q all-arrived; do
        kill -0 $waiting
        sleep 0.05
    done
}

# The lines of stream_order.c that bear one of these marks, each with its mark.
marked() {
    grep -n -o -E "/\* ($1)\b" "$SOURCES/stream_order.c" | sed 's|:/\*||'
}

assert_stream_order() {
    P2PSIM_PENDING=2 launch 1 stream_order "$@"
    assert_equal "$status" 0
    grep ^UPDATE <<<"$output" | sqlite3 "$(only_trace)"
    assert_equal "$(sql "SELECT name, line FROM calls WHERE depth = 0 AND result NOT IN (0, 600)")" ""
    diff <(marked 'ERROR|WARNING|NOTE') <(report '[.findings[] | select(.rule == "mpi-before-stream-sync")] |
        sort_by(.line)[] | "\(.line) \(.severity | ascii_upcase)"')
    assert_equal "$(grep -v -x -F -f <(sql "SELECT line || ' QUIET' FROM calls WHERE api = 'mpi'") <(marked QUIET))" ""
    run -1 p2ptrace check --all
    assert_contains "$output" "$(place_of stream_order.c FIRST_COPY)"
    assert_contains "$output" "$(place_of stream_order.c FIRST_KERNEL)"
    assert_contains "$output" "MPI_Bcast was given a buffer that kernel update may still be using"
}

@test "stream sync: every way to order work, or fail to, from runtime calls" {
    assert_stream_order shared openmpi
    assert_equal "$(report '.not_checked | length')" 0
}

@test "stream sync: the same from driver calls alone" {
    assert_stream_order static
}

@test "stream sync: two ranks and three rounds give one finding, with per-thread default streams" {
    for runtime in shared static; do
        launch 2 hasty_exchange $runtime
        assert_only warning mpi-before-stream-sync exchange.c SEND "ranks 0-1" "$(place_of exchange.c PRODUCE)"
    done
}

@test "stream sync: no error for a block that a collective spares" {
    launch 2 spared_blocks
    assert_findings error mpi-before-stream-sync note mpi-before-stream-sync
    assert_equal "$(report '[.findings[].line] | join(" ")')" \
        "$(line_of "$SOURCES/exchange.c" OTHER_BLOCK) $(line_of "$SOURCES/exchange.c" NO_NEIGHBOUR)"
}

@test "stream sync: an elapsed time proves its events" {
    launch 1 timed_work
    assert_equal "$(sql "SELECT kind FROM buffers JOIN calls ON id = call WHERE name = 'MPI_Bcast'")" device
    assert_findings
}

@test "stream sync: a context's event covers all its streams" {
    launch 1 event_of_another_stream static
    assert_findings warning mpi-before-stream-sync
    # The simulator lacks this call.
    sqlite3 "$(only_trace)" "UPDATE site SET name = 'cuCtxRecordEvent' WHERE name = 'cuEventRecord'"
    assert_findings
}

@test "stream sync: launches that block leave nothing queued" {
    CUDA_LAUNCH_BLOCKING=1 launch 2 hasty_exchange
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Send' AND result = 0")" 3
    assert_findings
}

@test "stream sync: a wait that a kernel's fault spoiled is not blamed twice" {
    P2PSIM_KERNEL_FAULT=produce launch 1 faulty_work
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Bcast'")" 1
    assert_findings error failed-call
}

@test "stream sync: quiet when the wait was dropped" {
    P2PTRACE_MAX_SIZE=1M launch 1 wait_in_the_gap
    assert_equal "$(sql "SELECT name FROM calls WHERE name IN ('cudaStreamSynchronize', 'MPI_Bcast')")" MPI_Bcast
    assert_equal "$(findings)" ""
    assert_contains "$(report '.not_checked[].rule')" mpi-before-stream-sync
}

@test "stream sync: quiet when the start of a capture was dropped" {
    P2PTRACE_MAX_SIZE=1M launch 1 capture_often
    assert_equal "$(sql "SELECT sum(name = 'cudaStreamEndCapture') - sum(name = 'cudaStreamBeginCapture')
        FROM calls, (SELECT gap_end_ns FROM process) WHERE start_ns > gap_end_ns")" 1
    assert_equal "$(findings)" ""
}

@test "unsupported: both MPIs crash on GPU memory" {
    for pair in "shared openmpi" "static mpich"; do
        # shellcheck disable=SC2086
        STAGING_DENIED=1 launch 2 reduce_on_device $pair
        assert_only error device-buffer-unsupported unsupported.c REDUCE "crashed inside" "sendbuf is memory of device" \
            "MPIX_Query_cuda_support says no"
    done
}

@test "unsupported: a crash in a later call is traced to the request" {
    STAGING_DENIED=1 launch 1 crash_in_a_later_call
    assert_only error device-buffer-unsupported unsupported.c POST "crashed inside, at $SOURCES/$(place_of unsupported.c PROGRESS)"
}

@test "unsupported: calls that fail on two lines are one finding" {
    STAGING_DENIED=1 launch 1 rejected
    assert_only error device-buffer-unsupported unsupported.c REJECTED MPI_ERR_OTHER
}

@test "unsupported: a note when the calls work all the same" {
    traced on_mpi mpich 2 "$BUILD/tests/cases/in-place-hang-mpich"
    assert_only note device-buffer-unsupported ../../cases/in_place_hang.c WORKS "it worked all the same" "ranks 0-1"
}

@test "unsupported: not blamed for a bad argument, or for a crash outside MPI" {
    export STAGING_DENIED=1
    launch 1 bad_tag
    assert_findings error failed-call note device-buffer-unsupported
    launch 1 crash_elsewhere
    assert_equal "$(report '.findings[] | select(.rule == "device-buffer-unsupported") | .severity')" note
}

@test "unsupported: a first transfer is a note while it runs, and a warning if it never ends" {
    local severity='.findings[] | select(.rule == "device-buffer-unsupported") | .severity' running
    STAGING_DENIED=1 P2PTRACE_STALL=0 UCX_TLS=self LD_PRELOAD=$BUILD/libp2ptrace.so "$BUILD/tests/gpu-mpi/shared-mpich" wait_for_ever 3>&- &
    waiting=$!
    until p2ptrace show 2>&1 | grep -q MPI_Recv; do
        kill -0 $waiting
        sleep 0.05
    done
    running=$(report "$severity")
    stop_waiting
    assert_equal "$running $(report "$severity")" "note warning"
}

@test "unsupported: quiet for pinned and managed memory, nothing to move, and ignored arguments" {
    STAGING_DENIED=1 launch 2 harmless_buffers shared openmpi
    assert_equal "$(grep -c '^done' <<<"$output")" 2
    assert_equal "$(sql "SELECT DISTINCT value FROM property WHERE name = 'mpi.cuda_aware'")" no
    assert_findings
}

@test "unsupported: not checked when MPI cannot be asked" {
    STAGING_DENIED=1 launch 1 rejected
    sqlite3 "$(only_trace)" "UPDATE property SET value = 'unknown' WHERE name = 'mpi.cuda_aware'"
    assert_findings error failed-call
    assert_equal "$(report '.not_checked[].rule')" device-buffer-unsupported
}

@test "context: MPI_Init moves the thread, which then works there" {
    for runtime in shared static; do
        launch 1 moved_by_init $runtime
        assert_equal "$(report '.findings[] | select(.severity != "note") | .severity, .rule, .message' | xargs)" \
            "warning mpi-context-mismatch MPI_Init moved the thread from device 1 to device 0"
        assert_contains "$(p2ptrace check)" "$(place_of contexts.c CHOOSE)"
    done
}

@test "context: a note when the program chooses again" {
    launch 1 moved_and_chosen_again
    assert_equal "$(report '.findings[] | select(.rule == "mpi-context-mismatch") | "\(.severity) \(.line)"')" \
        "note $(line_of "$SOURCES/contexts.c" BARRIER)"
}

@test "context: a call fails after the device was changed" {
    for runtime in shared static; do
        launch 1 device_changed $runtime
        assert_only error mpi-context-mismatch contexts.c SEND "on device 1, in a context other" cuEventRecord \
            "made its streams or events on device 0"
    done
}

@test "context: a call fails after the device was reset" {
    for runtime in shared static; do
        P2PSIM_FAIL=cuEventRecord:709:2 launch 1 device_reset $runtime
        assert_only error mpi-context-mismatch contexts.c SEND "was destroyed" "$(place_of contexts.c RESET)"
    done
}

@test "context: MPI's default error handler ends the job" {
    ERRORS_ARE_FATAL=1 launch 1 device_changed
    assert_only error mpi-context-mismatch contexts.c SEND "ended inside"
}

@test "context: a stall is a warning, and explains the hang" {
    stall 1 stall_after_change
    assert_only warning mpi-context-mismatch contexts.c SEND "on device 1" cuEventRecord
}

@test "context: a thread with none" {
    launch 1 thread_without_context
    assert_only error mpi-context-mismatch contexts.c SEND "no CUDA context" "call cudaSetDevice on this thread"
}

@test "context: MPI turns a call down with no CUDA error to show" {
    launch 1 rejected_elsewhere
    assert_only error mpi-context-mismatch contexts.c SEND "on device 1" "MPI started on device 0"
}

@test "context: not blamed for a probe in MPI_Init" {
    launch 1 rejected_after_a_probe
    assert_equal "$(sql "SELECT name FROM calls WHERE result = 201")" cuEventCreate
    assert_findings error failed-call
}

@test "context: quiet for a late choice, a context put back, several contexts, and a last reset" {
    for runtime in shared static; do
        launch 1 healthy_contexts $runtime
        assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Send' AND result = 0")" 3
        assert_findings
    done
}

@test "context: not blamed for a bad argument" {
    launch 1 bad_tag_elsewhere
    assert_findings error failed-call
}

@test "ipc: quiet when it works" {
    IPC_NEEDED=1 launch 2 share_plain
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cuIpcOpenMemHandle' AND result = 0")" 2
    assert_findings
}

# with_own_gpus SCENARIO: each of two ranks sees one GPU alone.
with_own_gpus() {
    rm -rf p2ptrace-out
    # shellcheck disable=SC2016
    traced on_mpi mpich 2 sh -c 'CUDA_VISIBLE_DEVICES=$PMI_RANK exec "$@"' sh "$BUILD/tests/gpu-mpi/shared-mpich" "$1"
}

@test "ipc: the peer's GPU is hidden, and the sender's failure is part of it" {
    IPC_NEEDED=1 with_own_gpus share_plain
    assert_only error ipc-failed ipc.c RECEIVE "inside MPI_Recv: the peer's GPU is hidden" \
        "rank 0 offers memory of GPU-5100" "rank 1 has CUDA_VISIBLE_DEVICES=1"
}

@test "ipc: a note when the transfer works all the same" {
    with_own_gpus share_plain
    assert_only note ipc-failed ipc.c RECEIVE "found another way: the peer's GPU is hidden"
}

@test "ipc: still a note when the job is killed inside a later transfer" {
    launch 2 killed_while_coping
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Send' AND end_ns IS NULL")" 1
    assert_equal "$(report '.findings[].severity' --rule ipc-failed)" note
}

@test "ipc: a stall is a warning, and explains the hang" {
    stall 2 stall_on_pool
    assert_findings warning ipc-failed
    assert_contains "$output" "is from a pool"
}

@test "ipc: memory from a pool, or a mapped range" {
    export IPC_NEEDED=1
    for runtime in shared static; do
        launch 2 share_pool $runtime
        assert_only error ipc-failed ipc.c SEND "is from a pool" "$(place_of ipc.c POOL)"
    done
    launch 2 share_mapped
    assert_only error ipc-failed ipc.c SEND "a mapped range" cuMemMap
}

@test "ipc: suppressing a later rank's call leaves the finding its words" {
    launch 2 exchange_pools
    echo function=reply >known.txt
    assert_contains "$(report '"\(.suppressed) \(.findings[] | "\(.count) \(.message)")"' --suppressions known.txt)" "1 1 CUDA IPC"
}

@test "ipc: ranks in different namespaces" {
    local apart=(unshare --map-current-user --ipc --pid --fork --mount-proc)
    local rank=("$BUILD/tests/gpu-mpi/shared-openmpi" share_plain)
    "${apart[@]}" true || skip "this user may not make namespaces"
    IPC_NEEDED=1 OMPI_MCA_btl_vader_single_copy_mechanism=none traced on_mpi openmpi 1 "${rank[@]}" : \
        -n 1 "${apart[@]}" "${rank[@]}"
    assert_only error ipc-failed ipc.c RECEIVE "ranks 1 and 0 are in different PID and IPC namespaces"
}

@test "ipc: no cause is made up" {
    IPC_NEEDED=1 P2PSIM_FAIL=cuIpcOpenMemHandle:205 launch 2 share_plain
    assert_only error ipc-failed ipc.c RECEIVE "the trace does not show why"
}

@test "ipc: inside NCCL, on the caller's thread or its own" {
    for name in share_in_nccl share_on_nccls_thread; do
        IPC_NEEDED=1 traced "$BUILD/tests/gpu-mpi/shared-mpich" $name
        assert_only error ipc-failed ipc.c BROADCAST "is from a pool" ncclUnhandledCudaError
        traced "$BUILD/tests/gpu-mpi/shared-mpich" $name
        assert_findings note ipc-failed
    done
}

@test "ipc: the program's own call is left to failed-call" {
    traced "$BUILD/tests/gpu-mpi/shared-mpich" share_by_hand
    assert_findings error failed-call
}
