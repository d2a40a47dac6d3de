# For the tests of the p2ptrace command. They load helpers first.
# shellcheck disable=SC2154 # bats sets status and output

SOURCES=$(cd "$BATS_TEST_DIRNAME/../programs/rules" && pwd -P)

# scenario NAME [RUNTIME]: traces a scenario, which may fail but must exist.
scenario() {
    run traced "$BUILD/tests/rules-${2:-shared}" "$1"
    [ "$status" -ne 64 ]
}

# mpi_scenario MPI RANKS NAME
mpi_scenario() {
    traced on_mpi "$1" "$2" "$BUILD/tests/rules-$1" "$3"
}

# assert_findings [SEVERITY RULE]...: these findings, no others, and the exit code that goes with them.
assert_findings() {
    assert_equal "$(report '[.findings[] | .severity, .rule] | join(" ")')" "$*"
    run p2ptrace check
    case "$*" in
    *error* | *warning*) assert_equal "$status" 1 ;;
    *) assert_equal "$status" 0 ;;
    esac
}

# assert_quiet_about RESULT: a call returned that, and yet there is no finding.
assert_quiet_about() {
    [ "$(sql "SELECT count(*) FROM calls WHERE result = $1")" -gt 0 ]
    assert_findings ""
}

# assert_refused PART ARGUMENT...: p2ptrace prints one line, which holds PART, and exits with 2.
assert_refused() {
    run p2ptrace "${@:2}"
    assert_equal "$status" 2
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "$1"
}

# The file of the only process traced so far.
only_trace() {
    echo p2ptrace-out/*/*."${1:-db}"
}

# block_in_synchronize COMMAND...: starts the synchronize scenario under COMMAND, and returns once it is
# inside the call. Sets blocked_pid. Closing descriptor 8 lets the call return.
block_in_synchronize() {
    mkfifo gate
    P2PSIM_BLOCK=cuCtxSynchronize:gate "$@" "$BUILD/tests/rules-shared" synchronize 3>&- &
    blocked_pid=$!
    exec 8>gate
}

kill_blocked() {
    kill -KILL "$blocked_pid"
    wait "$blocked_pid" || true
    exec 8>&-
}

# place_of FILE MARK: as reports print it.
place_of() {
    echo "$1:$(line_of "$SOURCES/$1" "$2")"
}
