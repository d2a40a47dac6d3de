#!/usr/bin/env bats
# `make bench-bound` runs the same proof with the default size and 100 million calls.

load helpers

@test "after two million calls, disk and memory are bounded, totals exact, verdicts right and rules quiet" {
    common_setup
    TMPDIR=$PWD "$BATS_TEST_DIRNAME/../bench/bound.py" "$BUILD" 2000000 2
}
