#!/usr/bin/env bash
# Usage: run_tests.sh BUILD TEST... Runs cmocka programs and bats files, TEST_JOBS at a time, and ends with the totals.
set -uo pipefail

BUILD=$(realpath "$1")
shift
export BUILD CMOCKA_MESSAGE_OUTPUT=TAP BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

# The output is held back and printed under a lock, so that no two files' lines mix.
run_file() {
    local output start=$SECONDS
    output=$(mktemp)
    case $1 in
    *.bats) bats --tap "$1" ;;
    *) "$1" ;;
    esac >"$output" 2>&1 </dev/null || echo "exited $? from $1" >>"$output"
    echo "== $1 ($((SECONDS - start)) s)" | flock "$BUILD" cat - "$output"
    rm "$output"
}
export -f run_file

# Tests send signals, which would stay ignored if this was started by nohup or in the background.
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\0' "$@" | env --default-signal xargs -0 -n 1 -P "${TEST_JOBS:-$(nproc)}" bash -c 'run_file "$1"' run_file |
    awk -v files=$# '
    /^== .* s\)$/ { failed_here = 0; files-- }
    /^ok .*# (skip|SKIP)/ { skipped++; print; next }
    /^ok / { passed++ }
    /^not ok / { failed++; failed_here = 1 }
    # A crash can end a file without a line of its own.
    /^exited / && !failed_here { failed++ }
    { print; fflush() }
    END {
        if (files > 0) { print files " files did not run"; failed += files }
        printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
        exit failed > 0 || passed == 0
    }'
