# For the tests of launchers. They load helpers first.
# shellcheck disable=SC2034,SC2154 # the tests use what is set here; bats sets output

launch_setup() {
    common_setup
    export P2PTRACE_MAX_SIZE=2M OTHER=kept
    PROGRAMS=$BATS_TEST_DIRNAME/../programs/launch
    RANK=("$PROGRAMS/rank.sh" "$BUILD")
    LIBRARY=$(p2ptrace --library)
}

# assert_reached SSH [PRELOADED]: two ranks had the settings, and run has read both traces.
assert_reached() {
    [ "$status" -eq 0 ] || assert_equal "$output" "a launch that succeeds"
    [ "$(grep -cF "ssh=$1 preload=${2:+$2:}$LIBRARY size=2M " <<<"$output")" -eq 2 ] ||
        assert_equal "$output" "two ranks with ssh=$1 and preload=${2:+$2:}$LIBRARY"
    assert_contains "$output" "ranks 0-1 at"
}
