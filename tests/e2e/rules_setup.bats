#!/usr/bin/env bats
# The rules about placement and set-up, and cases C and E.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks
load ../programs/setup/nodes

ROUTES=(shared:auto static:auto static:off)

setup() {
    common_setup
}

# alone NAME [ROUTE]: traces a scenario of one process.
alone() {
    local route=${2:-shared:auto}
    P2PTRACE_CUPTI=${route#*:} run traced "$BUILD/tests/setup-${route%:*}" "$1"
}

# job RANKS NAME [ROUTE]: the same for a job on one node.
job() {
    local route=${3:-shared:auto}
    P2PTRACE_CUPTI=${route#*:} run traced on_mpi mpich "$1" "$BUILD/tests/setup-ranks-${route%:*}" "$2"
}

# job_of_two NAME 'VARIABLE=VALUE...' 'VARIABLE=VALUE...': each rank has settings of its own.
job_of_two() {
    # shellcheck disable=SC2086 # the settings are lists
    run traced on_mpi mpich 1 env $2 "$BUILD/tests/setup-ranks-shared" "$1" : \
        -n 1 env $3 "$BUILD/tests/setup-ranks-shared" "$1"
}

under_cray_mpi() {
    UCX_TLS=self,sm LD_PRELOAD="$BUILD/libp2ptrace.so $BUILD/tests/libmpi_cray-stand-in.so" \
        "$BUILD/tests/setup-ranks-shared" "$1"
}

at() {
    place_of "../setup/$1" "$2" | sed 's|.*/||'
}

at_case() {
    place_of "../../cases/$1" "$2" | sed 's|.*/||'
}

# assert_only SEVERITY RULE PLACE [RANKS]: that one finding. Leaves the report in output, on one line.
assert_only() {
    assert_equal "$(report '.findings[] | "\(.severity) \(.rule) \(.file // "" | sub(".*/"; "")):\(.line) \(.ranks)"')" \
        "$1 $2 $3 ${4:-[0]}"
    output=$(p2ptrace check | tr -s ' \n' ' ')
}

# The program ran to its end, and there is nothing to say.
assert_healthy() {
    assert_equal "$status" 0
    assert_equal "$(report '[.verdict, .findings, .not_checked] | tojson')" '["clean",[],[]]'
}

# assert_left_open RULE REASON: the rule did not fire, and says why it cannot tell.
assert_left_open() {
    assert_equal "$(report "[.findings[] | select(.rule == \"$1\")] | length")" 0
    assert_contains "$(report ".not_checked[] | select(.rule == \"$1\") | .reason")" "$2"
}

# quiet NAME...: healthy scenarios, from the runtime's calls and from the driver's alone.
quiet() {
    local name
    for name; do
        alone "$name"
        assert_healthy
        rm -r p2ptrace-out
        alone "$name" static:off
        assert_equal "$status $(findings)" "0 "
    done
}

assert_dropped() {
    assert_equal "$status $(sql "SELECT count(*) FROM calls WHERE $1")" "0 0"
}

workplaces() {
    sql "SELECT rank || ' ' || host || ' ' || substr(gpu, -1) FROM calls WHERE name = 'cudaMalloc' ORDER BY rank" | paste -s -d,
}

@test "case C: no finding by node rank, by world rank in blocks, or with four ranks on two GPUs" {
    run case_c 4 1 local
    assert_healthy
    assert_equal "$(workplaces)" "0 node0 0,1 node1 2,2 node0 1,3 node1 3"
    run case_c 4 2 world
    assert_healthy
    assert_equal "$(workplaces)" "0 node0 0,1 node0 1,2 node1 2,3 node1 3"
    run case_c 4 4 world
    assert_healthy
    assert_equal "$(workplaces)" "0 node0 0,1 node0 1,2 node0 0,3 node0 1"
}

@test "case C: world ranks that are dealt out in turn pile up, which is one finding" {
    case_c 4 1 world
    assert_equal "$(workplaces)" "0 node0 0,1 node1 3,2 node0 0,3 node1 3"
    assert_only warning ranks-share-gpu "$(at_case rank_to_gpu.c CHOOSE)" "[0,1,2,3]"
    assert_contains "$output" "ranks 0,2 share one GPU of node0"
    assert_contains "$output" "idle: GPU-51010000"
    assert_contains "$output" "likewise: ranks 1,3 on node1"
    P2PTRACE_CUPTI=off case_c 4 1 world static
    assert_only warning ranks-share-gpu "$(at_case rank_to_gpu.c CHOOSE)" "[0,1,2,3]"
}

@test "ranks share a GPU: no rank chooses, or all choose the same and do no work" {
    job 2 never_choose
    assert_only warning ranks-share-gpu "$(at steps.c WORK)" "[0,1]"
    assert_contains "$output" "rank 1 worked on device 0"
    sqlite3 "$(echo p2ptrace-out/*/*.db | cut -d' ' -f1)" "UPDATE gpu SET name = 'Display' WHERE device = 1"
    assert_findings
    job 2 only_choose_0
    assert_findings warning ranks-share-gpu
}

@test "ranks share a GPU: quiet on ordinal 0 of a GPU of their own, and when they see no other" {
    job_of_two never_choose CUDA_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=1
    assert_healthy
    assert_equal "$(sql "SELECT count(DISTINCT device), count(DISTINCT gpu) FROM calls WHERE name = 'cudaMalloc'")" "1|2"
    CUDA_VISIBLE_DEVICES=1 job 2 never_choose
    assert_healthy
}

@test "ranks share a GPU: a rank that was killed, untraced or lacks calls may use the idle one" {
    job 3 killed_before_choosing
    assert_left_open ranks-share-gpu "another seems idle"
    P2PTRACE_MAX_SIZE=1M job 2 use_other_gpu_within_gap
    assert_dropped "name = 'cudaMemset' AND device = 1"
    assert_left_open ranks-share-gpu "another seems idle"
    rm -r p2ptrace-out
    case_c 3 3 world
    for file in p2ptrace-out/*/*.db; do
        [ "$(sqlite3 "$file" "SELECT rank FROM process")" != 1 ] || rm "$file"
    done
    assert_left_open ranks-share-gpu "another seems idle"
}

@test "ranks share a GPU: NCCL's refusal is the one finding, unless the host ids differ" {
    job 2 join_on_device_0
    assert_only error ranks-share-gpu "$(at ranks.c JOIN)" "[0,1]"
    assert_contains "$output" "ranks 0 and 1 are on one GPU"
    P2PSIM_DEVICES=1 job_of_two join_on_device_0 NCCL_HOSTID=a NCCL_HOSTID=b
    assert_healthy
}

@test "ranks share a GPU: NCCL refuses at the end of a group, in a poll, or a list of devices" {
    run traced "$BUILD/tests/setup-ranks-shared" join_in_group
    assert_findings error ranks-share-gpu
    assert_contains "$output" "ncclGroupEnd("
    scenario connect_on_one_gpu nccl
    assert_findings error ranks-share-gpu
    assert_contains "$output" "$(place_of communicators.c POLL)"
    run traced "$BUILD/tests/setup-ranks-shared" list_a_device_twice
    assert_findings error ranks-share-gpu
    assert_contains "$output" "ranks 0 and 2 are on one GPU"
}

@test "ordinal: the world rank on a second node is one finding, although the ranks then pile up" {
    traced on_two_nodes 4 2 "$BUILD/tests/setup-ranks-shared" choose_world_rank
    assert_only error device-ordinal-out-of-range "$(at ranks.c BY_RANK)" "[2,3]"
    assert_contains "$output" "device 2, which equals the world rank, but the process sees 2 devices"
    assert_contains "$output" "CUDA_VISIBLE_DEVICES is 2,3"
    assert_contains "$output" "went on, and worked on device 0"
}

@test "ordinal: past the count or negative, in the runtime, the driver and a peer call" {
    for route in shared:auto static:auto; do
        alone select_past_the_count $route
        assert_only error device-ordinal-out-of-range "$(at startup.c PAST)"
        refute_contains "$output" "which equals"
    done
    alone get_past_the_count
    assert_only error device-ordinal-out-of-range "$(at startup.c DRIVER_PAST)"
    for name in select_negative enable_past_the_count; do
        alone $name
        assert_findings error device-ordinal-out-of-range
    done
}

@test "ordinal: counting by asking is a note, and error 101 for a valid ordinal is not this rule's" {
    alone count_by_asking
    assert_findings note device-ordinal-out-of-range
    P2PSIM_FAIL=cuDevicePrimaryCtxRetain:101 alone only_look_around
    assert_findings error failed-call
}

@test "stray context: names the call that made it, on every route" {
    for route in "${ROUTES[@]}"; do
        alone start_before_choosing "$route"
        assert_only warning stray-context "$(at contexts.c TOO_EARLY)"
        assert_contains "$output" "on device 0 does no work, while the process works on device 1"
    done
    alone start_on_new_thread
    assert_only warning stray-context "$(at contexts.c TOO_EARLY)"
    assert_contains "$output" "on another thread"
    alone reset_stray_at_the_end
    assert_only warning stray-context "$(at contexts.c TOO_EARLY)"
    alone create_stray_through_driver
    assert_only warning stray-context "$(at contexts.c RETAIN)"
}

@test "stray context: MPI_Init makes it, and only sets memory aside there" {
    under_cray_mpi choose_1_after_init
    assert_only warning stray-context "$(at ranks.c INIT)"
}

@test "stray context: quiet for peers, a context destroyed at once, and a process with no work" {
    P2PSIM_DEVICES=5 quiet hold_contexts_for_a_reason
    assert_equal "$(sql "SELECT count(*) FROM calls WHERE name = 'cuDevicePrimaryCtxRetain'")" 5
    quiet only_look_around
}

@test "stray context: its work may be yet to come, or dropped" {
    alone killed_before_second_gpu
    assert_left_open stray-context "did not finish"
    P2PTRACE_MAX_SIZE=1M alone work_on_second_gpu_within_gap
    assert_dropped "name = 'cudaMemset' AND device = 0"
    assert_left_open stray-context "calls were dropped"
}

@test "default device: threads that never chose are one finding, on every route" {
    for route in "${ROUTES[@]}"; do
        alone thread_forgets_to_choose "$route"
        assert_only warning thread-on-default-device "$(at steps.c WORK)"
        assert_contains "$output" "$(at contexts.c CHOOSE_1)"
    done
    alone main_only_chooses
    assert_only warning thread-on-default-device "$(at steps.c WORK)"
}

@test "default device: the pile of ranks that follows from it is no second finding" {
    job 2 choose_for_main_thread_only
    assert_only warning thread-on-default-device "$(at steps.c WORK)" "[1]"
}

@test "default device: quiet for one thread for each GPU, and for one visible GPU" {
    quiet threads_choose first_thread_needs_no_choice main_uses_both
    CUDA_VISIBLE_DEVICES=1 quiet one_gpu_for_all_threads
}

@test "case E: one allocation is lost and every use goes to the other, on every route" {
    for route in "${ROUTES[@]}"; do
        P2PTRACE_CUPTI=${route#*:} run -0 traced "$BUILD/tests/shared-array-${route%:*}"
        assert_equal "$(grep -o 'holds.*' <<<"$output" | uniq | wc -l)" 1
        local used lost
        used=$(sql "SELECT DISTINCT b.device FROM buffers b JOIN calls ON id = call WHERE name GLOB '*Memset*'")
        lost=$((1 - used))
        assert_only warning allocation-overwritten "$(at_case shared_array.c ALLOCATE)"
        assert_contains "$output" "on device $lost is lost, and every later use goes to the one on device $used"
        assert_contains "$output" "$(at_case shared_array.c FILL)"
    done
}

@test "case E: threads that allocate at the same instant are all on record with the last one's address" {
    P2PSIM_DEVICES=4 traced "$BUILD/tests/shared-array-shared"
    p2ptrace merge -o raced.db
    sqlite3 raced.db "UPDATE buffer SET (address, allocation, device) =
        (SELECT address, address, b.device FROM buffers b JOIN calls ON id = call WHERE name = 'cudaMemset' LIMIT 1)
        WHERE payload IN (SELECT payload FROM call JOIN calls USING (id) WHERE name IN ('cudaMalloc', 'cuMemAlloc'))"
    assert_equal "$(p2ptrace check --json raced.db | jq -r '.findings[] | "\(.rule) \(.count)"')" "allocation-overwritten 3"
}

@test "case E: four GPUs give one finding, and private arrays none" {
    export P2PSIM_DEVICES=4
    traced "$BUILD/tests/shared-array-shared"
    assert_equal "$(report '.findings[] | "\(.rule) \(.count)"')" "allocation-overwritten 3"
    run traced "$BUILD/tests/shared-array-shared" private
    assert_contains "$output" "GPU 3 holds 4"
    assert_healthy
}

@test "overwritten: the lost array may have been used before the other existed" {
    alone lose_array_after_use
    assert_findings warning allocation-overwritten
}

@test "overwritten: quiet for private arrays, and for a slot that is reused" {
    quiet leak_private_arrays free_unused_array reuse_slot_in_loop reuse_slot_on_threads
}

@test "overwritten: the use may be yet to come, dropped, or among unknown arguments" {
    alone killed_before_using_array
    assert_left_open allocation-overwritten "did not finish"
    P2PTRACE_MAX_SIZE=1M alone use_array_within_gap
    assert_dropped "name = 'cudaLaunchKernel'"
    assert_left_open allocation-overwritten "calls were dropped"
    P2PSIM_DRIVER_VERSION=12030 alone leak_private_arrays
    assert_left_open allocation-overwritten kernel-arguments
}

@test "visible devices: shows who started CUDA, on every route" {
    for route in "${ROUTES[@]}"; do
        alone hide_late "$route"
        assert_only warning visible-devices-changed-late "$(at startup.c START)"
        assert_contains "$output" "changed from (unset) to 1"
        assert_contains "$output" "$(at startup.c MISLED)"
    done
    job 2 hide_late_by_rank
    assert_findings warning visible-devices-changed-late
}

@test "visible devices: quiet in time or with the same GPUs, and a note if no call follows" {
    quiet hide_in_time hide_nothing
    alone hide_for_another_program
    assert_findings note visible-devices-changed-late
}

@test "fork: all the children's failures are one finding, with the parent's call, on every route" {
    for route in "${ROUTES[@]}"; do
        alone fork_after_start "$route"
        assert_only error cuda-after-fork "$(at startup.c IN_CHILD)"
        assert_contains "$output" "$(at startup.c START)"
    done
}

@test "fork: a query that still works is a note, unless the child then fails" {
    alone count_in_child
    assert_findings note cuda-after-fork
    alone count_in_failing_child
    assert_findings warning cuda-after-fork
}

@test "fork: quiet before the start, with exec, for versions and for exit handlers" {
    P2PTRACE_LAUNCH=family quiet fork_harmlessly
    assert_equal "$(sql "SELECT count(*), (SELECT count(*) > 0 FROM calls WHERE result = 3) FROM process")" "5|1"
}

@test "singletons: one MPI's program under another's launcher" {
    traced on_mpi openmpi 2 env UCX_TLS=self,sm "$BUILD/tests/setup-ranks-shared" never_choose
    assert_only warning singleton-ranks "$(at ranks.c INIT)"
    assert_contains "$output" "started 2 tasks"
    assert_contains "$output" "the launcher is openmpi, and the program's MPI is MPICH"
}

# tasks RANK-VARIABLE SETTING...: two tasks, with the variables that a launcher would give them.
tasks() {
    local rank
    rm -rf p2ptrace-out
    for rank in 0 1; do
        traced env UCX_TLS=self,sm "$1=$rank" "${@:2}" "$BUILD/tests/setup-ranks-shared" no_gpu
    done
    assert_equal "$(sql "SELECT count(*) FROM process WHERE world_size = 1 AND launcher_size = 2")" 2
}

@test "singletons: advice for srun; quiet for torchrun, and for one task" {
    tasks SLURM_PROCID SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
    assert_findings warning singleton-ranks
    assert_contains "$output" "--mpi=pmix"
    tasks RANK TORCHELASTIC_RUN_ID=none WORLD_SIZE=2 LOCAL_WORLD_SIZE=2
    assert_findings
    job 1 no_gpu
    assert_healthy
}

@test "skew: settings and drivers are one finding, on the ranks in the minority" {
    local program=("$BUILD/tests/setup-ranks-shared" never_choose)
    P2PSIM_DEVICES=1 traced on_mpi mpich 1 env NCCL_P2P_DISABLE=1 P2PSIM_DRIVER_VERSION=12080 "${program[@]}" : \
        -n 2 "${program[@]}"
    assert_only warning rank-environment-skew "$(at ranks.c INIT)"
    assert_contains "$output" "NCCL_P2P_DISABLE is unset on ranks 1-2; 1 on rank 0"
    assert_contains "$output" "CUDA version is 13.0 on ranks 1-2; 12.8 on rank 0"
}

@test "skew: another build of a library fires, and a copy of the same does not" {
    mkdir same other
    cp "$BUILD/sim/libcudart.so.13" same
    printf '\4\0\0\0\4\0\0\0\3\0\0\0GNU\0\1\2\3\4' >note
    objcopy --update-section .note.gnu.build-id=note "$BUILD/sim/libcudart.so.13" other/libcudart.so.13
    job_of_two no_gpu "" "LD_LIBRARY_PATH=$PWD/same:$LD_LIBRARY_PATH"
    assert_healthy
    job_of_two no_gpu "" "LD_LIBRARY_PATH=$PWD/other:$LD_LIBRARY_PATH"
    assert_only warning rank-environment-skew "$(at ranks.c INIT)" "[1]"
    assert_contains "$output" "other/libcudart.so.13 (build 01020304) on rank 1"
}

@test "skew: quiet for variables that differ by design, for different programs, and under Open MPI" {
    job_of_two never_choose "CUDA_VISIBLE_DEVICES=0 NCCL_HOSTID=a NCCL_IB_HCA=mlx5_0 NCCL_DEBUG=INFO FI_CXI_DEVICE_NAME=cxi0" \
        "CUDA_VISIBLE_DEVICES=1 NCCL_HOSTID=b NCCL_IB_HCA=mlx5_1 UCX_NET_DEVICES=all NCCL_RAS_ADDR=localhost:28029"
    assert_healthy
    run traced on_mpi mpich 1 "$BUILD/tests/setup-ranks-shared" never_choose : -n 1 "$BUILD/tests/setup-ranks-static" no_gpu
    assert_healthy
    run mpi_scenario openmpi 2 device_by_rank
    assert_healthy
}

@test "wrong library: the stub, on every route" {
    for route in "${ROUTES[@]}"; do
        P2PSIM_FAIL=cuDriverGetVersion:34,cuInit:34 alone carry_on_regardless "$route"
        assert_only error wrong-library-loaded "$(at startup.c FIRST_CALL)"
        assert_contains "$output" "libcuda is the toolkit's stub"
        assert_contains "$output" "LD_LIBRARY_PATH is $BUILD/sim"
    done
}

@test "wrong library: a driver that is too old or does not fit is one finding" {
    export P2PSIM_DRIVER_VERSION=12040
    for route in shared:auto static:off; do
        P2PSIM_FAIL=cuInit:35 alone carry_on_regardless $route
        assert_only error wrong-library-loaded "$(at startup.c FIRST_CALL)"
        assert_contains "$output" "libcuda.so.1, for CUDA up to 12.4"
    done
    for failure in cuMemAlloc:36 cuMemAlloc:222 cuInit:803 cuInit:804; do
        P2PSIM_FAIL=$failure alone carry_on_regardless
        assert_findings error wrong-library-loaded
    done
    P2PSIM_FAIL=cuCtxSynchronize:36 alone fall_back_from_new_call
    assert_findings note wrong-library-loaded
}

@test "wrong library: quiet for an older driver and a compat one" {
    mkdir compat
    cp "$BUILD/sim/libcuda.so.1" compat
    P2PSIM_DRIVER_VERSION=12040 LD_LIBRARY_PATH=$PWD/compat:$LD_LIBRARY_PATH quiet just_work
    assert_contains "$(sql "SELECT value FROM property WHERE name = 'cuda.library'")" compat/libcuda.so.1
}

@test "wrong library: no driver at all is not this rule's" {
    [[ $(/sbin/ldconfig -p) != *libcuda.so.1* ]] || skip "this machine has a driver, which the loader would find"
    mkdir bare
    cp "$BUILD/sim/libcudart.so.13" bare
    LD_LIBRARY_PATH=$PWD/bare run traced "$BUILD/tests/peer-enable-shared"
    assert_findings error failed-call
    assert_contains "$output" cudaErrorInsufficientDriver
}

@test "wrong library: UCX_TLS names CUDA, and this UCX has none" {
    local ranks=$BUILD/tests/setup-ranks-shared
    traced on_mpi mpich 1 env UCX_TLS=self,sm,cuda_copy "$ranks" never_choose
    assert_only warning wrong-library-loaded "$(at ranks.c INIT)"
    assert_contains "$output" "needs libuct_cuda"
    run traced on_mpi mpich 1 env UCX_TLS=self,sm,cuda_copy "$ranks" no_gpu
    assert_healthy
}

@test "wrong library: Cray's MPI lacks its GPU library, which another MPI does not need" {
    export MPICH_GPU_SUPPORT_ENABLED=1
    run -1 under_cray_mpi no_gpu
    assert_only error wrong-library-loaded "$(at ranks.c INIT)"
    assert_contains "$output" "needs libmpi_gtl_cuda"
    job 1 never_choose
    assert_healthy
}

@test "traces from a real GPU: a fork, a late variable and the stub, from driver calls too" {
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/setup.tar.gz"
    for route in shared-auto static-off; do
        assert_equal "$(findings fork_after_start-$route.db)" cuda-after-fork:87
        assert_equal "$(findings fork_harmlessly-$route.db)" ""
        assert_equal "$(findings hide_late-$route.db)" visible-devices-changed-late:14
        assert_equal "$(findings carry_on_regardless-$route.db)" wrong-library-loaded:27
    done
}
