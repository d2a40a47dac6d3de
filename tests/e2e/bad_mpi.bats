#!/usr/bin/env bats
# What misuse.bats leaves out: MPI's start and end, other processes, two ranks and Fortran. Each mistake has the result
# that it would untraced, and is on record.
# shellcheck disable=SC2030,SC2031 # each function reads only the status of its own `run`

load helpers

setup() {
    common_setup
    export P2PTRACE_QUIET=1
    ulimit -c 0
}

PROGRAMS=$BUILD/tests/bad-mpi

# With no launcher, whose own exit code would depend on what it notices first.
alone() {
    UCX_TLS=self,sm OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_oob_tcp_if_include=lo \
        "$@" >out 2>errors </dev/null || echo "ends with $?" >>out
    cat out
}

# steps MPI STEP...
steps() {
    echo "$*"
    rm -rf p2ptrace-out
    local untraced
    untraced=$(alone "$PROGRAMS/$1/c" takes_steps "${@:2}")
    assert_equal "$(alone traced "$PROGRAMS/$1/c" takes_steps "${@:2}")" "$untraced"
    assert_equal "$(p2ptrace show | grep -c ' MPI_[A-Za-z_]*(')" "$(grep -c '^= ' out)"
    cat out >>all
}

starts_and_ends() {
    steps "$1" barrier
    steps "$1" finalize
    steps "$1" abort-wild
    steps "$1" init-wild init
    steps "$1" init-level abort-null
    steps "$1" init-provided
    steps "$1" init abort-wild
    steps "$1" init finalize finalize
    assert_equal "$(grep -c 'ends with' all)" 8
}

@test "MPICH is started, ended and aborted out of turn or with bad arguments" {
    starts_and_ends mpich
}

@test "Open MPI is started, ended and aborted out of turn or with bad arguments" {
    starts_and_ends openmpi
}

# on_two_ranks MPI PROGRAM [ARGUMENT]...: only the last of each rank's attempts succeeds.
on_two_ranks() {
    local command=("$PROGRAMS/$1/$2" "${@:3}") rank
    mkdir "$1-$2" && cd "$1-$2" || return
    on_mpi "$1" 2 "${command[@]}"
    cat out.0 out.1 >untraced
    rm out.0 out.1
    on_mpi "$1" 2 env LD_PRELOAD="$BUILD/libp2ptrace.so" "${command[@]}"
    cat out.0 out.1 | diff untraced -
    assert_equal "$(grep -c ': 0$' untraced)" 2
    for rank in 0 1; do
        assert_contains "$(sql "SELECT name FROM calls WHERE rank = $rank AND depth = 0" | xargs)" \
            "$(grep -o '^= \w*' "out.$rank" | cut -c 3- | xargs) MPI_Finalize"
    done
    run p2ptrace check
    [ "$status" -le 1 ]
    cd ..
}

@test "bad arguments on two ranks, and to the calls that reach for other processes" {
    on_two_ranks mpich c errs_on_two_ranks
    on_two_ranks openmpi c errs_on_two_ranks
}

@test "handles that stand for nothing, from use mpi and from use mpi_f08" {
    local mpi
    for mpi in mpich openmpi; do
        on_two_ranks "$mpi" module
        on_two_ranks "$mpi" f08
    done
}
