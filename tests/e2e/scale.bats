#!/usr/bin/env bats
# Many ranks: reading on all cores, sharing out recovery, and the progress bar.
# shellcheck disable=SC2034,SC2154 # variables shared with jobs.bash

load helpers
load ../programs/hang/jobs

# generate RANKS CALLS loop|distinct|sendrecv finished|hung
generate() {
    P2PTRACE_STALL=10 P2PTRACE_DIR=${FOLDER:-p2ptrace-out} traced "$BUILD/tests/scale-generate" "$@"
}

count_files() {
    find p2ptrace-out -name "*.$1" | wc -l
}

on_one_core() {
    taskset -c "$(awk -F '[^0-9]+' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" "$@"
}

# as_task TASK TASKS LOCAL_RANK COMMAND...
as_task() {
    SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=$1 SLURM_STEP_NUM_TASKS=$2 SLURM_LOCALID=$3 "${@:4}" </dev/null
}

in_terminal() {
    script --quiet --return --command "$1" /dev/null </dev/null
}

@test "more hung ranks than descriptors give one screen, from journals and from databases" {
    generate 300 10 loop hung
    ulimit -n 200
    read_verdict
    assert_verdict deadlock 0 150
    assert_equal "$(told '[.groups[].ranks[]] | unique | length')" 300
    p2ptrace hang >before || true
    (($(wc -l <before) <= 24))
    assert_equal "$(p2ptrace recover | grep -c ': recovered$') $(count_files journal)" "300 0"
    diff before <(p2ptrace hang)
}

@test "a real launch of 64 ranks" {
    mpi=openmpi ending=kill-ranks
    hang_of 64 late_for_collective missing-rank 1
    assert_equal "$(told '[.groups[].ranks[]] | unique | length')" 64
}

@test "each rank reads the same among others, on one core, and alone" {
    generate 12 80 distinct hung
    p2ptrace show >all
    diff all <(on_one_core p2ptrace show)
    diff all <(for rank in {0..11}; do p2ptrace show --rank "$rank"; done)
    diff <(p2ptrace show --rank 0-2,6-8,11) <(for rank in 0 1 2 6 7 8 11; do p2ptrace show --rank "$rank"; done)
}

# all_answers TRACE
all_answers() {
    local command
    for command in "show --stack" "check --json" "hang --json" "hang --all" "summary --json"; do
        # shellcheck disable=SC2086 # a command and its option
        p2ptrace $command "$1" 2>&1 || (($? != 2))
    done
}

@test "journals read the same as the databases made from them, on one core or all" {
    local name trace command
    for name in killed halo-restarted hang-nccl-first hang-free-behind-nccl; do
        mkdir "$name"
        tar -C "$name" -xzf "$BATS_TEST_DIRNAME/../recordings/$name.tar.gz"
    done
    FOLDER=distinct/raw generate 5 600 distinct hung
    FOLDER=sendrecv/raw generate 3 400 sendrecv hung
    P2PTRACE_MAX_SIZE=1M FOLDER=full/raw generate 2 8000 loop hung
    for trace in */raw; do
        all_answers "$trace" >from-journals
        for command in hang check summary; do
            diff <(p2ptrace "$command" --json "$trace") <(on_one_core p2ptrace "$command" --json "$trace")
        done
        assert_contains "$(p2ptrace recover "$trace")" ".db: recovered"
        find "$trace" -name '*.journal' -delete
        all_answers "$trace" | diff from-journals -
    done
}

@test "to write out a full journal of distinct calls takes under 16 MiB beside it" {
    local job=(1 300000 distinct finished) added_kib
    added_kib=$(($(P2PTRACE_MAX_SIZE=32M generate "${job[@]}") - $(P2PTRACE_DIR=. "$BUILD/tests/scale-generate" "${job[@]}")))
    assert_equal "$(sqlite3 p2ptrace-out/*/*.db "SELECT dropped_calls > 0, (SELECT count(*) > 100000 FROM payload) FROM process")" "1|1"
    ((added_kib > 30 * 1024 && added_kib < (32 + 16) * 1024))
}

@test "a file that fails only when it is read costs only its own rank" {
    generate 8 10 loop finished
    sqlite3 p2ptrace-out/*/rank5.*.db "DROP TABLE site"
    run p2ptrace check --json
    assert_equal "$status $(jq .processes <<<"$output")" "3 7"
    assert_contains "$output" "cannot read rank5."
}

@test "the tasks of mpirun recover each journal once" {
    for mpi in "${MPIS[@]}"; do
        in_new_folder
        generate 20 10 loop hung
        on_mpi "$mpi" 3 p2ptrace recover >said </dev/null
        assert_equal "$(grep -c ': recovered$' said) $(count_files db) $(count_files journal)" "20 20 0"
    done
}

@test "a task recovers only its share, unless it is a shell" {
    generate 9 10 loop hung
    as_task 1 3 1 p2ptrace recover
    assert_equal "$(basename -a p2ptrace-out/*/*.db | cut -d. -f1 | xargs)" "rank1 rank4 rank7"
    as_task 0 3 0 in_terminal "p2ptrace recover"
    assert_equal "$(count_files journal)" 0
}

@test "a spooled journal belongs to the first task on its node" {
    P2PTRACE_SPOOL=$PWD/spool generate 4 10 loop hung
    mv spool/*/rank2.*.journal elsewhere
    assert_equal "$(as_task 1 2 1 p2ptrace recover)" ""
    assert_contains "$(as_task 0 2 0 p2ptrace recover)" "1 spooled journal left to other nodes"
    assert_equal "$(count_files db)" 3
    mv elsewhere "$(readlink p2ptrace-out/*/rank2.*.journal)"
    as_task 1 2 0 p2ptrace recover
    assert_equal "$(count_files db) $(count_files journal)" "4 0"
}

@test "slow work shows a bar, but only on a terminal" {
    # Long paths fill the pipe, whose reader then holds the command up for over a second.
    local name slowly="{ head -c 1; sleep 1.1; cat; } >/dev/null"
    printf -v name '%0170d' 0
    FOLDER=a/$name/$name
    generate 250 2 loop hung
    cp -r a b
    assert_equal "$(in_terminal "p2ptrace recover b${FOLDER#a} 2>said | $slowly")$(<said)" ""
    run in_terminal "p2ptrace recover $FOLDER | $slowly"
    assert_contains "$output" "Recovering [####"
    [[ $output == *$'   \r' ]]
}
