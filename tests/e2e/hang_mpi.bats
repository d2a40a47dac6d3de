#!/usr/bin/env bats
# Hangs in MPI. Each is read while it runs, and again after it is ended.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

@test "a collective skipped on a sub-communicator" {
    hangs 4 skipped_on_sub_communicator deadlock 1 3
    assert_equal "$(group_of 1 '[.name, .waits_for] | tojson')" '["MPI_Allreduce",[3]]'
}

@test "a rank that never reaches a collective" {
    hangs 3 late_for_collective missing-rank 1
    assert_equal "$(alarms | cut -d' ' -f1,2)" "warning hang"
}

@test "different collectives" {
    hangs 3 different_collectives deadlock 0 1 2
    assert_equal "$(told '.groups[0].ranks | tojson')" "[2]"
    assert_equal "$(alarms | wc -l)" 1
}

@test "different roots" {
    hangs 2 different_roots deadlock 0 1
    report_has root
}

@test "collectives on two communicators in opposite orders" {
    hangs 2 communicators_swapped deadlock 0 1
}

@test "a communicator's constructor skipped" {
    hangs 3 skipped_constructor deadlock 1 2
}

@test "a non-blocking collective" {
    hangs 3 non_blocking_collective deadlock 0 2
    report_has MPI_Iallreduce
}

@test "a gather that one rank has left and another has not entered" {
    hangs 3 gather_half_done missing-rank 2
}

@test "a barrier on an intercommunicator" {
    hangs 3 intercommunicator_barrier missing-rank 1
}

@test "receives on an intercommunicator" {
    hangs 3 intercommunicator_receives deadlock 1 2
}

@test "a neighbourhood collective waits for neighbours alone" {
    hangs 4 neighbours deadlock 0 1
}

@test "a rank that finalized early" {
    hangs 3 finalized_early missing-rank 2
    assert_equal "$(group_of 2 .name)" MPI_Finalize
}

@test "a cycle of sends, with bystanders" {
    hangs 5 send_cycle deadlock 1 2 3
    assert_equal "$(alarms | cut -d' ' -f1,2)" "error hang"
    report_has MPI_Sendrecv
    refute_contains "$(told .notes[])" MPI_Barrier
}

@test "two separate cycles" {
    hangs 5 two_cycles deadlock 0 1 3 4
}

@test "a wrong tag" {
    hangs 2 wrong_tag deadlock 0 1
    report_has tag=71 tag=17
}

@test "a wrong tag on a message that was buffered" {
    hangs 2 wrong_tag_buffered missing-rank 0
    report_has "tag 71" tag=17
}

@test "a wrong neighbour" {
    hangs 3 wrong_neighbour deadlock 0 1
    assert_contains "$(told '.notes[] | select(contains("sent rank 2"))')" "steps.c:$(line_of "$SOURCES/steps.c" WRONG)"
}

@test "a wrong communicator" {
    hangs 2 wrong_communicator deadlock 0 1
    report_has communicator
}

@test "MPI_Waitall on a receive that is never sent" {
    hangs 3 waitall_never_sent deadlock 0 2
    assert_equal "$(group_of 0 '.waits_for | tojson')" "[2]"
}

@test "MPI_Waitany that a free rank could end" {
    hangs 3 waitany_with_a_way_out missing-rank 2
}

@test "MPI_Waitany that nobody can end" {
    hangs 4 waitany_with_no_way_out deadlock 0 1 2
}

@test "a wildcard receive that a free rank could end" {
    hangs 3 wildcard_with_a_way_out missing-rank 2
}

@test "a wildcard receive that no member can end" {
    hangs 3 wildcard_with_no_way_out deadlock 1 2
}

@test "a loop on MPI_Test" {
    hangs 3 test_loop deadlock 0 1
    assert_equal "$(group_of 0 .state)" polling
}

@test "a loop on MPI_Iprobe for two sources in turn" {
    hangs 3 iprobe_loop missing-rank 2
}

@test "a rank that polled and then went elsewhere" {
    hangs 2 polled_and_left missing-rank 0
    assert_equal "$(group_of 0 .state)" outside
}

@test "MPI_Probe" {
    hangs 2 probe deadlock 0 1
}

