#!/usr/bin/env bats
# A poll that repeats takes a shortcut, but only while it is a true repeat. Each loop changes after 25 of 100 polls.

load ../programs/mpi/helpers

# polls_are SCENARIO ROWS: each row is the repeats, the flag, and whether it ended.
# shellcheck disable=SC2154 # each_mpi sets mpi
polls_are() {
    run launch_traced 1 "$BUILD/tests/shortcuts/$mpi/polls" "$1"
    [ "$status" = 0 ] || [ "$1" = kill ]
    assert_equal "$(sql "SELECT repeats, args ->> 'flag', end_ns NOT NULL FROM calls
        WHERE name IN ('MPI_Test', 'MPI_Testany', 'MPI_Iprobe')" | xargs)" "$2"
    assert_equal "$(sql "SELECT (SELECT sum(calls) FROM site) - sum(repeats) FROM call")" 0
}

@test "a poll from another stack has its own row" {
    each_mpi polls_are stack "75|0|1 25|0|1"
}

@test "another handle in the same variable, another element or another tag begins a new row" {
    local change
    for change in request element tag; do
        each_mpi polls_are "$change" "25|0|1 75|0|1"
    done
}

answered() {
    polls_are answer "25|0|1 1|1|1"
    assert_equal "$(sql "SELECT details ->> 'matched_sources', details ->> 'matched_tags' FROM payload
        WHERE args ->> 'flag' = 1")" "[0]|[7]"
}

@test "the poll that succeeds has its match, though the program ignores the status" {
    each_mpi answered
}

@test "a kill inside a repeated poll leaves it unfinished" {
    each_mpi polls_are kill "25|0|1 1||0"
}

@test "a repeated poll that is left by a jump is counted, and the loop goes on" {
    each_mpi polls_are longjmp "26|0|1 74|0|1"
}

has_child() {
    polls_are child "25|0|1 75|0|1"
    assert_equal "$(sql "SELECT p.repeats FROM calls c JOIN calls p ON p.id = c.parent WHERE c.name = 'cuInit'")" 75
}

@test "a call inside a repeated poll is its child" {
    each_mpi has_child
}

slowed() {
    polls_are slow "100|0|1"
    assert_equal "$(sql "SELECT end_ns - start_ns >= 40e6 FROM calls WHERE name = 'MPI_Iprobe'")" 1
}

@test "a tight loop that slows down has the time of its last poll" {
    each_mpi slowed
}

from_fortran() {
    launch_traced 1 "$BUILD/tests/shortcuts/$mpi/fortran-polls"
    assert_equal "$(sql "SELECT repeats, language, dense_rank() OVER (ORDER BY site) FROM calls
        JOIN (SELECT id, site FROM call) USING (id) WHERE name = 'MPI_Test' ORDER BY id" | xargs)" \
        "25|fortran|1 75|fortran|1 10|fortran|2"
}

@test "polls from Fortran are told apart by their site and their request" {
    each_mpi from_fortran
}
