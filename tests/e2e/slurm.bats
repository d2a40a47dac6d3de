#!/usr/bin/env bats
# p2ptrace run under a real srun.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/launch/checks
load ../programs/launch/slurm

setup_file() {
    if [ -n "${TEST_SLURM-}" ]; then
        slurm_start
    fi
}

teardown_file() {
    slurm_stop
}

setup() {
    [ -n "${TEST_SLURM-}" ] || skip "needs TEST_SLURM=1, root, and Debian 12's slurmctld, slurmd and slurm-client"
    launch_setup
    export SLURM_CONF=$BATS_FILE_TMPDIR/slurm.conf
}

@test "srun with every variable, some or none" {
    run in_slurm p2ptrace run srun -n 2 "${RANK[@]}"
    assert_reached no
    run in_slurm p2ptrace run srun -n 2 --export=NONE "${RANK[@]}" --export=NONE
    assert_reached no
    assert_contains "$output" "other= last=--export=NONE"
    run in_slurm p2ptrace run salloc -n 2 srun --export OTHER "${RANK[@]}"
    assert_reached no
    assert_contains "$output" other=kept
}

@test "srun with the user's own LD_PRELOAD" {
    for list in LD_PRELOAD=libm.so.6 ALL,LD_PRELOAD=libm.so.6; do
        run in_slurm p2ptrace run srun -n 2 --export="$list" "${RANK[@]}"
        assert_reached no libm.so.6
    done
}

@test "srun in a script, under defaults from the environment" {
    SLURM_EXPORT_ENV=NONE run in_slurm p2ptrace run sh -c 'srun -n 2 "$@"' sh "${RANK[@]}"
    assert_reached no
    refute_contains "$output" other=kept
    SRUN_EXPORT_ENV=ALL,LD_PRELOAD=libm.so.6 run in_slurm p2ptrace run sh -c 'srun -n 2 "$@"' sh "${RANK[@]}"
    assert_reached no libm.so.6
}

@test "a plain preload names the launch after the job and step" {
    run -0 in_slurm srun -n 2 --export="ALL,LD_PRELOAD=$LIBRARY" "${RANK[@]}"
    run -1 p2ptrace check
    [[ ${lines[0]} =~ p2ptrace-out/slurm-[0-9]+\.0$ ]]
    assert_contains "$output" "ranks 0-1 at"
}