@test "MPI_Ssend head to head" {
    hangs 2 synchronous_sends deadlock 0 1
}

@test "MPI_Sendrecv of which only the send is matched" {
    hangs 3 sendrecv deadlock 0 2
}

@test "persistent requests started once too often" {
    hangs 2 persistent_round_too_many deadlock 0 1
}

@test "a chain of waits that ends in a rank's own loop" {
    hangs 3 chain_to_loop missing-rank 2
    assert_equal "$(group_of 2 '"\(.state) \(.function) \(.sample.state)"')" "outside chain_to_loop spinning"
}

@test "a chain of waits that ends in a read" {
    hangs 3 chain_to_read missing-rank 0
    assert_equal "$(group_of 0 '.sample | "\(.state) \(.system_call) \(.file)"')" "blocked read $(pwd -P)/gate"
}

@test "a fence skipped" {
    hangs 3 skipped_fence deadlock 0 2
}

@test "a window's access that is never completed" {
    hangs 3 access_never_completed deadlock 0 2
}

@test "a window that is never posted" {
    hangs 2 window_never_posted deadlock 0 1
}

@test "a window's lock that is never released" {
    hangs 3 lock_held deadlock 1 2
}

@test "a cycle in which every thread receives" {
    hangs 2 every_thread_receives deadlock 0 1
}

@test "a cycle through a thread that is being joined" {
    hangs 2 cycle_through_join deadlock 0 1
}

@test "a helper thread's polling does not hide a cycle" {
    hangs 2 cycle_beside_polling_thread deadlock 0 1
}

@test "a helper thread's polling does not hide a busy rank" {
    hangs 2 busy_beside_polling_thread missing-rank 1
}

@test "a thread that has only asked a question may yet break a cycle" {
    hangs 2 cycle_beside_computing_thread missing-rank 0
}

@test "a rank is shown at the line of the thread that its main thread waits for" {
    hangs 2 worker_thread_loops missing-rank 1
    assert_equal "$(group_of 1 .line)" "$(line_of "$SOURCES/steps.c" ENDLESS)"
}

@test "mpif.h: a collective skipped" {
    PROGRAM=header hangs 3 fortran_skipped_collective deadlock 1 2
}

@test "mpif.h: a loop on MPI_Test" {
    PROGRAM=header hangs 2 fortran_test_loop deadlock 0 1
}

@test "use mpi: a rank in its own loop" {
    PROGRAM=module hangs 2 fortran_own_loop missing-rank 1
}

@test "use mpi_f08: MPI_Waitall on a receive that is never sent" {
    PROGRAM=f08 hangs 3 fortran_waitall deadlock 0 2
}

@test "use mpi_f08: a collective skipped" {
    PROGRAM=f08 hangs 3 fortran_skipped_collective deadlock 1 2
}

# beside_busy_rank RANKS SCENARIO VERDICT [CULPRIT]...: the last rank never stalls.
beside_busy_rank() {
    hurry_launcher
    start_job "$1" "$PROGRAMS/$mpi/c" "$2"
    await_stall $(($1 - 1))
    judge_job "${@:2}"
}

@test "a long wait for a rank that is making progress is no hang" {
    P2PTRACE_STALL=1 in_turn beside_busy_rank 2 waiting_for_busy_rank no-hang
}

@test "a rank that is making progress does not hide a cycle" {
    P2PTRACE_STALL=1 in_turn beside_busy_rank 3 cycle_beside_busy_rank deadlock 0 1
}

python_cycle() {
    hurry_launcher
    start_job 3 /usr/bin/python3 -B "$SOURCES/cycle.py"
    await_stall
    judge_job - deadlock 0 1
}

@test "mpi4py, which Debian builds for Open MPI alone" {
    ONLY_MPI=openmpi in_turn python_cycle
}

cycle_that_is_broken() {
    start_job 2 "$PROGRAMS/$mpi/c" thread_can_break_cycle
    await_stall
    judge_running thread_can_break_cycle missing-rank 0
    echo >gate
    await_end
    read_verdict
    assert_verdict no-hang
    assert_equal "$job_status $(alarms)" "0 "
}

@test "a cycle that a second thread can still break is no deadlock, and no hang once it has" {
    in_turn cycle_that_is_broken
}
