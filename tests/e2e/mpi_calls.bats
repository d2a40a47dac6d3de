#!/usr/bin/env bats
# What is recorded of MPI calls from C. The programs say what they expect, call by call.

# shellcheck source=../programs/mpi/helpers.bash
source "$BATS_TEST_DIRNAME/../programs/mpi/helpers.bash"

@test "collectives: roots, in-place use, ignored arguments and buffer sizes" {
    each_mpi scenario 3 collectives
}

@test "collectives: non-blocking, persistent and large-count forms" {
    each_mpi scenario 3 collective-forms
}

@test "collectives on an intercommunicator" {
    each_mpi scenario 3 intercommunicators
}

@test "neighbourhood collectives are sized by their topology" {
    each_mpi scenario 3 neighbors
}

@test "a communicator has one id on all its members, and no other has it" {
    each_mpi scenario 4 communicators
}

few_translations() {
    assert_equal "$(launch 2 env "$PRELOAD:$MPI_DIR/libtranslations.so" "$programs/scenarios" grid)" $'1\n1'
    trace_meets_expectations
}

@test "the ranks of the world, and of a topology that keeps their order, are not translated" {
    each_mpi few_translations
}

process_facts() {
    scenario 2 sessions
    assert_equal "$(sql 'SELECT world_rank, world_size FROM process ORDER BY 1')" $'0|2\n1|2'
    local abi=${mpi#conda-}
    assert_equal "$(sql "SELECT DISTINCT value FROM property WHERE name = 'mpi.abi'")" "${abi/abi/standard}"
    assert_contains "$(sql "SELECT value FROM property WHERE name = 'mpi.version'")" MPI
    assert_equal "$(sql "SELECT DISTINCT value FROM property WHERE name = 'mpi.cuda_aware'")" \
        "$([ "$abi" = abi ] && echo unknown || echo no)"
}

@test "world ranks and the MPI's own facts are found, with sessions alone where it has them" {
    each_mpi process_facts
}

@test "datatypes: signatures, byte ranges, and the size of every predefined one" {
    each_mpi scenario 1 datatypes
}

@test "messages: every send mode, wildcards and probes" {
    each_mpi scenario 2 messages
}

@test "messages: partitioned and non-blocking exchanges, where the MPI has them" {
    each_mpi scenario 2 newer-messages
}

@test "requests: outcomes, persistence, cancellation and shared handles" {
    each_mpi scenario 2 requests
}

@test "fruitless polls fold, and the one that succeeds has its outcome" {
    each_mpi scenario 2 polls
}

@test "one-sided calls and their epochs" {
    each_mpi scenario 2 windows
}

@test "file calls, without the calls that MPI makes inside them" {
    each_mpi scenario 2 files
}

@test "bad arguments get the library's own error, under a name that no ABI changes" {
    each_mpi scenario 2 errors
}

persistent_error() {
    local untraced traced
    untraced=$(launch 2 "$programs/scenarios" persistent-error)
    traced=$(launch_traced 2 "$programs/scenarios" persistent-error)
    [[ $untraced == [01][01] ]]
    assert_equal "$traced" "$untraced"
    assert_equal "$(sql "SELECT value FROM property WHERE name = 'mpi.counters'")" \
        "$([[ $mpi != *openmpi ]] || echo incomplete)"
}

@test "a wait that ignores its statuses still reports a persistent receive's error" {
    each_mpi persistent_error
}

@test "a call that its error handler jumps out of gives its number back, and hides no later call" {
    each_mpi scenario 1 escapes
}

unseen_objects() {
    scenario 1 unseen-objects
    assert_equal "$(sql 'SELECT layer FROM blind_spot ORDER BY 1')" $'mpi-communicators\nmpi-requests'
}

@test "using a communicator or a request from an unseen call leaves a blind spot" {
    each_mpi unseen_objects
}

@test "calls from callbacks are recorded as children, even after a tail call" {
    each_mpi scenario 1 callbacks
}

fatal() {
    run ! launch_traced 1 "$programs/scenarios" "$1"
    trace_meets_expectations
}

@test "a fatal error leaves its call on record" {
    each_mpi fatal fatal-error
}

@test "MPI_Abort is on record" {
    each_mpi fatal abort
}

hang() {
    launch_traced 3 "$programs/scenarios" hang >/dev/null 2>&1 3>&- &
    local launcher=$!
    local stuck="SELECT pid FROM calls WHERE end_ns IS NULL AND name IN
        ('MPI_Allreduce', 'MPI_Wait', 'MPI_Comm_create_group')"
    local pids=()
    while [ "${#pids[@]}" -lt 3 ]; do
        kill -0 "$launcher"
        mapfile -t pids < <(sql "$stuck")
    done
    # The launcher may end the others as soon as the first has gone.
    kill -KILL "${pids[@]}" 2>/dev/null || true
    wait "$launcher" || true
    trace_meets_expectations
}

@test "a killed job's open calls have their communicators, peers and buffers" {
    each_mpi hang
}

device_buffers() {
    ulimit -c 0
    run ! launch_traced 1 "$programs/device-reduce"
    assert_equal "$(sql "SELECT role, kind, bytes, end_ns FROM buffers JOIN calls ON id = call
        WHERE name = 'MPI_Allreduce'")" $'sendbuf|device|524288|\nrecvbuf|device|524288|'
}

@test "GPU memory is known as such in the call that it crashes, in an MPI that cannot read it" {
    each_mpi device_buffers
}

threads() {
    scenario 2 threads
    assert_equal "$(sql "SELECT count(*), count(DISTINCT thread) FROM calls WHERE name = 'MPI_Isend'")" '240|6'
    assert_equal "$(sql "SELECT DISTINCT count FROM counter WHERE peer NOT NULL")" 40
    assert_equal "$(sql "SELECT count(*) FROM call c JOIN calls USING (id)
        WHERE name IN ('MPI_Irecv', 'MPI_Isend', 'MPI_Comm_split', 'MPI_Type_contiguous')
        AND superseded_ns IS NULL")" 0
}

@test "threads make and use communicators, datatypes and requests at once" {
    each_mpi threads
}

endurance() {
    local pages
    pages=$(P2PTRACE_MAX_SIZE=2M launch_traced 1 "$programs/scenarios" endurance)
    echo "grew by $pages pages"
    [ "$pages" -lt 64 ]
    assert_equal "$(sql "SELECT dropped_calls > 400000, lost_facts FROM process")" '1|0'
    assert_equal "$(sql "SELECT name FROM calls WHERE name IN ('MPI_Comm_dup', 'MPI_Type_vector')
        OR (name = 'MPI_Irecv' AND args ->> 'tag' = 77)" | paste -sd' ')" 'MPI_Comm_dup MPI_Type_vector MPI_Irecv'
    assert_equal "$(sql "SELECT kind, count FROM counter WHERE comm = '0x1' ORDER BY 1" | paste -sd' ')" \
        'collective|40001 recv|40000 send|40000'
}

@test "a full journal keeps what is still live and counts exactly, and memory stays flat" {
    each_mpi endurance
}

many_tags() {
    P2PTRACE_MAX_SIZE=4M launch_traced 1 "$programs/scenarios" many-tags
    assert_equal "$(sql "SELECT value FROM property WHERE name = 'mpi.counters'")" incomplete
    assert_equal "$(sql "SELECT args ->> 'sendtag', sequence FROM call JOIN calls USING (id)
        WHERE name = 'MPI_Sendrecv_replace' ORDER BY id DESC LIMIT 2")" $'0|2\n4999|'
}

@test "counters stop at their share of the journal, and the trace says so" {
    each_mpi many_tags
}
