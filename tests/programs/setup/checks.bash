# For the tests of the rules about placement and set-up. They load helpers and rules/checks first.
# shellcheck disable=SC2034,SC2154 # the tests read ROUTES and output; bats sets status

ROUTES=(shared:auto static:auto static:off)

# alone NAME [ROUTE]: traces a scenario of one process.
alone() {
    local route=${2:-shared:auto}
    P2PTRACE_CUPTI=${route#*:} run traced "$BUILD/tests/setup-${route%:*}" "$1"
}

# job RANKS NAME [ROUTE]: the same for a job on one node.
job() {
    local route=${3:-shared:auto}
    P2PTRACE_CUPTI=${route#*:} run traced on_mpi mpich "$1" "$BUILD/tests/setup-ranks-${route%:*}" "$2"
}

# job_of_two NAME 'VARIABLE=VALUE...' 'VARIABLE=VALUE...': each rank has settings of its own.
job_of_two() {
    # shellcheck disable=SC2086 # the settings are lists
    run traced on_mpi mpich 1 env $2 "$BUILD/tests/setup-ranks-shared" "$1" : \
        -n 1 env $3 "$BUILD/tests/setup-ranks-shared" "$1"
}

under_cray_mpi() {
    UCX_TLS=self,sm LD_PRELOAD="$BUILD/libp2ptrace.so $BUILD/tests/libmpi_cray-stand-in.so" \
        "$BUILD/tests/setup-ranks-shared" "$1"
}

at() {
    place_of "../setup/$1" "$2" | sed 's|.*/||'
}

# assert_only SEVERITY RULE PLACE [RANKS]: that one finding. Leaves the report in output, on one line.
assert_only() {
    assert_equal "$(report '.findings[] | "\(.severity) \(.rule) \(.file // "" | sub(".*/"; "")):\(.line) \(.ranks)"')" \
        "$1 $2 $3 ${4:-[0]}"
    output=$(p2ptrace check | tr -s ' \n' ' ')
}

# The program ran to its end, and there is nothing to say.
assert_healthy() {
    assert_equal "$status" 0
    assert_equal "$(report '[.verdict, .findings, .not_checked] | tojson')" '["clean",[],[]]'
}

# assert_left_open RULE REASON: the rule did not fire, and says why it cannot tell.
assert_left_open() {
    assert_equal "$(report "[.findings[] | select(.rule == \"$1\")] | length")" 0
    assert_contains "$(report ".not_checked[] | select(.rule == \"$1\") | .reason")" "$2"
}

# quiet NAME...: healthy scenarios, from the runtime's calls and from the driver's alone.
quiet() {
    local name
    for name; do
        alone "$name"
        assert_healthy
        rm -r p2ptrace-out
        alone "$name" static:off
        assert_equal "$status $(findings)" "0 "
    done
}
