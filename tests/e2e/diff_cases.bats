#!/usr/bin/env bats
# p2ptrace diff on cases A and D, on real MPI launches, and on traces from a real GPU.

load helpers
load ../programs/diff/helpers

CASES=$BATS_TEST_DIRNAME/../cases

setup() {
    common_setup
}

teardown() {
    [ -z "${launcher-}" ] || kill "$launcher" 2>/dev/null || true
}

@test "case A: the driver refuses the Fortran program, and the diff leads with the enable" {
    record c "$BUILD/tests/peer-enable-static"
    P2PSIM_REFUSE_PEER=1-0 record fortran "$BUILD/tests/cases/peer-enable-fortran"
    assert_equal "$(compared '[.version, .same, .differences] + (.first_divergence | [.rank, .kind, .a.name, .b.name,
        (.a, .b | (.file | split("/")[-1]), .line)])' c fortran)" \
        "$(printf '[1,false,1,0,"result","%s","%s","peer_enable.c",%d,"peer_enable.f90",%d]' \
            cudaDeviceEnablePeerAccess{,} "$(line_of "$CASES/peer_enable.c" ENABLE)" \
            "$(line_of "$CASES/peer_enable.f90" ENABLE)")"
    assert_equal "$(compared '.first_divergence | [(.inside[] | select(.relation != "equal") | .b.name),
        ([.state[].differs] | any)]' c fortran)" '["cuCtxEnablePeerAccess",false]'
    run -1 p2ptrace diff c fortran
    assert_contains "$output" "First divergence: cudaDeviceEnablePeerAccess fails only in B, with the same arguments."
    assert_contains "$output" "peer 1 -> 0: the query said yes; not enabled"
    [[ $output =~ CUDA\ runtime\ +static\ +\|\ shared ]]
    [ "${#lines[@]}" -le 30 ]
}

@test "case A: a runtime that switches the context is shown doing so" {
    record c "$BUILD/tests/peer-enable-static"
    P2PSIM_SWITCH_CONTEXT=1 record fortran "$BUILD/tests/cases/peer-enable-fortran"
    assert_equal "$(compared '.first_divergence | [.b.line, (.inside[] | select(.a == null) | .b.call),
        (.state[] | select(.differs) | .name, .a)]' c fortran)" \
        "[$(line_of "$CASES/peer_enable.f90" FORWARD),\"cuCtxSetCurrent(ctx=<device 1>) = CUDA_SUCCESS\",\"hidden switch\",null]"
    COLUMNS=200 run -1 p2ptrace diff c fortran
    assert_contains "$output" "in B, a library had switched the device"
    assert_contains "$output" "to device 1, by cuCtxSetCurrent in libcudart.so.13"
}

@test "case A: when both work they are the same, and without CUPTI the driver's calls tell" {
    record c "$BUILD/tests/peer-enable-static"
    P2PTRACE_CUPTI=off record blind "$BUILD/tests/peer-enable-static"
    record fortran "$BUILD/tests/cases/peer-enable-fortran"
    P2PSIM_REFUSE_PEER=1-0 record refused "$BUILD/tests/cases/peer-enable-fortran"
    assert_same c fortran
    assert_same blind fortran
    assert_equal "$(compared '.first_divergence | [.a.name, .b.line]' blind refused)" \
        "[\"cuCtxEnablePeerAccess\",$(line_of "$CASES/peer_enable.f90" ENABLE)]"
    run -1 p2ptrace diff blind refused
    assert_contains "$output" "A lacks the CUDA runtime's calls (P2PTRACE_CUPTI is off)"
}

