#!/usr/bin/env bats
# The watchdog: the heartbeat, stacks at a stall, and how a process ended.

load helpers
load ../programs/watchdog/helpers

setup() {
    common_setup
    export P2PTRACE_QUIET=1 P2PTRACE_STALL=0.05
    PROGRAM=$BUILD/tests/watchdog-O2
    SOURCES=$BATS_TEST_DIRNAME/../programs/watchdog
    JOB=
    ulimit -c 0
}

teardown() {
    [ -z "$JOB" ] || kill_job
}

start_job() {
    rm -rf p2ptrace-out
    LD_PRELOAD=$BUILD/libp2ptrace.so "$@" 3>&- &
    JOB=$!
}

kill_job() {
    local pid
    for pid in $(sql "SELECT pid FROM process") "$JOB"; do kill -9 "$pid" 2>/dev/null || true; done
    wait "$JOB" 2>/dev/null || true
    JOB=
}

# Waits until a query gives 1, for as long as the job runs.
await() {
    until [ "$(sql "$1")" = 1 ]; do
        kill -0 "$JOB"
        sleep 0.05
    done
}

# await_samples CALL [PROCESSES]: taken after that call has returned. The watchdog's own note of progress lags by a beat.
await_samples() {
    await "SELECT count(DISTINCT process) = ${2:-1} FROM sample WHERE time_ns > (SELECT max(calls.end_ns)
        FROM calls JOIN call USING (id) WHERE name = '$1' AND call.process = sample.process)"
}

at() {
    line_of "$SOURCES/$1" "$2 \(\*/\)\?$"
}

same_when_traced() {
    rm -rf p2ptrace-out
    run "$@"
    local untraced="$status $output"
    run traced "$@"
    assert_equal "$status $output" "$untraced"
}

@test "at a stall each thread has its line, its state, and its system call with the file" {
    local style
    for style in O0 O2 frame-pointers; do
        start_job "$BUILD/tests/watchdog-$style" crowd
        await_samples cudaDeviceSynchronize
        kill_job
        assert_equal "$(sampled "NOT is_main ORDER BY name" "name, state, system_call, file, line, functions")" "\
controller|blocked|ioctl|anon_inode:seccomp notify|$(at stalls.c IOCTL)|controller
locker|blocked|futex||$(at stalls.c FUTEX)|locker
$(sampled "name = 'napper'" "'napper|spinning', system_call, '', $(at stalls.c NAP), 'napper'")
poller|blocked|poll|$PWD/fifo|$(at stalls.c POLL)|poller
reader|blocked|read|$PWD/fifo|$(at stalls.c READ)|read_fifo reader"
        assert_equal "$(sampled is_main "state, quality, system_call, line, functions")" \
            "spinning|complete||$(at stalls.c OWN_LOOP)|loop_in_own_code crowd main"
        assert_equal "$(sampled "name = 'reader'" "quality, note IS NULL")" "$([ $style = O2 ] && echo "complete|1" || echo "inferred|0")"
        assert_equal "$(sql "SELECT count(DISTINCT time_ns), min(time_ns) - progress_ns > 49000000, stall_ns FROM sample, watch")" "1|1|50000000"
    done
}

@test "a thread blocked inside a traced call has the library's frames and the program's, and none of ours" {
    local style
    mkfifo gate
    exec 7<>gate
    for style in O0 O2; do
        P2PSIM_BLOCK=cuMemAlloc:gate start_job "$BUILD/tests/watchdog-$style" inside_call
        await "SELECT count(*) FROM sample WHERE system_call = 'read'"
        kill_job
        assert_equal "$(sampled is_main "state, file, functions GLOB '* inside_call main'")" "blocked|$PWD/gate|1"
        assert_equal "$(sql "SELECT count(*) FROM frame JOIN sample USING (stack) WHERE line = $(at stalls.c INSIDE_CALL)
            AND function = 'inside_call'")" 1
        assert_equal "$(sql "SELECT count(*) FROM frame JOIN module ON id = module WHERE path GLOB '*/libp2ptrace.so'")" 0
    done
}

@test "a secret in the name of a file that a thread waits on is blanked" {
    mkfifo token=hunter2
    exec 7<>token=hunter2
    P2PSIM_BLOCK=cuMemAlloc:token=hunter2 start_job "$PROGRAM" inside_call
    await "SELECT count(*) FROM sample WHERE system_call = 'read'"
    assert_equal "$(sampled is_main file)" "$PWD/token=<hidden>"
    run -1 grep -r hunter2 p2ptrace-out
}

