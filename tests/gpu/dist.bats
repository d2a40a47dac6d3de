#!/usr/bin/env bats
# The tarball alone, on a real GPU. TARBALL names one that make dist has made, perhaps on another machine.
# shellcheck disable=SC2154 # bats sets variables

load ../e2e/helpers
load helpers

setup() {
    [ -n "${TARBALL-}" ] || skip "needs TARBALL=PATH"
    gpu_setup
    tar -xzf "$TARBALL"
    mv p2ptrace-*-linux-* moved
    PATH=$PWD/moved/bin:$PATH
    SOURCE=$BATS_TEST_DIRNAME/mistakes.cu
    nvcc -g -o mistakes "$SOURCE"
}

@test "the tarball gives a static runtime's mistakes their lines and whole stacks" {
    run -0 p2ptrace run ./mistakes
    assert_contains "$output" "mistakes.cu:$(line_of "$SOURCE" SELF) in main"
    ls p2ptrace-out/*/*.db
    run -0 p2ptrace show --failed --stack --depth 0
    assert_contains "$output" "mistakes.cu:$(line_of "$SOURCE" PAST)"
    assert_contains "$output" __libc_start_main
    run p2ptrace report -o page.html
    grep -q device-ordinal-out-of-range page.html
}

@test "the tarball traces an MPI job" {
    local source=$BATS_TEST_DIRNAME/../programs/rules/ranks.c
    mpicc.openmpi -g -o ranks "$source" "${source%/*}/../scenario.c" -I/usr/local/cuda/include -L/usr/local/cuda/lib64 -lcudart
    run p2ptrace run mpirun.openmpi --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo \
        --mca plm isolated --mca pml ob1 --mca btl self,vader -n 2 ./ranks negative_count
    [[ $output =~ ranks\ 0-1\ at\ [^\ ]*ranks.c:[0-9]+\ in\ negative_count ]] || assert_equal "$output" "both ranks' line"
    run -0 p2ptrace show --failed --stack
    assert_equal "$(grep -c __libc_start_main <<<"$output")" 2
}
