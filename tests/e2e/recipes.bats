#!/usr/bin/env bats
# The batch script of docs/recipes.md, under a real sbatch.
# shellcheck disable=SC2016 # the backquotes are Markdown's

load helpers
load ../programs/launch/slurm

teardown() {
    slurm_stop
}

@test "the Slurm recipe puts the findings in the job's log" {
    [ -n "${TEST_SLURM-}" ] || skip "needs TEST_SLURM=1, root, and Debian 12's slurmctld, slurmd and slurm-client"
    common_setup
    slurm_start
    sed -n '\|^#!/bin/bash$|,/^```$/{/^```/!p}' "$BATS_TEST_DIRNAME/../../docs/recipes.md" >job.sh
    printf '#!/bin/sh\nexec "%s" nccl_ranks_differ\n' "$BUILD/tests/messages-mpich" >app
    chmod +x app
    SLURM_MPI_TYPE=pmi2 UCX_TLS=self,sm in_slurm sbatch --wait job.sh
    assert_contains "$(<slurm-1.out)" "error[collective-mismatch]"
    assert_contains "$(<slurm-1.out)" "of 2 processes"
    run -0 p2ptrace hang traces/1
    assert_contains "$output" no-hang
}