@test "a library opened after the last traced call is named in the stack" {
    start_job "$PROGRAM" in_new_library "$BUILD/tests/watchdog-plugin.so"
    await "SELECT count(*) FROM sample WHERE system_call = 'pause'"
    assert_equal "$(sampled is_main "quality, line")" "complete|$(at plugin.c IN_PLUGIN)"
}

@test "with the loader's lock and ours both held, stacks are saved and the heartbeat goes on" {
    start_job "$PROGRAM" holding_locks
    await "SELECT count(*) FROM sample, process WHERE system_call = 'futex' AND heartbeat_ns > time_ns + 2e8"
    assert_equal "$(sampled is_main line)" "$(at stalls.c LOCKED_OUT)"
}

@test "the journal is flushed after the samples, and the heartbeat outlasts a flush that hangs" {
    start_job env LD_PRELOAD="$BUILD/libp2ptrace.so $BUILD/tests/watchdog-plugin.so" "$PROGRAM" polls_a_stream
    await "SELECT heartbeat_ns > time_ns + 3e8 FROM sample, process"
    until [ -d flushing ]; do sleep 0.05; done
    await "SELECT heartbeat_ns > $(date +%s%N) + 1e8 FROM process"
}

@test "progress keeps up with the heartbeat in a busy process, and fruitless polls are none" {
    P2PTRACE_STALL=30 start_job "$PROGRAM" busy
    await "SELECT progress_ns > start_ns + 3e8 FROM watch, process"
    kill_job
    assert_equal "$(sql "SELECT heartbeat_ns >= progress_ns, longest_beat_ns > 45e6, (SELECT count(*) FROM sample) FROM watch, process")" "1|1|0"
    start_job "$PROGRAM" polls_a_stream
    await "SELECT last_ns > progress_ns + 3e8 AND EXISTS (SELECT 1 FROM sample) FROM watch, process"
}

@test "P2PTRACE_STALL=0 leaves the heartbeat and saves no stacks" {
    P2PTRACE_STALL=0 start_job "$PROGRAM" polls_a_stream
    await "SELECT heartbeat_ns > progress_ns + 4e8 FROM watch, process"
    assert_equal "$(sql "SELECT stall_ns, (SELECT count(*) FROM sample) FROM watch")" "0|0"
}

@test "time spent suspended is no stall" {
    P2PTRACE_STALL=1 start_job "$PROGRAM" polls_a_stream
    await "SELECT count(*) FROM watch"
    kill -STOP "$JOB"
    until are_stopped "$JOB"; do sleep 0.01; done
    sleep 1.1
    local continued
    continued=$(date +%s%N)
    kill -CONT "$JOB"
    await "SELECT count(*) FROM sample WHERE time_ns > $continued"
    assert_equal "$(sql "SELECT resumed_ns > $continued - 1e7, time_ns - resumed_ns > 0.99e9, longest_beat_ns < 1.01e9 FROM watch, sample")" "1|1|1"
}

@test "ranks that wait or poll in MPI are spinning, and only a poll that completes a request is progress" {
    local mpi
    for mpi in openmpi mpich; do
        rm -rf p2ptrace-out
        # On a busy machine, a rank that keeps yielding may never meet the tick that takes its stack.
        P2PTRACE_STALL=0.2 on_mpi $mpi 2 env OMPI_MCA_mpi_yield_when_idle=0 LD_PRELOAD="$BUILD/libp2ptrace.so" \
            "$BUILD/tests/watchdog-ranks-$mpi" TEST >log 2>&1 3>&- &
        JOB=$!
        await_samples MPI_Barrier 2
        await "SELECT (SELECT time_ns FROM sample JOIN process ON process.id = process WHERE rank = 1) > min(start_ns)
            FROM calls WHERE name = 'MPI_Iprobe'"
        kill_job
        assert_equal "$(sampled "is_main AND rank = 0" "state, line")" "spinning|$(at ranks.c RECEIVE)"
        assert_equal "$(sampled "is_main AND rank = 1" "state, functions GLOB '*main'")" "spinning|1"
        assert_equal "$(sql "SELECT progress_ns > (SELECT start_ns FROM calls WHERE name = 'MPI_Test' ORDER BY id LIMIT 1 OFFSET 39)
            FROM watch JOIN process ON id = process WHERE rank = 1")" 1
    done
}

