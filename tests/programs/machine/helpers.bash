# For the tests of the machine's facts, doctor and the peer rules. They load helpers first.

# machine SCENARIO [RUNTIME]: traces a scenario, which must succeed, in place of any earlier trace.
machine() {
    rm -rf p2ptrace-out
    P2PTRACE_QUIET=1 traced "$BUILD/tests/machine-${2:-shared}" "$1"
}

# property NAME: its value in each process that has it.
property() {
    sql "SELECT value FROM property WHERE name = '$1' ORDER BY process"
}
