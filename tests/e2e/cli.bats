#!/usr/bin/env bats
# The command line, and finding and opening traces, sound or not.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks

setup() {
    common_setup
}

two_ranks() {
    mpi_scenario mpich 2 negative_count
    files=(p2ptrace-out/*/*.db)
}

@test "bad usage gets one line and exit code 2" {
    assert_refused "no command"
    assert_refused "unknown command 'frob'" frob
    assert_refused "unknown option '--frob'" check --frob
    assert_refused "unknown option '-z'" show -fz
    assert_refused "--rank needs a value" show --rank
    assert_refused "--json takes no value" check --json=1
    assert_refused "not '3-1'" show --rank 3-1
    assert_refused "not 'soon'" show --since soon
    assert_refused "not '-1'" show --depth -1
    assert_refused "later than --until" show --since 2 --until 1
    assert_refused "not '0'" check --launch 0
    assert_refused "unexpected argument 'b'" check a b
    assert_refused "needs -o" merge
    assert_refused "not '-'" merge -o -
    assert_refused "needs a command" run
    assert_refused "no rule 'frob'" explain frob
}

@test "a missing, empty or foreign trace gets one line and exit code 2" {
    mkdir empty
    touch nothing.db
    echo "some text, long enough to be taken for a header" | tee text.db >text.journal
    sqlite3 other.db "CREATE TABLE t(x)"
    mkfifo pipe.db
    for command in check show recover "merge -oout.db"; do
        read -ra words <<<"$command"
        assert_refused "p2ptrace-out: No such file" "${words[@]}"
        assert_refused "no trace in this folder" "${words[@]}" empty
        assert_refused "empty" "${words[@]}" nothing.db
        assert_refused "not a p2ptrace trace" "${words[@]}" text.db
        assert_refused "not a p2ptrace trace" "${words[@]}" other.db
        assert_refused "text.journal" "${words[@]}" text.journal
        assert_refused "not a regular file" "${words[@]}" pipe.db
    done
    [ ! -e out.db ]
}

@test "a trace with no calls gives exit code 3" {
    scenario healthy
    sqlite3 "$(only_trace)" "DELETE FROM call"
    for command in check show; do
        run p2ptrace "$command"
        assert_equal "$status" 3
        assert_contains "$output" "no calls"
    done
}

@test "output that cannot be written is an error" {
    run bash -c 'p2ptrace explain >/dev/full'
    assert_equal "$status" 2
}

@test "docs/rules.md is the output of explain --all" {
    p2ptrace explain --all | diff - "$BATS_TEST_DIRNAME/../../docs/rules.md"
    assert_contains "$(p2ptrace explain)" "peer-enable-refused"
    assert_contains "$(p2ptrace explain failed-call)" "Stays quiet for"
}

@test "TRACE is the newest launch, a launch folder or a file, under any name" {
    export P2PTRACE_DIR="$PWD/a 'b'?c=%41#é"
    P2PTRACE_LAUNCH=z-old scenario bad_device
    P2PTRACE_LAUNCH=a-new scenario healthy
    touch "$P2PTRACE_DIR"/{stray.db,a-new/notes.txt}
    sqlite3 "$P2PTRACE_DIR/a-new/other.db" "CREATE TABLE t(x)"
    assert_equal "$(report .verdict)" clean
    assert_equal "$(report .verdict "$P2PTRACE_DIR/z-old")" findings
    cd "$P2PTRACE_DIR/z-old"
    assert_equal "$(report .verdict ./*.db)" findings
}

@test "a damaged file or a newer format leaves the other ranks to be analysed" {
    two_ranks
    sqlite3 "${files[1]}" "PRAGMA user_version = 99"
    assert_refused "format 99" check "${files[1]}"
    assert_findings error failed-call
    assert_contains "$(report '.not_checked[].reason')" "newer p2ptrace"
    truncate -s 5000 "${files[0]}"
    assert_refused "damaged" check
}

@test "a rank with no trace is not checked, unless one rank's file was asked for" {
    two_ranks
    rm "${files[1]}"
    assert_contains "$(report '.not_checked[].reason')" "there is no trace of rank"
    assert_equal "$(report '.not_checked | length' "${files[0]}")" 0
}

@test "a journal in another node's spool is missing evidence" {
    scenario healthy
    ln -s /nonexistent/spool/x.journal "$(dirname "$(only_trace)")/rank1.node7.123.journal"
    assert_equal "$(report .verdict)" unknown
    assert_contains "$(report '.not_checked[0].reason')" "on node7, in the spool file /nonexistent/spool/x.journal"
}

@test "launches with one id are kept apart" {
    export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=1
    scenario bad_device
    scenario healthy
    run p2ptrace check
    assert_equal "$status" 0
    assert_contains "$output" "holds 2 launches"
    assert_equal "$(report .verdict --launch 1)" findings
    assert_refused "no launch 3" check --launch 3
}

@test "text from a trace stays text" {
    scenario bad_device
    sqlite3 "$(only_trace)" "UPDATE site SET name = name || char(27) || '[2J' || CAST(x'ff' AS TEXT);
        UPDATE process SET host = 'a' || char(10) || 'b'"
    for command in check show; do
        run p2ptrace "$command"
        assert_contains "$output" 'cudaSetDevice\x1b[2J\xff'
        refute_contains "$output" $'\e'
    done
    assert_contains "$(report '.findings[0].message')" "cudaSetDevice"
}

@test "a view in place of a table is not run" {
    scenario healthy
    sqlite3 "$(only_trace)" "ALTER TABLE gpu RENAME TO old; CREATE VIEW gpu AS SELECT * FROM old"
    assert_refused "damaged" check
}

@test "more ranks than descriptors" {
    scenario bad_device
    local original
    original=$(only_trace)
    for rank in $(seq 1 60); do
        cp "$original" "$original.$rank.db"
        sqlite3 "$original.$rank.db" "PRAGMA synchronous = OFF; UPDATE process SET rank = $rank, pid = $rank"
    done
    run bash -c 'ulimit -n 24; p2ptrace check'
    assert_contains "$output" "ranks 0-60 at"
}

@test "reading a journal writes nothing beside it" {
    scenario killed_between_calls
    local before
    before=$(find p2ptrace-out -printf '%p %s %T@\n')
    assert_equal "$(report .verdict "$(only_trace journal)")" unknown
    p2ptrace show
    p2ptrace merge -o out.db
    assert_equal "$(find p2ptrace-out -printf '%p %s %T@\n')" "$before"
}

@test "the steps of a rank's wrapper script are one launch" {
    for last in "" exec; do
        traced on_mpi mpich 2 bash -c "\$0 bad_device; $last \$0 healthy; true" "$BUILD/tests/rules-shared"
        assert_equal "$(report '"\(.processes) \(.findings[0].ranks)"')" "4 [0,1]"
    done
}

@test "a folder that run named is one launch, merged or not" {
    export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=1
    # shellcheck disable=SC2016 # the inner shell expands it
    p2ptrace run bash -c '("$0" bad_device; true); ("$0" healthy; true)' "$BUILD/tests/rules-shared"
    assert_findings error device-ordinal-out-of-range
    p2ptrace merge -o all.db
    assert_equal "$(report .processes all.db)" 2
}
