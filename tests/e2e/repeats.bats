#!/usr/bin/env bats
# A call that repeats an earlier one's arguments reuses its decoding, but only while that is still true.

load helpers

@test "a handle or an address that has changed its meaning is decoded anew" {
    common_setup
    on_mpi mpich 1 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$BUILD/tests/recorder-repeats"
    assert_equal "$(sql "SELECT count(DISTINCT args) FROM calls WHERE name IN ('MPI_Bcast', 'MPI_Barrier')")" 2
    assert_equal "$(sql "SELECT bytes FROM buffers JOIN calls ON id = call WHERE name = 'MPI_Bcast'" | xargs)" "4 4 8 8 12 12"
    assert_equal "$(sql "SELECT count(DISTINCT json_extract(y.details, '$.comm_id')), group_concat(c.sequence) FROM calls
        JOIN call c USING (id) JOIN payload y ON y.id = c.payload WHERE name = 'MPI_Barrier'")" "3|1,2,1,2,1,2"
    assert_equal "$(sql "SELECT kind FROM buffers WHERE role = 'recvbuf'" | xargs)" "host pinned host"
}

@test "a call that differs only in its buffers gets their own addresses, kinds and allocations" {
    common_setup
    on_mpi mpich 1 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$BUILD/tests/recorder-repeats" moving >expected
    assert_equal "$(sql "SELECT args ->> 'buffer', address, kind, ifnull(allocation, 0) FROM calls JOIN call c USING (id)
        JOIN buffer USING (process, payload) WHERE name = 'MPI_Bcast' ORDER BY id")" "$(cat expected)"
    assert_equal "$(sql "SELECT kind, iif(role = 'recvbuf', address - min(address) OVER (PARTITION BY role), '')
        FROM buffers JOIN calls ON id = call WHERE name = 'MPI_Allreduce' ORDER BY id, role DESC" | xargs)" \
        "host| host|0 in_place| host|4 host| host|8 in_place| host|12"
}

# All but the times, the process and the addresses that the kernel chose.
rows_of_both_ways() {
    on_mpi mpich 1 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$BUILD/tests/shortcuts/mpich/both-ways" "$@"
    sql "SELECT id, c.parent, name, v.args, v.result_name, v.device, c.repeats, sequence, details, v.end_ns NOT NULL,
            superseded_ns NOT NULL, (SELECT group_concat(offset) FROM frames WHERE call = id)
        FROM calls v JOIN call c USING (id) JOIN (SELECT id AS payload, details FROM payload) USING (payload)
        ORDER BY id;
        SELECT call, role, address, bytes, kind FROM buffers ORDER BY call, role;
        SELECT name, calls, failures FROM site ORDER BY id" | sed -E 's/0x[5-7][0-9a-f]{11}\b/ADDRESS/g'
}

@test "calls that take shortcuts leave the same rows as calls that cannot" {
    common_setup
    rows_of_both_ways >short
    rows_of_both_ways "$BUILD/tests/shortcuts/mpich/poll_tool.so" >long
    diff long short
    assert_equal "$(sql "SELECT count(*), sum(result != 0) > 0 FROM calls WHERE name = 'MPI_Bcast'")" "150|1"
    assert_equal "$(sql "SELECT count(DISTINCT device), count(DISTINCT site) FROM calls JOIN call USING (id)
        WHERE name = 'MPI_Allreduce'")" "2|2"
}
