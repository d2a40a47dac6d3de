#!/usr/bin/env bats
# p2ptrace summary.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load helpers
load ../programs/rules/checks
load ../programs/setup/nodes

SOURCES=$(cd "$BATS_TEST_DIRNAME/../programs/messages" && pwd -P)

setup() {
    common_setup
    export P2PTRACE_QUIET=1
}

# summary FILTER [TRACE]: a part of the JSON, on one line.
summary() {
    p2ptrace summary --json "${@:2}" | jq -r "$1" | paste -sd,
}

traffic() {
    summary '.traffic[] | "\(.operation) \(.from) \(.to) \(.calls) \(.bytes)"' "$@"
}

# The text, with one space between columns.
screen() {
    p2ptrace summary | tr -s ' '
}

@test "case C: the table has each rank's node and GPU, and the GPUs that idle" {
    case_c 4 1 local
    assert_equal "$(summary '.ranks[] | "\(.rank) \(.host) \(.gpus[] | "\(.device) \(.pci) \(.gpu[:8])")"')" \
        "0 node0 0 0000:10:00.0 GPU-5100,1 node1 0 0000:20:00.0 GPU-5102,2 node0 1 0000:18:00.0 GPU-5101,3 node1 1 0000:28:00.0 GPU-5103"
    assert_contains "$(screen)" "4 of 4 visible GPUs in use, by 1 process each"
    P2PTRACE_CUPTI=off case_c 4 1 world static
    run -0 screen
    assert_contains "$output" "2 of 4 visible GPUs in use, by 2 processes each"
    assert_contains "$output" " 1,3 node1 G1 1 0000:28:00.0 GPU-51030000-0000-4000-8000-000000005103"
    assert_contains "$output" " idle node0 G1 1 0000:18:00.0 GPU-5101"
}

@test "case E: each thread's device, the lost allocation and the work on another GPU's memory" {
    for runtime in shared static; do
        P2PTRACE_CUPTI=off traced "$BUILD/tests/shared-array-$runtime"
        local lost=$((1 - $(sql "SELECT DISTINCT b.device FROM buffers b JOIN calls ON id = call WHERE name GLOB '*Memset*'")))
        assert_equal "$(summary '.threads[] | select(.allocations > 0) | "\(.thread == .pid) \(.device) \(.bytes) \(.line)"')" \
            "$(printf '%s 1024 %s\n' "true 0" "$(line_of "$SOURCES/../../cases/shared_array.c" ALLOCATE)" \
                "false 1" "$(line_of "$SOURCES/../../cases/shared_array.c" ALLOCATE)" | paste -sd,)"
        assert_equal "$(summary '.threads[] | select(.unfreed > 0) | .device')" "$lost"
        assert_equal "$(summary '[.threads[] | select(.foreign > 0) | .device] | unique[]')" "$lost"
    done
    assert_contains "$(screen)" " 0 #1 1 1 "
}

