#!/usr/bin/env bats
# For `make sanitize-threads`: Helgrind finds no race in the command.

load ../e2e/helpers

setup() {
    common_setup
    (($(nproc) > 1)) || skip "on one core the command starts no thread"
    P2PTRACE_QUIET=1 P2PTRACE_STALL=10 P2PTRACE_DIR=p2ptrace-out traced "$BUILD/tests/scale-generate" 12 400 distinct hung
}

# no_race STATUS ARGUMENT...
no_race() {
    run env G_SLICE=always-malloc LD_PRELOAD="$BUILD/threads/glib_locks.so" valgrind --quiet --tool=helgrind \
        --fair-sched=yes --history-level=approx --error-exitcode=99 \
        --suppressions="$BATS_TEST_DIRNAME/libraries.supp" "$BUILD/p2ptrace" "${@:2}"
    refute_contains "$output" "Possible data race"
    assert_equal "$status" "$1"
}

@test "journals are listed, loaded ahead and modelled on several threads" {
    no_race 1 hang
    no_race 1 check
}

@test "ranks of a real job are observed by the rules and the summary on several threads" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/halo-hasty.tar.gz"
    no_race 1 report -o page.html raw
    no_race 0 summary
    echo 'function=MPI_*' >known.txt
    no_race 0 check --suppressions known.txt raw
}

@test "journals are recovered, and their databases modelled, on several threads" {
    no_race 0 recover
    no_race 1 hang
}
