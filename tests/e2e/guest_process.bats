#!/usr/bin/env bats
# Children, threads, signals and exits are as they would be untraced, and the calls among them are on record.
# shellcheck disable=SC2317 # each_api calls the functions that it is given

# shellcheck source=../programs/guest/helpers.bash
source "$BATS_TEST_DIRNAME/../programs/guest/helpers.bash"

@test "children by vfork, posix_spawn and system record apart, and one that cannot start ends nothing" {
    check() {
        P2PTRACE_LAUNCH=one unharmed 0 "$PROGRAM" spawns "$GUEST/cuda"
        assert_equal "$(grep -v 'done' <<<"$output" | xargs)" "vfork 0 vfork 0x900 posix_spawn 0 posix_spawn 2 system 0x400"
        assert_equal "$(sql "SELECT count(*), exit_code FROM calls JOIN process USING (pid)
            WHERE name IN ('$CALL', 'cudaRuntimeGetVersion') GROUP BY pid" | xargs)" "2|0 2|0 2|0 2|0"
    }
    each_api "cuda nccl openmpi mpich" check
}

@test "a child that is forked inside a call returns through it" {
    check() {
        unharmed 0 "$PROGRAM" forks_inside_a_call
        assert_equal "$output $(counts) $(counts_of "$CALLER")" "0x300 1 1 1 0"
    }
    each_api "cuda static mpich" check
}

@test "_exit flushes nothing and leaves the calls in the journal" {
    unharmed 6 "$PROGRAM" exits_quickly
    assert_equal "$output$(counts) $(find p2ptrace-out -name '*.journal' | wc -l)" "2 1"
}

@test "exit from inside a call, and the library's end from an exit handler, are recorded" {
    check() {
        unharmed 0 "$PROGRAM" ends_in_a_handler
        assert_equal "$output $(counts)" "ended 1"
    }
    each_api "cuda static nccl openmpi mpich" check
    use_api cuda
    unharmed 5 "$PROGRAM" exits_inside_a_call
    assert_equal "$output $(sql "SELECT exit_code, depth > 0 FROM calls, process WHERE name = '$CALL'")" "flushed 5|1"
}

@test "calls from a library's constructor, which runs before ours, and from its destructor are recorded" {
    unharmed 0 "$GUEST/early" calls 1
    assert_equal "$(sql "SELECT name FROM calls WHERE depth = 0" | xargs)" "cuDriverGetVersion $CALL cuDeviceGetCount"
}

@test "the library keeps no descriptor, and writes to none of the program's once all are closed" {
    unharmed 0 "$PROGRAM" lists_descriptors
    assert_equal "$(counts)" 1
    unharmed 0 "$PROGRAM" closes_everything
    assert_equal "$(xargs <own) $(counts)" "mine mine 20001"
}

@test "the watchdog steps out while the program changes its namespaces" {
    need_namespaces
    LAUNCH=(unshare --map-root-user --mount)
    unharmed 0 "$PROGRAM" changes_namespaces "$PWD"
    assert_equal "${lines[*]} $(counts) $(cat threads)" "0 0 9 2 3"
}

@test "a program that gives up root keeps what it has recorded" {
    setpriv --reuid 65534 --regid 65534 --clear-groups true 2>/dev/null || skip "only root can give up root"
    behaves 0 "$PROGRAM" drops_root
    said_once "Permission denied"
    assert_equal "${lines[*]: -2} $(sql "SELECT sum(calls) FROM site WHERE name = '$CALL'")" "0 0 20001"
}

@test "setgid and setuid pass through the watchdog's threads, and before glibc 2.34 meet no second C library" {
    run -0 traced "$GUEST/stand-ins" sets_its_ids
    assert_equal "$(counts)" 2
    GLIBC_VERSION=2.28 unharmed 0 "$GUEST/stand-ins" sets_its_ids
    assert_equal "$output $(counts) $(find p2ptrace-out -name '*.db' | wc -l)" "1 2 1"
}

@test "a child that is forked after the first call finds no thread half started, as under AddressSanitizer" {
    run -0 traced "$GUEST/stand-ins" forks_after_its_first_call
    assert_equal "$output" "2 threads, of which 0 were starting"
}

@test "a context that gets the handle of one that is gone is on its own GPU" {
    unharmed 0 "$GUEST/stand-ins" reuses_a_context_handle
    assert_equal "$(sql "SELECT device FROM calls WHERE name = 'cuCtxSynchronize'" | xargs)" "0 1"
}

@test "threads that are still calling at exit change nothing" {
    check() {
        unharmed 8 "$PROGRAM" exits_among_callers
        # While one thread waits for a core, the others can overwrite all of its calls.
        assert_equal "$(sql "SELECT count(DISTINCT thread) BETWEEN iif(dropped_calls, 1, 4) AND 4, exit_code, damaged_records
            FROM calls, process")" "1|8|0"
    }
    P2PTRACE_MAX_SIZE=4M each_api "cuda nccl" check
}

@test "ten thousand brief threads are recorded, and leave no memory behind" {
    unharmed 0 "$PROGRAM" has_brief_threads 10000
    assert_equal "$output $(counts)" "1 10001"
}

