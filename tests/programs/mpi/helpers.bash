# What the MPI tests share. Each test runs on every MPI in MPIS, which `make matrix` sets to conda-forge's.

# shellcheck source=../../e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

MPIS=${MPIS:-openmpi mpich}
SOURCES=$BATS_TEST_DIRNAME/../programs/mpi
MPI_DIR=$BUILD/tests/mpi
PRELOAD=LD_PRELOAD=$BUILD/libp2ptrace.so

setup() {
    common_setup
    export P2PTRACE_QUIET=1
}

# each_mpi COMMAND...: runs it in a fresh folder for each MPI, with `mpi` and `programs` set.
each_mpi() {
    for mpi in $MPIS; do
        echo "on $mpi:"
        programs=$MPI_DIR/$mpi
        cd "$(mktemp -d "$BATS_TEST_TMPDIR/$mpi.XXXX")" || return
        "$@"
    done
}

# launch RANKS COMMAND...: on shared memory and loopback alone.
launch() {
    case $mpi in
    conda-openmpi)
        # Its launcher takes the loopback interface only where there is no other.
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_osc=sm,rdma OMPI_MCA_mpi_yield_when_idle=1 \
            unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
            "$BUILD/matrix/openmpi/bin/mpirun" --allow-run-as-root --oversubscribe -n "$@"
        ;;
    conda-*)
        UCX_TLS=self,sm FI_PROVIDER=shm \
            "$BUILD/matrix/mpich/bin/mpirun" -launcher fork -hosts 127.0.0.1 -iface lo -n "$@" <> <(:)
        ;;
    *) on_mpi "$mpi" "$@" ;;
    esac
}

# launch_traced RANKS COMMAND...: only the ranks are traced, not the launcher.
launch_traced() {
    launch "$1" env "$PRELOAD" "${@:2}"
}

trace_meets_expectations() {
    p2ptrace merge -o merged.db >/dev/null
    python3 -B "$SOURCES/check_trace.py" merged.db
}

# scenario RANKS NAME
scenario() {
    launch_traced "$1" "$programs/scenarios" "$2"
    trace_meets_expectations
}

# The calls of rank 0, on one line.
call_names() {
    sql "SELECT name FROM calls WHERE rank = 0 AND api = 'mpi'" | paste -sd' '
}
