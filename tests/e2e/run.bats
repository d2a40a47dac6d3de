#!/usr/bin/env bats
# p2ptrace run.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks

setup() {
    common_setup
}

@test "run prints the findings on stderr, and leaves stdout and the exit code alone" {
    local status=0
    P2PSIM_REFUSE_PEER=1-0 p2ptrace run "$BUILD/tests/peer-enable-static" >out 2>err || status=$?
    assert_equal "$status" 1
    assert_equal "$(<out)" "$(P2PSIM_REFUSE_PEER=1-0 "$BUILD/tests/peer-enable-static")"
    assert_contains "$(<err)" "peer-enable-contradiction"
    assert_equal "$(grep -c p2ptrace-out err)" 1
}

@test "run returns the command's code, a signal's, or why it could not start" {
    touch plain
    for expected in "7:exit 7" '139:kill -SEGV $$'; do
        run p2ptrace run -- sh -c "${expected#*:}"
        assert_equal "$status" "${expected%%:*}"
        assert_contains "$output" "made no traced CUDA, MPI or NCCL call"
    done
    assert_equal "$(p2ptrace run ./absent 2>&1; echo $?)" $'p2ptrace: cannot run ./absent: No such file or directory\n127'
    assert_equal "$(p2ptrace run ./plain 2>/dev/null; echo $?)" 126
}

@test "a timeout gives the library a stall in seconds, no longer than itself" {
    local pair
    for pair in 500ms=0.5 20=20 60=30 0=10 soon=10; do
        P2PTRACE_STALL=${pair%=*} run -0 --separate-stderr p2ptrace run --timeout 30 printenv P2PTRACE_STALL
        assert_equal "$(printf %g "$output")" "${pair#*=}"
    done
}

@test "run keeps LD_PRELOAD but for another copy of the library, and sets an absolute folder and a fresh launch" {
    cp "$BUILD/libp2ptrace.so" .
    LD_PRELOAD="$PWD/libp2ptrace.so libm.so.6" P2PTRACE_LAUNCH=stale P2PTRACE_DIR=here run p2ptrace run env
    assert_contains "$output" "LD_PRELOAD=libm.so.6:$(realpath "$BUILD")/libp2ptrace.so"
    assert_contains "$output" "P2PTRACE_DIR=$PWD/here"
    refute_contains "$output" "P2PTRACE_LAUNCH=stale"
}

@test "run finds the library when installed, and says so when it cannot" {
    mkdir bin lib
    cp "$BUILD/p2ptrace" bin
    PATH=$PWD/bin:$PATH assert_refused "cannot find libp2ptrace.so" run true
    cp "$BUILD/libp2ptrace.so" lib
    run bin/p2ptrace run -o traces "$BUILD/tests/rules-shared" healthy
    assert_contains "$output" "the trace is in $PWD/traces/"
}

@test "run passes on TERM and HUP, and still reports" {
    for signal in TERM HUP; do
        block_in_synchronize p2ptrace run 2>err
        kill "-$signal" "$blocked_pid"
        local status=0
        wait "$blocked_pid" || status=$?
        assert_equal "$status" $((128 + $(kill -l "$signal")))
        assert_contains "$(<err)" "inside cudaDeviceSynchronize"
        rm gate
    done
}

@test "run survives an interrupt to its whole process group" {
    block_in_synchronize setsid env --default-signal=INT p2ptrace run 2>err
    kill -INT -- "-$blocked_pid"
    local status=0
    wait "$blocked_pid" || status=$?
    assert_equal "$status" 130
    assert_contains "$(<err)" "inside cudaDeviceSynchronize"
}

@test "run tells Open MPI to pass the variables on, for each program or through the user's list" {
    printf '#!/bin/sh\necho "$* list=$%s"\n' OMPI_MCA_mca_base_env_list >orterun
    chmod +x orterun
    run p2ptrace run ./orterun a
    assert_contains "$output" "ompi_info did not answer"
    assert_equal "${lines[1]}" "a list="
    ln -s /bin/true ompi_info
    run p2ptrace run ./orterun -n 1 a : -n 1 b
    assert_equal "$(grep -o -e '-x LD_PRELOAD' -e '-x P2PTRACE_LAUNCH' <<<"$output" | wc -l)" 4
    OMPI_MCA_mca_base_env_list=MINE run p2ptrace run ./orterun a
    assert_contains "$output" "a list=MINE;"
    assert_contains "$output" ";LD_PRELOAD"
}

@test "run traces a real Open MPI launch" {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_oob_tcp_if_include=lo
    run p2ptrace run mpirun.openmpi --oversubscribe --mca pml ob1 --mca btl self,vader \
        -n 3 "$BUILD/tests/rules-openmpi" device_by_rank
    assert_equal "$status" 0
    assert_contains "$output" "rank 2 at"
}

@test "run extends a list that a parameter file sets" {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_oob_tcp_if_include=lo
    mkdir .openmpi
    printf 'mca_base_env_list=MINE=a:b,OTHER=c\nmca_base_env_list_delimiter=,\n' >.openmpi/mca-params.conf
    HOME=$PWD run -0 p2ptrace run mpirun.openmpi -n 1 printenv MINE OTHER OMPI_MCA_mca_base_env_list
    assert_equal "${lines[*]:0:2}" "a:b c"
    assert_contains "${lines[2]}" ",LD_PRELOAD"
    run -0 p2ptrace run mpirun.openmpi --mca mca_base_param_files "$PWD/.openmpi/mca-params.conf" -n 1 printenv MINE
    assert_equal "${lines[0]}" "a:b"
}

@test "two launches in one script are both analysed, with their ranks apart" {
    export -f on_mpi
    # shellcheck disable=SC2016 # the inner shell expands it
    run p2ptrace run bash -c 'on_mpi mpich 3 "$0" device_by_rank; on_mpi mpich 2 "$0" negative_count' \
        "$BUILD/tests/rules-mpich"
    assert_contains "$output" "rank 2 of job"
    assert_contains "$output" "ranks 0-1 of job"
    assert_equal "$(report '[.findings[].job] | unique | length')" 2
}