@test "a thread with the smallest stack can make the first call, and exit" {
    check() {
        unharmed 4 "$PROGRAM" has_a_small_stack
        assert_equal "$(counts) $(find p2ptrace-out -name '*.db' | wc -l)" "20000 1"
    }
    each_api "cuda static nccl" check
}

@test "a call from a thread's last destructor is recorded" {
    unharmed 0 "$PROGRAM" calls_from_a_key_destructor
    assert_equal "$(counts)" 3
}

@test "no traced call is a cancellation point" {
    check() {
        unharmed 0 "$PROGRAM" is_cancelled_between_calls "$@"
        assert_equal "$(counts)" 20001
    }
    each_api "cuda static nccl" check
    each_api mpich check started
}

@test "an exception, a longjmp or a cancellation passes through a call, which ends as unwound" {
    check() {
        local scenario
        for scenario in is_cancelled_inside_a_call jumps_out_of_a_call throws_through_a_call; do
            unharmed 0 "$PROGRAM" "$scenario"
            assert_equal "$(sql "SELECT depth FROM calls WHERE name = '$CALL'")" 0
            assert_contains "$(p2ptrace show --name "$CALLER")" "= ? <unwound>"
        done
        assert_equal "${lines[*]}" "unwound unwound thrown"
    }
    each_api "cuda static openmpi mpich" check
}

@test "calls from signal handlers are recorded or counted, wherever the signals land" {
    check() {
        unharmed 0 "$PROGRAM" calls_from_handlers
        assert_equal "$(sql "SELECT count(*) + dropped_calls - (SELECT total(calls) FROM site WHERE name <> '$CALL'),
            damaged_records FROM call, process")" "$(cat count).0|0"
    }
    P2PTRACE_MAX_SIZE=1M each_api "cuda openmpi mpich" check
}

@test "a handler that leaves the library with its lock held keeps no other thread waiting" {
    local flags way
    # None, and SA_ONSTACK.
    for flags in 0 0x8000000; do
        for way in out exit; do
            behaves 0 timeout 60 "$GUEST/own-libraries" times_out $way $flags
            said_once "recording ends here"
            assert_equal "$(sql "SELECT dropped_calls > 0, damaged_records FROM process")" "1|0"
        done
        unharmed 0 "$GUEST/own-libraries" times_out within $flags
        assert_equal "$(counts)" 60001
    done
}

@test "handlers that pass a signal on to one another each get it once, however they were installed" {
    unharmed 7 "$PROGRAM" chains_bus_handlers
}

@test "a handler on a small stack can call and exit" {
    unharmed 15 "$PROGRAM" exits_on_a_signal_stack 6
    assert_equal "$(counts) $(find p2ptrace-out -name '*.db' | wc -l)" "2 1"
}

@test "a program that lives on faults gets each, and passes a real one on to the default action" {
    unharmed 139 "$PROGRAM" lives_on_faults
    assert_equal "$output $(counts) $(sql "SELECT signal FROM sample")" "100 1 101 11"
}

@test "a crash still dumps core" {
    [[ $(cat /proc/sys/kernel/core_pattern) != [/\|]* ]] || skip "this system keeps core files elsewhere"
    ulimit -S -c unlimited 2>/dev/null || skip "core files are forbidden"
    unharmed 0 "$PROGRAM" dumps_core
    assert_equal "$output $(counts) $(sql "SELECT signal FROM sample")" "0x86 1 6"
}

@test "a program's own malloc, which may make calls itself, is not used once it has shut down" {
    unharmed 0 "$GUEST/own-libraries" has_its_own_malloc 0
    assert_equal "$(counts)" 20000
    unharmed 0 "$GUEST/own-libraries" has_its_own_malloc 1
    assert_equal "$(counts)" 20001
}

@test "a program's own SQLite is neither started nor used" {
    need_glibc 34 "the system's SQLite is shared"
    unharmed 0 "$GUEST/own-libraries" has_its_own_sqlite
    assert_equal "$output $(sqlite3 p2ptrace-out/*/*.db "SELECT count(*) FROM calls WHERE name = '$CALL'")" "1 2"
}

@test "NVML that hangs holds up neither the call nor the exit" {
    LD_LIBRARY_PATH=$GUEST/hung:$LD_LIBRARY_PATH unharmed 0 "$BUILD/tests/peer-enable-static"
    assert_equal "$(sql "SELECT value FROM property WHERE name = 'nvml'") $(counts_of cudaDeviceEnablePeerAccess)" \
        "it did not answer in time 2"
}

@test "planted secrets and the contents of buffers and kernel arguments are in no file, and none is open to others" {
    use_api mpich
    umask 000
    NCCL_API_TOKEN=qzjx1 SLURM_JWT=qzjx2 P2PTRACE_SPOOL=node unharmed 0 "$GUEST/private" handles_private_data --token=qzjx3
    assert_equal "$(sql "SELECT DISTINCT name FROM calls JOIN buffers ON call = id WHERE depth = 0 AND name NOT GLOB '*Malloc*'" | xargs)" \
        "cudaMemcpy cudaMemcpyAsync cudaLaunchKernel ncclAllReduce MPI_Sendrecv MPI_Allreduce"
    run -1 grep -Ra -e qzjx -e xjzq node p2ptrace-out merged.db
    p2ptrace recover
    run -1 grep -Ra qzjx node p2ptrace-out
    assert_equal "$(find node p2ptrace-out ! -type l -perm -o+w)" ""
}