@test "case D: the changed library and setting, then the call that never returned" {
    local program=$BUILD/tests/cases/in-place-hang-openmpi
    LD_LIBRARY_PATH=$BUILD/tests/cases/old:$LD_LIBRARY_PATH record_mpi good openmpi 2 "$program"
    # shellcheck disable=SC2016 # for each rank's shell
    OMPI_MCA_coll_hcoll_enable=1 record_mpi hung openmpi 2 sh -c 'echo $$ >>pids; exec "$0"' "$program" 3>&- &
    launcher=$!
    until [ -p stalled-device.0 ] && [ -p stalled-device.1 ]; do
        kill -0 "$launcher"
        sleep 0.05
    done
    xargs kill -KILL <pids || true
    wait "$launcher" || true
    launcher=

    assert_equal "$(compared '[.setup[] | select(.name != "LD_LIBRARY_PATH" and .b != null) |
        .name, (.a, .b | sub(" .*"; "")? // null)]' good hung)" \
        '["libhcoll","libhcoll.openmpi.so.1.4","libhcoll.openmpi.so.1.8","OMPI_MCA_coll_hcoll_enable",null,"1"]'
    assert_equal "$(compared '[(.groups | length), .complete] + (.first_divergence |
        [.kind, .ranks, .b.name, .b.line, .a.returned, .b.returned])' good hung)" \
        "[1,false,\"never-returned\",[0,1],\"MPI_Allreduce\",$(line_of "$CASES/in_place_hang.c" HANGS),true,false]"
    run -1 p2ptrace diff good hung
    [[ $output == *libhcoll*OMPI_MCA_coll_hcoll_enable*"ranks 0-1"*"MPI_Allreduce never returned in B"*MPI_IN_PLACE* ]]
    assert_same hung hung
}

@test "C and mpi_f08, on Open MPI and on MPICH, are all the same" {
    local mpi language
    for mpi in openmpi mpich; do
        for language in c f08; do
            record_mpi "$language-$mpi" "$mpi" 3 "$PROGRAMS/exchange-$language-$mpi"
            assert_same c-openmpi "$language-$mpi"
        done
    done
    assert_same c-mpich f08-mpich
    assert_equal "$(compared '[.complete, .ranks, (.setup[] | select(.name == "MPI") | .a[:8], .b[:5])]' \
        c-openmpi c-mpich)" '[true,[0,1,2],"Open MPI","MPICH"]'

    WRONG_OPERATION=1 record_mpi wrong openmpi 3 "$PROGRAMS/exchange-c-openmpi"
    assert_equal "$(compared '[.differences] + (.first_divergence | [.ranks, .b.line, (.fields[] | .name, .a, .b)])' \
        f08-mpich wrong)" "[3,[0,1,2],$(line_of "$SOURCES/exchange.c" SUM),\"op\",\"MPI_SUM\",\"MPI_MAX\"]"
}

@test "the order of completion, ranks of one run, and runs of different sizes" {
    record_mpi first openmpi 3 "$PROGRAMS/exchange-c-openmpi" 1
    rm answered
    SMALL_BATCHES=1 record_mpi second openmpi 3 "$PROGRAMS/exchange-c-openmpi" 2
    assert_same first second
    assert_equal "$(compared '.reordered > 0' first second)" true

    assert_same --ranks 1,2 first
    assert_equal "$(compared '[.same, .a.rank, .b.rank, .first_divergence.a.name]' --ranks 0,2 first)" \
        '[false,0,2,"MPI_Irecv"]'
    run -2 p2ptrace diff --ranks 0,3 first
    assert_contains "$output" "has no trace of rank 3"

    record_mpi small openmpi 2 "$PROGRAMS/exchange-c-openmpi"
    assert_equal "$(compared '[.ranks, .limits[].ranks, .first_divergence.a.name,
        (.setup[] | select(.name == "world size") | .a, .b)]' small first)" '[[0,1],[2],"MPI_Comm_size","2","3"]'
    run -1 p2ptrace diff small first
    assert_contains "$output" "only B has a trace, which was not compared (rank 2)"
}

@test "on a real GPU, a static and a shared runtime are the same, with CUPTI and without" {
    local name
    for name in mistakes-{static,shared,no-cupti} mpi-device; do
        mkdir "$name"
        tar -C "$name" -xzf "$BATS_TEST_DIRNAME/../recordings/$name.tar.gz"
    done
    assert_same mistakes-{static,shared}/merged.db
    assert_equal "$(compared '[.compared, .added]' mistakes-{static,shared}/raw)" '[4,[]]'
    assert_same mistakes-{shared,no-cupti}/merged.db
    assert_same --ranks 0,1 mpi-device/merged.db
}
