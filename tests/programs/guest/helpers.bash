# What the tests of the library as a guest share.
# shellcheck disable=SC2034,SC2154 # the tests read these variables, and bats sets the others

# shellcheck source=../../e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

GUEST=$BUILD/tests/guest

setup() {
    common_setup
    export P2PTRACE_QUIET=1
    ulimit -S -c 0
    use_api cuda
}

# Sets PROGRAM, LAUNCH, and the names of the calls behind api_call and api_call_back.
use_api() {
    PROGRAM=$GUEST/$1 LAUNCH=() CALL=cudaRuntimeGetVersion CALLER=cudaLaunchHostFunc
    case $1 in
    nccl) CALL=ncclGetVersion ;;
    *mpi*) LAUNCH=(on_mpi "$1" 1) CALL=MPI_Comm_rank CALLER=MPI_Reduce_local ;;
    esac
}

# each_api "API..." COMMAND...
each_api() {
    local api
    for api in $1; do
        echo "with $api:"
        use_api "$api"
        "${@:2}"
    done
}

# behaves STATUS COMMAND...: it ends so, untraced and traced, with the same output. Sets `said` to the library's lines.
behaves() {
    rm -rf p2ptrace-out
    run "${LAUNCH[@]}" "${@:2}"
    assert_equal "$status $output" "$1 $output"
    local untraced=$output
    run "${LAUNCH[@]}" env LD_PRELOAD="$BUILD/libp2ptrace.so" "${@:2}"
    said=$(grep '^p2ptrace: ' <<<"$output" || true)
    assert_equal "$status $(grep -v '^p2ptrace: ' <<<"$output")" "$1 $untraced"
}

# The same, and the library says nothing.
unharmed() {
    behaves "$@"
    assert_equal "$said" ""
}

said_once() {
    assert_contains "$said" "$1"
    refute_contains "$said" $'\n'
}

# For each process in the order of their starts, the recorded calls of a name.
counts_of() {
    sql "SELECT (SELECT total(repeats) FROM calls WHERE calls.pid = process.pid AND name = '$1')
        FROM process ORDER BY start_ns" | sed 's/\.0$//' | xargs
}

counts() {
    counts_of "$CALL"
}

# need_glibc MINOR WHY
need_glibc() {
    [ "$(getconf GNU_LIBC_VERSION | cut -d. -f2)" -ge "$1" ] || skip "before glibc 2.$1, $2"
}

need_namespaces() {
    unshare --map-root-user --mount true 2>/dev/null || skip "this system refuses user and mount namespaces"
}
