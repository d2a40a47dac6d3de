#!/usr/bin/env bats
# Traces that open, but hold what no run would record. Most were found by `make fuzz`.

load helpers
load ../damage/damage

setup() {
    common_setup
}

# survives RECORDING SQL: every command reads its merged file after that change.
survives() {
    recording "$1"
    edit merged.db "$2"
    each_reader goes_on merged.db
}

@test "whatever page is lost, a healthy job gets no finding and no clean bill" {
    recording mpi-device
    local page
    for ((page = 1; page < $(stat -c %s sound/rank1*) / 4096; page++)); do
        cp sound/* trace
        if ((page % 2)); then blank "${FILES[1]}" "$page" 1; else truncate -s $((page * 4096)) "${FILES[1]}"; fi
        echo "page $page"
        run -3 capped check trace
    done
}

@test "calls that have lost their names lead to no finding" {
    recording halo-direct
    edit "${FILES[1]}" "UPDATE site SET name = NULL WHERE id % 2; UPDATE process SET damaged_records = 1"
    run -3 p2ptrace check trace
}

@test "a choice of device that passes for work" {
    survives workload-static "UPDATE site SET classes = (SELECT classes FROM site WHERE name = 'cudaLaunchKernel'),
        name = 'cudaSetDevice'"
}

@test "a GPU whose ordinal stands for none" {
    survives mistakes-shared "UPDATE gpu SET device = -1; DELETE FROM call WHERE id > 1"
}

@test "a failed call with no arguments" {
    survives mistakes-shared "UPDATE site SET name = 'cuMemCreate'; UPDATE payload SET args = NULL"
}

@test "a call with a negative id counts as damaged" {
    recording mistakes-shared
    edit merged.db "UPDATE call SET id = -1 - 0x7fffffffffffffff WHERE id = 1"
    run p2ptrace show merged.db
    assert_contains "$output" "damaged: no name or arguments for 1 of"
}

@test "a death in a send on a communicator of negative size" {
    survives halo-hasty "UPDATE payload SET details = json_replace(details, '\$.new_size', -2147483648);
        DELETE FROM call WHERE id > (SELECT min(id) FROM calls WHERE args ->> 'dest' >= 0);
        UPDATE call SET end_ns = NULL WHERE id = (SELECT max(id) FROM call); UPDATE process SET exit_ns = NULL"
    run -1 p2ptrace hang --all merged.db
    refute_contains "$output" 2147483647
}
