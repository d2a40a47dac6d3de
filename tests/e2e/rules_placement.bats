#!/usr/bin/env bats
# The rules about which GPU a rank or a thread uses, with cases C and E.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/rules/checks
load ../programs/setup/checks
load ../programs/setup/nodes

setup() {
    common_setup
}

at_case() {
    place_of "../../cases/$1" "$2" | sed 's|.*/||'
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
    refute_contains "$output" "choose an ordinal"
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