@test "no sleep, poll or read is cut short, stall after stall" {
    run -0 traced "$PROGRAM" undisturbed
    assert_equal "$(sampled "name = 'zeros'" "state, quality, functions")" "spinning|complete|read_zeros"
    # The timer that older kernels get.
    run -0 traced setarch --uname-2.6 "$PROGRAM" blocks_signals 1
    assert_equal "$(sampled "reason = 'stall'" "state, quality")" "spinning|complete"
}

@test "a signal that the program handles, blocks or waits for is never taken" {
    local scenario
    for scenario in handles_every_signal "blocks_signals 0"; do
        # shellcheck disable=SC2086 # a scenario and its argument
        run -0 traced "$PROGRAM" $scenario
        assert_equal "$(sampled "reason = 'stall'" "state, quality, stack IS NULL, note GLOB '*handles or blocks*'")" "spinning|missing|1|1"
    done
    run -0 traced "$PROGRAM" blocks_signals 1
    assert_equal "$(sampled "reason = 'stall'" "state, quality")" "spinning|complete"
    run -0 traced "$PROGRAM" waits_for_signals
    run -0 traced "$PROGRAM" asks_about_signals
}

@test "a thread that is seen inside the watchdog's own handler is not taken for one that blocks every signal" {
    run -0 env LD_PRELOAD="$BUILD/libp2ptrace.so $BUILD/tests/watchdog-preempted.so" "$PROGRAM" has_a_stack_for_signals
    [ -d preempted ]
    assert_equal "$(sampled "reason = 'stall'" "state, quality")" "spinning|complete"
}

@test "the watchdog takes none of the program's descriptors, and needs none to stay open" {
    [ "$(printf '5.9\n%s\n' "$(uname -r)" | sort -V | head -n 1)" = 5.9 ] || skip "a thread needs Linux 5.9 for descriptors of its own"
    run -0 traced "$PROGRAM" counts_on_descriptors
}

@test "a library that goes while its frames are unwound only shortens the stack" {
    run -0 traced "$PROGRAM" loses_a_library "$BUILD/tests/watchdog-plugin.so"
    assert_equal "$(sampled "name = 'visitor'" "quality, line")" "partial|$(at plugin.c IN_PLUGIN)"
}

@test "an alternate stack is used only if the program's ordinary handlers use it" {
    local use
    for use in crashes signals; do
        run -0 traced "$PROGRAM" has_a_stack_for_$use
        assert_equal "$(sampled "reason = 'stall'" quality)" complete
    done
}

@test "a thread under a debugger gets no signal" {
    run -0 traced "$PROGRAM" is_debugged
    assert_equal "$(sampled "reason = 'stall'" "state, quality, note GLOB '*debugger*'")" "spinning|missing|1"
}

@test "where system calls are refused, the program ends as it would and the samples say what they lack" {
    run -134 traced "$PROGRAM" is_refused process_vm_readv
    assert_equal "$(sampled 1 "DISTINCT quality, note")" "partial|this system refuses process_vm_readv"
    run -134 traced "$PROGRAM" is_refused close_range,rt_tgsigqueueinfo
    assert_equal "$(sampled 1 "reason, quality" | xargs)" "stall|complete signal|complete"
}

@test "a child that is forked while stacks are unwound does not hang, and says if it has none" {
    run -0 traced timeout -s KILL 120 "$PROGRAM" forks_meanwhile 3
    assert_equal "$(sql "SELECT count(*) FROM process WHERE (id IN (SELECT process FROM blind_spot WHERE layer = 'stacks'))
        = (id IN (SELECT process FROM sample WHERE reason = 'exit' AND quality = 'complete'))")" 0
}

@test "the watchdog starts from a library's constructor, beside much thread-local data" {
    run -5 env LD_PRELOAD="$BUILD/libp2ptrace.so $BUILD/tests/watchdog-early.so" "$PROGRAM" exits EXIT
    assert_equal "$output$(sql "SELECT count(*) FROM watch")" 1
}

