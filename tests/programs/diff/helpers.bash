# What the tests of `p2ptrace diff` share.

PROGRAMS=$BUILD/tests/diff
# shellcheck disable=SC2034 # for the tests
SOURCES=$BATS_TEST_DIRNAME/../programs/diff

# record NAME COMMAND...: traces into the folder NAME, whatever the exit code.
record() {
    local name=$1
    shift
    rm -rf "$name"
    P2PTRACE_DIR=$name traced "$@" >/dev/null 2>&1 || true
}

# record_mpi NAME MPI RANKS COMMAND...
record_mpi() {
    local name=$1 mpi=$2 ranks=$3
    shift 3
    P2PTRACE_DIR=$name on_mpi "$mpi" "$ranks" env "LD_PRELOAD=$BUILD/libp2ptrace.so" "$@" >/dev/null 2>&1
}

# scene NAME SCENE NUMBER
scene() {
    record "$1" "$PROGRAMS/scenes" "${@:2}"
}

# compared FILTER ARGUMENT...: the diff's JSON through jq, on one line.
compared() {
    p2ptrace diff --json "${@:2}" | jq -c "$1"
}

assert_same() {
    p2ptrace diff "$@" >same.txt || {
        cat same.txt >&2
        return 1
    }
    assert_equal "$(compared '[.same, .first_divergence, .compared > 0]' "$@")" '[true,null,true]'
}

# play NAME WORDS
play() {
    local words
    read -ra words <<<"$2"
    UCX_TLS=self record "$1" "$PROGRAMS/player" "${words[@]}"
}

# played FILTER WORDS WORDS: records both as a and b, and compares them.
played() {
    play a "$2"
    play b "$3"
    compared "$1" a b
}

assert_played_same() {
    play a "$1"
    play b "$2"
    assert_same a b
    assert_same b a
}

player_line() {
    line_of "$SOURCES/player.c" "$1"
}
