# Jobs on two simulated nodes. The tests load helpers first.

# on_two_nodes RANKS RANKS-IN-A-ROW COMMAND...: MPICH takes two names of the loopback address for two nodes,
# and gives each in turn so many ranks in a row.
on_two_nodes() {
    BUILD=$BUILD UCX_TLS=self,sm mpirun.mpich -launcher fork -hosts 127.0.0.1,localhost -iface lo -n "$1" -ppn "$2" \
        "$BATS_TEST_DIRNAME/../programs/setup/node.sh" "${@:2}"
}

# case_c RANKS RANKS-IN-A-ROW world|local [RUNTIME]
case_c() {
    traced on_two_nodes "$1" "$2" "$BUILD/tests/rank-to-gpu-${4:-shared}" "$3"
}