@test "the program's own last thread ends the process after pthread_exit from main" {
    same_when_traced "$PROGRAM" main_thread_leaves
    assert_equal "$status $output" "0 the last thread runs the exit handlers"
    run -0 traced "$PROGRAM" main_thread_leaves and_calls
    assert_equal "$output" "the last thread runs the exit handlers"
    assert_equal "$(sampled "reason = 'stall'" "is_main, state, functions GLOB '*outlive_main'")" "0|spinning|1"
    run -0 traced "$PROGRAM" only_a_thread_calls
}

@test "a forked child has a watchdog of its own" {
    run -0 traced "$PROGRAM" forks 1
    assert_equal "$(sql "SELECT count(*) FROM sample JOIN process ON process.id = process WHERE reason = 'stall'
        AND thread = pid AND process.exit_code = 3")" 1
}

@test "a thousand threads fit, and stalls take no more room as they recur" {
    run -0 traced "$PROGRAM" many_threads 1000 2
    assert_equal "$(sampled "reason = 'stall'" "count(*), sum(functions GLOB '*sleeper'), count(DISTINCT time_ns)")" "1001|1000|1"
    P2PTRACE_MAX_SIZE=1M run -0 traced "$PROGRAM" many_threads 500 6
    assert_equal "$(sql "SELECT count(*), lost_facts, damaged_records, min(time_ns) > (SELECT max(start_ns) FROM call)
        FROM sample, process WHERE reason = 'stall'")" "501|0|0|1"
}

