#!/usr/bin/env bats
# For `make sanitize-threads`: ThreadSanitizer finds no race in the library.

load ../e2e/helpers

setup() {
    common_setup
    PROGRAM=$BUILD/threads/tests/guest/races
    export P2PTRACE_QUIET=1 P2PTRACE_MAX_SIZE=1M P2PTRACE_STALL=0.05 P2PSIM_PENDING=3
    # The simulator and MPI are not instrumented, and the simulator's locks would hide races by ordering the threads.
    printf 'called_from_lib:%s\n' libcuda.so.1 libcudart.so.13 libnccl.so.2 >suppressions
    export TSAN_OPTIONS="ignore_noninstrumented_modules=1 suppressions=suppressions atexit_sleep_ms=0"
}

# no_race STATUS COMMAND...: without address randomisation, which can leave the sanitizer no room.
no_race() {
    run setarch -R env LD_PRELOAD="$BUILD/threads/libp2ptrace.so" "${@:2}"
    refute_contains "$output" ThreadSanitizer
    assert_equal "$status $(sql "SELECT damaged_records, (SELECT count(*) FROM watch) FROM process")" "$1 0|1"
}

total() {
    sql "SELECT sum(calls) FROM site WHERE name = '$1'"
}

@test "threads allocate, copy, reduce, poll and fail while the journal wraps" {
    no_race 0 "$PROGRAM" works_in_a_crowd
    assert_equal "$(total ncclAllReduce) $(sql "SELECT dropped_calls > 0 FROM process")" "2400 1"
}

@test "threads exchange messages, and make datatypes and communicators" {
    # UCX's hooks and the sanitizer's cannot both have mmap.
    UCX_TLS=self,sm UCX_MEM_EVENTS=n no_race 0 "$PROGRAM-mpi" works_in_a_crowd
    assert_equal "$(total MPI_Waitall) $(sql "SELECT dropped_calls > 0 FROM process")" "2400 1"
}

@test "stacks are saved and a spooled journal is copied while threads call" {
    P2PTRACE_SPOOL=node no_race 0 "$PROGRAM" stalls_in_a_crowd
    assert_equal "$(sql "SELECT count(*) >= 7 FROM sample WHERE reason = 'stall'")" 1
}

@test "threads load and unload plugins while others call" {
    no_race 0 "$PROGRAM" loads_among_callers "$BUILD"/tests/guest/plugin-{a,b}.so
    [ "$(total cuInit)" -ge 200 ]
}

@test "threads come and go" {
    no_race 0 "$PROGRAM" has_brief_threads 400
    assert_equal "$(total cudaRuntimeGetVersion)" 401
}

@test "the process exits while threads call" {
    no_race 8 "$PROGRAM" exits_among_callers
    [ "$(total cudaRuntimeGetVersion)" -ge 4 ]
}
