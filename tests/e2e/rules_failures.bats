#!/usr/bin/env bats
# failed-call, and processes that end before their time.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks

setup() {
    common_setup
}

@test "failed call: one finding for repeats and for the last error, quoting the count" {
    for runtime in shared static; do
        scenario bad_device "$runtime"
        assert_findings error device-ordinal-out-of-range
        assert_contains "$output" "$(place_of failures.c BAD_DEVICE)"
        assert_contains "$output" "sees 2 devices"
        assert_equal "$(report '.findings[0].count')" 3
    done
}

@test "failed call: an error that never reaches the driver is listed as not checked" {
    P2PTRACE_CUPTI=off scenario bad_device static
    assert_findings
    assert_contains "$output" "Not checked"
    assert_contains "$(report '.not_checked[].reason')" "cudaSetDevice past the count"
}

@test "failed call: later failures go under the first" {
    scenario cascade
    assert_findings error failed-call
    assert_equal "$(report '.findings[0].line')" "$(line_of "$SOURCES/failures.c" FIRST_FAILURE)"
    assert_contains "$output" "later, perhaps as a consequence"
}

@test "failed call: a long list of later failures is cut only on the screen, and keeps its last" {
    scenario long_cascade
    assert_findings error failed-call
    refute_contains "$output" "size=7"
    assert_contains "$output" "2 more failures"
    assert_contains "$output" "size=8"
    assert_contains "$(p2ptrace check --all)" "size=7"
    assert_contains "$(report '.findings[0].evidence[].call')" "size=7"
}

@test "failed call: every rank's later failures are listed, each once" {
    mpi_scenario mpich 2 fail_alike_then_apart
    assert_equal "$(report '.findings[].evidence[].text | select(startswith("later"))' | cut -d, -f1)" \
        $'later\nlater on rank 1'
}

@test "failed call: a failure that was handled does not take in later ones" {
    scenario cope_then_fail
    assert_findings error failed-call error failed-call
    assert_equal "$(report '.findings[1].line')" "$(line_of "$SOURCES/failures.c" FATAL)"
}