@test "peers, traffic and sites are the same on every route, with no call counted twice" {
    export P2PSIM_DEVICES=3 P2PSIM_NO_PEER=2-0 P2PSIM_NVLINK=0-1,1-0
    for route in shared:auto static:on static:off; do
        P2PTRACE_CUPTI=${route#*:} traced "$BUILD/tests/messages-${route%:*}" copy_around
        assert_equal "$(traffic)" "copy host device 3 3000,copy device device 2 2148,fill null device 1 64,copy device pinned 1 40"
        assert_equal "$(summary '.nodes[].peers[] | select(.can != null) | "\(.from[7:8])>\(.to[7:8]) \(.can) \(.enabled) \(.bytes) \(.link)"')" \
            "0>1 true true 2048 nvlink,0>2 true false 0 host-bridge,1>0 true false 0 nvlink,2>0 false false 100 host-bridge"
        assert_equal "$(summary ".sites[] | select(.line == $(line_of "$SOURCES/traffic.c" UPLOAD)) | select(.name | test(\"Memcpy\")) | .calls")" 3
    done
    run -0 screen
    assert_contains "$output" " G0 - on, 2.0 KiB (nvlink) can"
    assert_contains "$output" " G2 no, 100 B ? -"
    assert_contains "$output" "links are host-bridge unless given"
    assert_contains "$output" "the cuda-runtime layer was not recorded"
}

@test "an enable that fails after a yes is told from one that was never tried" {
    P2PSIM_REFUSE_PEER=1-0 run traced "$BUILD/tests/peer-enable-shared"
    assert_equal "$(summary '.nodes[].peers[] | "\(.can) \(.enabled) \(.failed)"')" "true true false,true false true"
    assert_contains "$(screen)" " G1 failed -"
}

@test "MPI's and NCCL's bytes go by the kind of buffer, for each start of a persistent request" {
    traced on_mpi openmpi 2 "$BUILD/tests/messages-openmpi" pass_pinned_memory
    assert_equal "$(traffic)" "MPI send pinned null 6 240,MPI receive null host 6 240,MPI collective pinned pinned 2 32,MPI wait pinned null 6 0"
    assert_equal "$(summary '.traffic[] | select(.operation == "MPI receive") | .time_ns')" \
        "$(sql "SELECT sum(end_ns - start_ns) FROM calls WHERE name = 'MPI_Recv'")"
    run traced "$BUILD/tests/messages-nccl" nccl_differs
    assert_equal "$(traffic)" "NCCL collective device device 2 32,NCCL receive null device 1 32,NCCL send device null 1 16"
}

@test "files, windows and exchanges count their data without its gaps, and a job without GPUs has no such columns" {
    traced on_mpi mpich 1 "$BUILD/tests/messages-mpich" move_strided_data
    assert_equal "$(traffic)" \
        "MPI one-sided host null 1 8,MPI file host null 1 8,MPI file null host 1 8,MPI send host null 1 8,MPI receive null host 1 8"
    assert_contains "$(screen)" $'No rank used a GPU\n RANKS NODE\n'
}

@test "the sites' totals include dropped calls, and the summary says what does not" {
    P2PTRACE_MAX_SIZE=1M traced "$BUILD/tests/messages-shared" copy_often
    assert_equal "$(summary '.sites[] | select(.name | test("Memcpy")) | "\(.name) \(.calls) \(.line)"')" \
        "cudaMemcpy 20000 $(line_of "$SOURCES/traffic.c" OFTEN)"
    local dropped
    dropped=$(sql "SELECT dropped_calls FROM process")
    [ "$dropped" -gt 0 ]
    assert_equal "$(summary '.not_seen[].count')" "$dropped"
    assert_contains "$(screen)" "rank 0: $dropped calls were dropped"
}

@test "a peer matrix with one GPU more than is listed has that one's column as well as its row" {
    P2PSIM_DEVICES=9 traced "$BUILD/tests/messages-shared" copy_around
    assert_contains "$(screen)" "G6 G7 G8"
}

@test "many ranks and nodes fit one screen, and --all leaves out nothing" {
    export P2PSIM_DEVICES=8 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=32
    for rank in {0..31}; do
        SLURM_PROCID=$rank NODE_NAME=node$((rank / 4)) LD_PRELOAD="$BUILD/tests/libnode-name.so $BUILD/libp2ptrace.so" \
            "$BUILD/tests/messages-shared" copy_around
    done
    run -0 p2ptrace summary
    [ "${#lines[@]}" -le 54 ]
    [ "$(wc -L <<<"$output")" -le 100 ]
    run -0 screen
    assert_contains "$output" "24 of 64 visible GPUs in use, by 4 processes each"
    assert_contains "$output" " 0-3 node0 G0"
    assert_contains "$output" "and 56 more;"
    assert_contains "$output" "and 7 more nodes;"
    assert_contains "$output" " 0-31 main 0 "
    run -0 p2ptrace summary --all
    assert_contains "$output" "28-31  node7  G2"
    assert_contains "$output" "bytes copied on node7"
    refute_contains "$output" " more"
}

@test "a real GPU's trace gives the same from its raw files and merged" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/workload-static.tar.gz"
    assert_contains "$(traffic merged.db)" "copy host device"
    assert_equal "$(traffic raw)" "$(traffic merged.db)"
    assert_equal "$(summary '.ranks[].gpus[].gpu' raw)" "$(sqlite3 merged.db "SELECT uuid FROM gpu")"
}

@test "a real MPI's own copies have rows of their own, and a library's idle threads have none" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/mpi-device.tar.gz"
    assert_equal "$(summary '[.traffic[] | select(.operation == "copy inside MPI") | .calls] | add' merged.db)" \
        "$(sqlite3 merged.db "SELECT count(*) FROM calls c JOIN calls p ON p.id = c.parent WHERE p.api = 'mpi' AND c.name GLOB 'cuMemcpy*'")"
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/nccl.tar.gz"
    assert_equal "$(summary '.threads[] | .thread == .pid' merged.db)" true,true
}

@test "several jobs in one trace are kept apart" {
    for step in 0 1; do
        P2PTRACE_LAUNCH=both SLURM_JOB_ID=7 SLURM_STEP_ID=$step SLURM_PROCID=0 P2PSIM_DEVICES=3 \
            traced "$BUILD/tests/messages-shared" copy_around
    done
    assert_equal "$(summary '.traffic[] | select(.operation == "fill") | "\(.job) \(.bytes)"')" "7.0 64,7.1 64"
    assert_contains "$(screen)" "The trace holds 2 jobs"
    assert_contains "$(p2ptrace summary --all)" "Job 7.1: "
}

@test "a killed process and a rank without a trace are said to be missing" {
    block_in_synchronize env LD_PRELOAD="$BUILD/libp2ptrace.so"
    kill_blocked
    assert_contains "$(screen)" "rank 0: killed or still running"
    traced on_mpi openmpi 2 "$BUILD/tests/messages-openmpi" pass_pinned_memory
    rm "$(find p2ptrace-out/openmpi-* -name '*.db' | head -n 1)"
    assert_contains "$(screen)" "Not in these figures"
    assert_equal "$(summary '.not_seen[].reason')" "$(report '.not_checked[0].reason')"
}

@test "odd traces: text stays text, sums do not wrap, and no calls or no trace have their exit codes" {
    P2PSIM_DEVICES=3 traced "$BUILD/tests/messages-shared" copy_around
    sqlite3 "$(only_trace)" "UPDATE process SET host = char(27) || '[2J'; UPDATE site SET calls = 9e18, total_ns = 9e18"
    run -0 p2ptrace summary --all
    assert_contains "$output" '\x1b[2J'
    refute_contains "$output" $'\e'
    assert_equal "$(summary '[.sites[] | .calls, .time_ns] | min >= 0')" true
    sqlite3 "$(only_trace)" "DELETE FROM call"
    run -3 p2ptrace summary
    assert_refused absent summary absent
}
