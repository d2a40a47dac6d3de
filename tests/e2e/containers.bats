#!/usr/bin/env bats
# Ranks in pid namespaces of their own, which are all process 1.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

APART=(unshare --map-root-user --pid --fork --kill-child --mount-proc)
# Ranks often start in one tick of the kernel's clock. This has them always seem to.
# shellcheck disable=SC2016 # for the inner shell
SAME_BIRTH='stat=$(mktemp) && awk "{ \$22 = 4711; print }" /proc/1/stat >"$stat" && mount --bind "$stat" /proc/1/stat'
NO_PROC='mount -t tmpfs none /proc/1'

all_are_in_the_deadlock() {
    read_verdict 2>/dev/null
    [ "$(told '[.verdict, ([.groups[].ranks[]] | unique | length)] | join(" ")')" = "deadlock 4" ]
}

# hang_apart SETUP: leaves the journals of a job whose ranks each ran that command first.
hang_apart() {
    "${APART[@]}" sh -c "$1" 2>/dev/null || skip "this system refuses pid namespaces, or mounts in their /proc"
    mpi=openmpi
    # Open MPI's shared memory crashes between ranks with one pid, traced or not.
    start_job 4 env OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
        "${APART[@]}" sh -c "$1"' && exec "$@"' sh "$PROGRAMS/openmpi/c" skipped_on_sub_communicator
    PAUSE=0.2 await_in_job all_are_in_the_deadlock
    family_of "$job" >pids
    destroy_job
}

# assert_four_ranks [TRACE]
assert_four_ranks() {
    read_verdict "$@"
    assert_verdict deadlock 1 3
    assert_equal "$(told '[.groups[].ranks[]] | unique | tojson')" "[0,1,2,3]"
    assert_equal "$(report '[.unfinished[].ranks[]] | unique | tojson' "$@")" "[0,1,2,3]"
    p2ptrace export -o - "$@" >timeline.json
    assert_equal "$(jq '[.traceEvents[] | select(.name == "MPI_Comm_split") | .pid] | unique | length' timeline.json)" 4
}

assert_four_ranks_however_read() {
    assert_four_ranks
    p2ptrace merge -o whole.db
    assert_four_ranks whole.db
    p2ptrace recover
    find p2ptrace-out -name '*.journal' -delete
    assert_four_ranks
}

@test "ranks with one pid and one birth are told apart by their namespaces" {
    hang_apart "$SAME_BIRTH"
    assert_equal "$(sql "SELECT count(*), pid, birth FROM process GROUP BY pid, birth")" "4|1|4711"
    assert_four_ranks_however_read
}

@test "ranks with one pid that cannot see their namespaces are told apart by the launcher" {
    hang_apart "$NO_PROC"
    assert_equal "$(sql "SELECT count(*), pid FROM process GROUP BY pid")" "4|1"
    assert_equal "$(sql "SELECT count(*) FROM property WHERE name = 'namespace.pid' AND value + 0")" 0
    assert_four_ranks_however_read
}