@test "a spooled journal is copied out for as long as the stall lasts, and hides nothing newer" {
    P2PTRACE_STALL=0.5 P2PTRACE_SPOOL=$PWD/node start_job "$PROGRAM" recovers
    until [ -n "$(find p2ptrace-out -name '*.journal' -type f 2>/dev/null)" ]; do sleep 0.05; done
    local journal=(p2ptrace-out/*/*.journal) beat=0
    # Another node sees the copy alone.
    until [ "$beat" = 1 ]; do
        mkdir -p far && cp "${journal[0]}" far && rm -f far.db && p2ptrace merge far -o far.db >/dev/null
        assert_equal "$(sqlite3 far.db "SELECT count(*), damaged_records FROM sample, process")" "1|0"
        beat=$(sqlite3 far.db "SELECT heartbeat_ns > time_ns + 5e8 FROM sample, process")
        sleep 0.1
    done
    touch ask
    await "SELECT count(*) FROM calls WHERE name = 'cudaGetDeviceCount'"
    touch go
    until [ -L "${journal[0]}" ]; do sleep 0.05; done
    kill_job
    assert_equal "$(find p2ptrace-out -mindepth 2 -printf '%y')" l
    rm -r p2ptrace-out node
    P2PTRACE_SPOOL=node run -0 traced "$PROGRAM" many_threads 1 3
    assert_equal "$(find node -mindepth 1)$(find p2ptrace-out -mindepth 2 ! -name '*.db')" ""
}

@test "copying a spooled journal takes next to no memory" {
    P2PTRACE_SPOOL=node run -0 traced "$PROGRAM" has_a_long_journal
}

@test "a crash with no handler leaves its signal and line, and ends the process as it would untraced" {
    local how
    for how in SEGV BUS FPE ILL ABRT; do
        same_when_traced "$PROGRAM" crashes $how none
        assert_equal "$(sampled "reason = 'signal'" "signal + 128, is_main, quality, line")" "$status|1|complete|$(at endings.c $how)"
        assert_equal "$(kill -l "$status")" $how
    done
    same_when_traced "$PROGRAM" crashes NULL_CALL none
    assert_equal "$(sampled "reason = 'signal'" "address, quality, line")" "0|inferred|$(at endings.c NULL_CALL)"
    same_when_traced "$PROGRAM" watched_crash
    assert_equal "$output" "signal 11, code 1, address 0x10"
}

@test "handlers run and are reported as untraced, and a crash counts only if it takes the default action" {
    local style
    for style in one_shot "one_shot early" reset raise_later "raise_now early"; do
        # shellcheck disable=SC2086 # a style, and when to install it
        same_when_traced "$PROGRAM" crashes SEGV $style
        assert_equal "$(sampled "reason <> 'stall'" "signal, address, line, functions")" "11|16|$(at endings.c SEGV)|crash crashes main"
    done
    same_when_traced "$PROGRAM" crashes SEGV recover
    assert_equal "$status $(sampled "reason <> 'stall'" reason)" "0 exit"
    same_when_traced "$PROGRAM" crashes SEGV leave
    assert_equal "$(sampled "reason <> 'stall'" "reason, signal, exit_code, functions")" "exit|11|11|leave crash crashes main"
}

@test "a handler that is one of the library's exports is kept when the program saves and restores it" {
    same_when_traced "$PROGRAM" has_exit_as_handler
    assert_equal "$status" 15
}

@test "a thread that exits while another's crash is being saved does not hide the crash" {
    for _ in 1 2 3 4 5 6 7 8; do
        run -134 traced "$PROGRAM" exits_after_a_crash
    done
}

@test "a crash under the handlers of either MPI, or gfortran's, is on record for that rank alone" {
    local mpi how
    for mpi in openmpi mpich; do
        for how in "SEGV 11|16|$(at ranks.c CRASH)" "ABRT 6||$(at ranks.c ABORT)"; do
            rm -rf p2ptrace-out
            OMPI_MCA_odls_base_sigkill_timeout=0 run ! on_mpi $mpi 2 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$BUILD/tests/watchdog-ranks-$mpi" "${how% *}"
            assert_equal "$(sampled "reason = 'signal'" "rank, signal, address, line")" "1|${how#* }"
        done
        rm -rf p2ptrace-out
        OMPI_MCA_odls_base_sigkill_timeout=0 run ! on_mpi $mpi 1 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$BUILD/tests/watchdog-fortran-$mpi"
        assert_equal "$(sampled "reason = 'signal'" "signal, address, line")" "11|0|$(line_of "$SOURCES/crash.f90" CRASH)"
    done
}

@test "exit and _exit leave their code and line, and the signal whose handler called them" {
    local ending="reason <> 'stall'"
    same_when_traced "$PROGRAM" exits EXIT
    assert_equal "$(sampled "$ending" "reason, exit_code, signal, line")" "exit|5||$(at endings.c EXIT)"
    same_when_traced "$PROGRAM" exits QUICK
    assert_equal "$(sampled "$ending" "reason, exit_code, signal, line")" "exit|6||$(at endings.c QUICK)"
    assert_equal "$(sql "SELECT exit_ns IS NULL FROM process")" 1
    same_when_traced "$PROGRAM" exits HANDLER
    assert_equal "$(sampled "$ending" "exit_code, signal")" "15|15"
    same_when_traced "$PROGRAM" exits TERM
    assert_equal "$status $(sampled "$ending" "count(*)")" "143 0"
}

@test "sanitized programs fork and crash as they would untraced, and ThreadSanitizer gets no watchdog" {
    local sanitizer
    export ASAN_OPTIONS=detect_leaks=0
    run -0 traced setarch -R "$BUILD/tests/watchdog-address" forks 1
    assert_equal "$output" ""
    run -0 traced setarch -R "$BUILD/tests/watchdog-thread" forks 0
    assert_equal "$output$(sql "SELECT DISTINCT layer, (SELECT count(*) FROM watch) FROM blind_spot")" "watchdog|0"
    for sanitizer in address thread; do
        run ! traced setarch -R "$BUILD/tests/watchdog-$sanitizer" crashes SEGV none
        assert_contains "$output" "Sanitizer: SEGV"
    done
}

@test "a database of format 1 merges into format 2, with the new tables empty" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/mistakes-shared.tar.gz"
    assert_equal "$(sqlite3 raw/*.db "PRAGMA user_version")" 1
    p2ptrace merge raw -o new.db
    assert_equal "$(sqlite3 new.db "PRAGMA user_version; SELECT count(*) FROM watch UNION ALL SELECT count(*) FROM sample
        UNION ALL SELECT count(*) FROM call" | xargs)" "2 0 0 $(sqlite3 raw/*.db "SELECT count(*) FROM call")"
}

@test "a stall recorded on a real GPU keeps its stacks through another merge" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/stalled.tar.gz"
    p2ptrace merge merged.db -o again.db
    assert_equal "$(sqlite3 again.db "SELECT state, system_call, function FROM sample JOIN frame USING (stack)
        WHERE frame.file GLOB '*/watchdog.cu' AND reason = 'stall' ORDER BY thread" | xargs)" "spinning||main blocked|read|read_pipe"
}
