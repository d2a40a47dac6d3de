#!/usr/bin/env bats
# Every row of the call tables, with null, wild and invalid arguments: each gives the result or the crash that it
# would untraced. A crash in the tracer would leave a call, or all later ones, out of the trace.

load helpers

setup() {
    common_setup
    export P2PTRACE_QUIET=1
    ulimit -c 0
}

# misuse API PROGRAM LEFT_OUT FEWEST: at least so many functions are called.
misuse() {
    grep "^$1 " "$BUILD/tests/misuse/rows" >rows
    mkdir untraced traced
    (cd untraced && "$BUILD/tests/misuse/$2" ../rows "$3" >out 2>errors </dev/null)
    cd traced || return
    traced "$BUILD/tests/misuse/$2" ../rows "$3" >out 2>errors </dev/null
    diff ../untraced/out out
    [ "$(grep -c ' all sound: ' out)" -ge "$4" ]
    grep -q ': 0$' out
    grep -q ': Segmentation fault$' out
    assert_equal "$(sql "SELECT sum(repeats), dropped_calls, damaged_records FROM calls, process
        WHERE depth = 0 AND file GLOB '*/misuse.c'")" "$(grep -c '^= ' out)|0|0"
    run p2ptrace check
    [ "$status" -le 1 ]
}

every_row() {
    misuse "$1" cuda '^$' "$(grep -c "^$1 " "$BUILD/tests/misuse/rows")"
}

@test "bad arguments to every call of the CUDA runtime" {
    every_row cuda
}

@test "bad arguments to every call of the CUDA driver" {
    every_row cuda-driver
}

@test "bad arguments to every call of NCCL" {
    every_row nccl
}

# These end MPI or reach for other processes, or would wait for a message that is never sent.
MPI_LEFT_OUT='^MPI_(Init|Finalize|Abort|Comm_(accept|connect|join|spawn))|(source|dest|rank|leader) zero'
MPI_LEFT_OUT+='|lltoall.* (send|recv)counts? (holds-)?zero'

# With no launcher, which would end the job at MPICH's first failed assertion. The calls left
# out hang it, spoil its heap or read at random, untraced too.
@test "bad arguments to every call of MPICH, with errors returned" {
    local harmful='^MPI_(Grequest_start|Intercomm_merge|Startall count|Intercomm_create_from_groups .*wild)'
    UCX_TLS=self,sm misuse mpi mpich "$MPI_LEFT_OUT|$harmful" 350
}

# It takes a null message's error for fatal, and waits for a split read that has crashed.
@test "bad arguments to every call of Open MPI, with errors returned" {
    OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo \
        misuse mpi openmpi "$MPI_LEFT_OUT|recv message zero|^MPI_File_(read|write)_.*_end" 200
}