@test "failed call: a sticky error lists the kernels since the last clean synchronisation" {
    for route in shared:auto static:auto static:off; do
        P2PSIM_KERNEL_FAULT=_ZN6solver6faultyEPi P2PTRACE_CUPTI=${route#*:} scenario kernel_fault "${route%:*}"
        assert_findings error failed-call
        assert_contains "$output" "$(place_of failures.c STICKY)"
        assert_contains "$output" "$(place_of failures.c FAULTY)"
        assert_equal "$(report '[.findings[0].evidence[].text | capture("sation: (?<k>\\S+)").k] | join(" ")')" \
            "solver::faulty harmless"
    done
}

@test "failed call: a last error that no recorded call returned is a finding" {
    scenario bad_device
    sqlite3 "$(only_trace)" "DELETE FROM call WHERE id IN (SELECT id FROM calls WHERE name = 'cudaSetDevice')"
    assert_findings error failed-call
    assert_contains "$output" "revealed cudaErrorInvalidDevice"
}

@test "failed call: quiet for not-ready polls" {
    P2PSIM_PENDING=5 scenario healthy
    assert_quiet_about 600
}

@test "failed call: quiet for a child of a call that succeeded, or was dropped" {
    scenario healthy
    sqlite3 "$(only_trace)" "UPDATE payload SET result = 1, failed = 1
        WHERE id IN (SELECT payload FROM call WHERE depth > 0) AND id NOT IN (SELECT payload FROM call WHERE depth = 0)"
    assert_quiet_about 1
    sqlite3 "$(only_trace)" "DELETE FROM call WHERE depth = 0; UPDATE call SET parent = NULL"
    assert_quiet_about 1
}

@test "failed call: quiet for allocation retries" {
    for name in retry_allocation retry_after_evicting retry_work_and_quit; do
        scenario "$name"
        assert_quiet_about 2
    done
}

@test "failed call: an unrelated allocation is no retry, nor is one on the way out" {
    for name in ignore_shortage retry_and_quit; do
        scenario "$name"
        assert_findings error failed-call
    done
    run mpi_scenario mpich 1 give_up_for_memory
    assert_contains "$(report '.findings[0].message')" cudaErrorMemoryAllocation
}

@test "failed call: quiet for errors during exit" {
    scenario fail_during_exit
    assert_quiet_about 1
}

@test "failed call: quiet for a query that answers with an error" {
    scenario ask_about_host_pointer
    assert_quiet_about 1
}

@test "failed call: finding no GPU is a note if the program carries on" {
    export P2PSIM_DEVICES=0
    scenario look_for_gpu
    assert_findings note failed-call
    scenario try_a_gpu
    assert_findings note failed-call
    scenario need_gpu
    assert_findings error failed-call
}

@test "failed call: routine failures are notes only if cleared, in a process that exits with 0 or is killed later" {
    scenario try_things_and_clear
    assert_findings note failed-call note failed-call note failed-call note failed-call
    scenario try_things_until_killed
    assert_equal "$(report '[.findings[].severity] | join(" ")')" "note note note note"
    for name in try_things try_things_and_quit try_things_and_crash clear_bad_device; do
        scenario "$name"
        assert_equal "$(report '[.findings[].severity] | unique | join(" ")')" error
    done
}

@test "failed call: a refused query, and a smaller allocation whose clearing is not on record, are notes" {
    scenario ask_and_settle_for_less
    assert_findings note failed-call
    assert_contains "$output" cudaHostGetDevicePointer
    P2PTRACE_CUPTI=off scenario ask_and_settle_for_less static
    assert_findings note failed-call
    assert_contains "$output" OUT_OF_MEMORY
}

@test "failed call: a start that fails gets advice about the node" {
    P2PSIM_FAIL=cuInit:802 scenario try_a_gpu
    assert_contains "$(report '.findings[0].advice')" nvidia-fabricmanager
}

@test "failed call: a file that is not there is a note if the process exits with 0" {
    mpi_scenario mpich 1 try_files
    assert_findings note failed-call
    run mpi_scenario mpich 1 need_files
    assert_findings error failed-call
}

@test "failed call: a library's probes are quiet, and its failures count only if the run fails" {
    scenario library_probes
    assert_quiet_about 101
    scenario library_copes
    assert_findings note failed-call
    scenario library_gives_up
    assert_findings warning failed-call
    assert_contains "$output" "$(place_of failures.c INTO_LIBRARY)"
}

@test "failed call: one finding for all the ranks, as a range" {
    mpi_scenario mpich 4 device_by_rank
    assert_findings error device-ordinal-out-of-range
    assert_contains "$output" "ranks 2-3 at"
    assert_equal "$(report '.findings[0].ranks | tojson')" "[2,3]"
}

@test "failed call: an MPI error, on both MPIs" {
    for mpi in openmpi mpich; do
        mpi_scenario "$mpi" 2 negative_count
        assert_findings error failed-call
        assert_contains "$output" "MPI_Bcast failed with MPI_ERR_COUNT"
        assert_contains "$output" "$(place_of ranks.c NEGATIVE)"
    done
}

@test "failed call: an MPI_Abort that returned" {
    run mpi_scenario mpich 2 give_up
    p2ptrace merge -o returned.db
    sqlite3 returned.db "UPDATE call SET end_ns = start_ns WHERE end_ns IS NULL;
        UPDATE payload SET result = 0, result_name = 'MPI_SUCCESS' WHERE result IS NULL"
    assert_equal "$(report '.findings[].message' returned.db)" "MPI_Abort ended the job with code 3"
}

@test "failed call: MPI_Abort, unless it follows a reported error" {
    run mpi_scenario mpich 2 give_up
    assert_findings error failed-call
    assert_contains "$output" "MPI_Abort ended the job with code 3"
    assert_contains "$output" "rank 1 at $SOURCES/$(place_of ranks.c ABORT)"
    run mpi_scenario mpich 1 give_up_after_error
    assert_findings error peer-enable-wrong-device
}

@test "failed call: MPI_Abort is a note after another rank's error, but not after another job's" {
    export P2PTRACE_LAUNCH=both
    run mpi_scenario mpich 2 give_up_for_another_rank
    assert_findings error device-ordinal-out-of-range note failed-call
    assert_contains "$(report '.findings[0].message')" cudaSetDevice
    run mpi_scenario mpich 2 give_up
    assert_findings error device-ordinal-out-of-range error failed-call note failed-call
}

@test "failed call: an error that ends the process inside MPI is left to died-inside-call" {
    for mpi in openmpi mpich; do
        run mpi_scenario "$mpi" 1 fatal_error
        assert_equal "$(report '"\([.findings[].rule]) \(.not_checked)"')" '["died-inside-call"] []'
    done
}

@test "a process in a call is not called clean, running or killed" {
    block_in_synchronize env "LD_PRELOAD=$BUILD/libp2ptrace.so"
    run p2ptrace check
    kill_blocked
    assert_equal "$status" 3
    assert_contains "$output" "still running, inside cudaDeviceSynchronize"
    refute_contains "$output" "Not checked"
    run p2ptrace check
    assert_equal "$status" 3
    assert_contains "$output" "killed"
    assert_contains "$output" "$(place_of failures.c WAIT)"
}

@test "a process killed between calls is placed at its last" {
    scenario killed_between_calls
    assert_equal "$(report '"\(.verdict) \(.unfinished[0].line)"')" "unknown $(line_of "$SOURCES/failures.c" LAST_CALL)"
    assert_equal "$(report '.not_checked | length')" 0
}

@test "failed call: an asynchronous NCCL error, but not a poll that finds none" {
    scenario connect_on_one_gpu nccl
    sqlite3 "$(only_trace)" "DELETE FROM gpu" # so that ranks-share-gpu cannot explain it
    assert_findings error failed-call
    assert_contains "$output" "revealed ncclInvalidUsage"
    assert_contains "$output" "$(place_of communicators.c POLL)"
    assert_contains "$(p2ptrace show --failed)" "asyncError=ncclInvalidUsage"
    scenario connect_on_two_gpus nccl
    assert_findings
    refute_contains "$(p2ptrace show --failed)" asyncError
}

@test "failed call: a sticky error lists the NCCL calls since the last clean synchronisation" {
    scenario reduce_host_memory nccl
    assert_findings error failed-call
    assert_contains "$output" "synchronisation: ncclAllReduce"
    refute_contains "$output" ncclBroadcast
}
