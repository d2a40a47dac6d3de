#!/usr/bin/env bats
# MPI from Fortran and Python, and a whole benchmark suite.

# shellcheck source=../programs/mpi/helpers.bash
source "$BATS_TEST_DIRNAME/../programs/mpi/helpers.bash"

# fortran BINDING [TOOL]. Lines are compared only for mpif.h: with a module, gfortran's own line table can be wrong.
fortran() {
    [ "$mpi" != conda-abi ] || return 0 # the standard ABI has no Fortran bindings
    launch 2 env "$PRELOAD${2:+:$programs/$2}" "$programs/bindings-$1" >output
    [ -z "${2:-}" ] || grep -qx 'the tool saw rank 1' output
    awk -v exact="$([[ $1 = header || $1 = profiling ]] && echo 1)" '
        $1 == "call" && !/! untraced/ {
            split($2, name, "(")
            sub(/.*! /, "")
            print exact ? NR : 0, name[1], "language=fortran", $0
        }' "$SOURCES/bindings.F90" | tee expected.0 >expected.1
    trace_meets_expectations
    assert_equal "$(sql "SELECT DISTINCT module FROM calls")" "$programs/bindings-$1"
    assert_equal "$(sql "SELECT count(DISTINCT offset) FROM frames JOIN calls ON id = call
        WHERE level = 0 AND rank = 0")" "$(wc -l <expected.0)"
}

@test "mpif.h: each call once, under its C name and its own line" {
    each_mpi fortran header
}

@test "use mpi: each call once, from its own site" {
    each_mpi fortran module
}

@test "use mpi_f08: each call once, from its own site" {
    each_mpi fortran f08
}

@test "Fortran names that have no shim, such as the profiling ones, are found by unwinding" {
    each_mpi fortran profiling
}

@test "a Fortran tool behind the tracer still works, and the sites stay the program's" {
    each_mpi fortran header tool.so
}

mpi4py() {
    local python=$BUILD/matrix/${mpi#conda-}/bin/python3
    case $mpi in
    openmpi) python=/usr/bin/python3 ;;
    # Debian builds mpi4py for Open MPI alone, and conda-forge none for the standard ABI.
    mpich | conda-abi) return 0 ;;
    esac
    launch_traced 2 "$python" -B "$SOURCES/exchange.py"
    assert_contains "$(call_names)" 'MPI_Allreduce MPI_Type_contiguous MPI_Type_commit MPI_Comm_dup'
    assert_equal "$(sql "SELECT DISTINCT role, kind, bytes FROM buffers JOIN calls ON id = call
        WHERE name IN ('MPI_Allreduce', 'MPI_Isend')")" $'sendbuf|in_place|\nrecvbuf|host|32\nbuf|host|32'
    assert_equal "$(sql "SELECT rank, peer FROM counter JOIN process ON id = process
        WHERE kind = 'recv' AND tag = 4 ORDER BY 1")" $'0|1\n1|0'
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Finalize' AND result = 0")" 2
}

@test "mpi4py, which opens its MPI late and privately" {
    each_mpi mpi4py
}

@test "hpcc passes its own verification on four ranks" {
    [[ " $MPIS " == *" openmpi "* ]] || skip "hpcc is built for Debian's Open MPI, which make test covers"
    # The example's problem, made smaller.
    sed 's/^1000 \( *Ns\)/256  \1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    mpi=openmpi launch_traced 4 hpcc
    grep -qx Success=1 hpccoutf.txt
    run ! grep -E 'FAILED|\(failed\)' hpccoutf.txt
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'MPI_Finalize' AND result = 0")" 4
    assert_equal "$(sql "SELECT sum(failures), sum(calls) > 100000 FROM site")" '0|1'
    # Its latency test sends an empty token across a broadcast, which is a note.
    p2ptrace check
}
