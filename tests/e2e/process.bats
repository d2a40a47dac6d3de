#!/usr/bin/env bats
# Settings, launch folders and what is recorded of the process.

load helpers

setup() {
    common_setup
    PROGRAM=$BUILD/tests/recorder-shared
}

launch_facts() {
    sql "SELECT DISTINCT launcher, launcher_size FROM process; SELECT rank, local_rank FROM process ORDER BY rank" | xargs
}

@test "one line says where the trace is, unless asked to be quiet" {
    P2PTRACE_DIR="a b/c" P2PTRACE_LAUNCH=first run -0 traced "$PROGRAM" forks
    assert_equal "$output" "p2ptrace: recording to $PWD/a b/c/first"
    P2PTRACE_QUIET=off run -0 traced "$PROGRAM" many 1
    assert_contains "$output" "recording to"
    P2PTRACE_QUIET=1 run -0 traced "$PROGRAM" many 1
    assert_equal "$output" ""
}

@test "a bad value gets one line, and the program runs and is recorded" {
    local setting
    for setting in MAX_SIZE=lots MAX_SIZE=10K MAX_SIZE=-1G STALL=soon STALL=-1 CUPTI=maybe CUPTI=/no/libcupti.so \
        DEVICE_QUERIES=maybe LAUNCH=../up SPOOL=/dev/null/none; do
        rm -rf p2ptrace-out
        run -7 traced env P2PTRACE_QUIET=1 "P2PTRACE_$setting" "$PROGRAM" exits
        assert_equal "${#lines[@]}" 1
        assert_contains "$output" "P2PTRACE_$setting"
        assert_equal "$(sql "SELECT count(*) FROM calls")" 3
    done
}

@test "values as people type them are taken" {
    run -0 traced env P2PTRACE_QUIET=yes P2PTRACE_MAX_SIZE=$' 2 gb\r' P2PTRACE_STALL=2.5s P2PTRACE_CUPTI=OFF P2PTRACE_SPOOL= \
        "$BUILD/tests/recorder-static" blocked
    assert_equal "$output" ""
    assert_equal "$(sql "SELECT value FROM property WHERE name = 'cuda.cupti'")" off
}

@test "a file that is not CUPTI gets one line" {
    P2PTRACE_QUIET=1 P2PTRACE_CUPTI=$BUILD/sim/libcuda.so.1 run -0 traced "$BUILD/tests/recorder-static" blocked
    assert_equal "$output" "p2ptrace: not using CUPTI: the file that P2PTRACE_CUPTI names is not a loadable libcupti"
}

@test "an unwritable folder gets one line, and the program still runs" {
    touch file
    P2PTRACE_DIR=file/traces run -7 traced "$PROGRAM" exits
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "not recording: cannot write a journal in file/traces (Not a directory)"

    # Root may write anywhere, unless it gives that up.
    local as_user=()
    [ "$EUID" -ne 0 ] || as_user=(setpriv --bounding-set -dac_override)
    mkdir -m 555 closed
    P2PTRACE_DIR=closed run -7 traced "${as_user[@]}" "$PROGRAM" exits
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "(Permission denied)"
}

@test "the ranks of a real launch share one folder, and the next launch gets another" {
    local mpi launcher
    for mpi in openmpi mpich; do
        rm -rf p2ptrace-out
        run -0 on_mpi "$mpi" 3 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$PROGRAM" many 1
        assert_equal "${#lines[@]}" 1
        launcher=${mpi/mpich/hydra}
        assert_equal "$(launch_facts)" "$launcher|3 0|0 1|1 2|2"
        on_mpi "$mpi" 1 env LD_PRELOAD="$BUILD/libp2ptrace.so" "$PROGRAM" many 1
        assert_equal "$(find p2ptrace-out -name "$launcher-*" | wc -l)" 2
    done
}

# These three launchers are not installed, so their documented variables stand in for them.
@test "Slurm names the launch only with a step" {
    traced env SLURM_JOB_ID=77 SLURM_STEP_ID=3 SLURM_PROCID=5 SLURM_LOCALID=1 SLURM_STEP_NUM_TASKS=8 "$PROGRAM" many 1
    assert_equal "$(ls p2ptrace-out) $(launch_facts)" "slurm-77.3 slurm|8 5|1"
    rm -r p2ptrace-out
    traced env SLURM_JOB_ID=77 SLURM_PROCID=0 "$PROGRAM" many 1
    assert_equal "$(launch_facts)" "| 0|"
}

@test "PALS names the launch" {
    traced env PALS_APID=a1b2/c3 PALS_RANKID=4 PALS_LOCAL_RANKID=0 "$PROGRAM" many 1
    assert_equal "$(ls p2ptrace-out) $(launch_facts)" "pals-a1b2-c3 pals| 4|0"
}

@test "torchrun inside a Slurm step gives its own ranks" {
    traced env SLURM_JOB_ID=77 SLURM_STEP_ID=3 SLURM_PROCID=1 TORCHELASTIC_RUN_ID=none TORCHELASTIC_RESTART_COUNT=0 \
        MASTER_ADDR=n1 MASTER_PORT=29500 RANK=6 LOCAL_RANK=2 WORLD_SIZE=8 LOCAL_WORLD_SIZE=4 "$PROGRAM" many 1
    assert_equal "$(ls p2ptrace-out) $(launch_facts)" "torchrun-none-n1-29500-0-77.3 torchrun|8 6|2"
}

@test "torchrun's workers share a launch, even behind wrapper scripts" {
    local rank
    for rank in 0 1; do
        TORCHELASTIC_RUN_ID=none TORCHELASTIC_ERROR_FILE=/tmp/torchelastic_ab/none_cd/attempt_0/$rank/error.json RANK=$rank \
            WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 traced sh -c "'$PROGRAM' many 1; true"
    done
    assert_equal "$(launch_facts)" "torchrun|2 0| 1|"
}

@test "the process is on record with its command line and its libraries' build ids" {
    traced "$PROGRAM" many 1 'two "words"' é
    assert_equal "$(sql "SELECT host, executable, directory, command FROM process")" \
        "$(uname -n)|$(realpath "$PROGRAM")|$PWD|[\"$PROGRAM\",\"many\",\"1\",\"two \\\"words\\\"\",\"é\"]"
    assert_equal "$(sql "SELECT build_id FROM module WHERE path LIKE '%/libcudart.so.13'")" \
        "$(readelf -n "$BUILD/sim/libcudart.so.13" | sed -n 's/.*Build ID: //p')"
}

@test "only listed variables are recorded, and no secret reaches the journal" {
    traced env NCCL_API_TOKEN=hunter1 SLURM_JWT=hunter2 MY_SETTING=hunter3 UCX_TLS=self,sm \
        NCCL_PROXY=https://me:hunter4@proxy "$PROGRAM" execs many 1 --password hunter5 --api-key=hunter6
    run -1 grep -ra hunter p2ptrace-out
    assert_equal "$(sql "SELECT DISTINCT name, value FROM environment WHERE name GLOB '[NUMS]*' AND name NOT LIKE 'NVIDIA%'
        AND name <> 'NCCL_VERSION' ORDER BY name" | xargs)" \
        "NCCL_API_TOKEN|<hidden> NCCL_PROXY|https://<hidden>@proxy UCX_TLS|self,sm"
}

@test "files follow the umask, but others can never write them" {
    umask 000
    traced "$PROGRAM" execs many 1
    assert_equal "$(find p2ptrace-out -perm -o+w)" ""
    umask 077
    P2PTRACE_DIR=private traced "$PROGRAM" execs many 1
    assert_equal "$(find private -perm /077)" ""
}
