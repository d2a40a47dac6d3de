/* Usage: nccl-scenarios NAME. Each checks the results of its own calls. */
#include "rig.h"

#include "../scenario.h"

static ncclResult_t sum(int r, ncclComm_t comm)
{
    return ncclAllReduce(in[r], out[r], 1, ncclInt32, ncclSum, comm, streams[r]);
}

SCENARIO(collectives)
{
    set_up();
    ON_ALL(ncclAllReduce(in[r], out[r], 4, ncclInt32, ncclAvg, comms[r], streams[r]));
    print_outputs("AllReduce");
    ON_ALL(ncclReduce(in[r], r ? out[r] : NULL, 4, ncclInt32, ncclProd, 1, comms[r], streams[r]));
    print_outputs("Reduce");
    ON_ALL(ncclReduceScatter(in[r], out[r], 2, ncclInt32, ncclMax, comms[r], streams[r]));
    print_outputs("ReduceScatter");
    ON_ALL(ncclBroadcast(in[r], out[r], 2, ncclFloat64, 1, comms[r], streams[r]));
    print_outputs("Broadcast");
    ON_ALL(ncclBcast(r ? out[r] : in[r], 8, ncclBfloat16, 0, comms[r], streams[r]));
    print_outputs("Bcast");
    ON_ALL(ncclAllGather(in[r], out[r], 8, ncclUint8, comms[r], streams[r]));
    print_outputs("AllGather");
    ON_ALL(ncclAlltoAll(in[r], out[r], 2, ncclInt32, comms[r], streams[r]));
    print_outputs("AlltoAll");
    ON_ALL(ncclGather(in[r], out[r], 1, ncclInt64, 0, comms[r], streams[r]));
    print_outputs("Gather");
    ON_ALL(ncclScatter(in[r], out[r], 2, ncclFloat32, 0, comms[r], streams[r]));
    print_outputs("Scatter");
    return 0;
}

SCENARIO(resources)
{
    set_up();
    ncclRedOp_t ops[RANKS];
    int factors[RANKS] = {2, 3};
    ON_ALL(ncclRedOpCreatePreMulSum(&ops[r], &factors[r], ncclInt32, ncclScalarHostImmediate, comms[r]));
    ON_ALL(ncclAllReduce(in[r], out[r], 1, ncclInt32, ops[r], comms[r], streams[r]));
    print_outputs("PreMulSum");
    ON_ALL(ncclRedOpDestroy(ops[r], comms[r]));
    void *memory;
    void *handle;
    OK(ncclMemAlloc(&memory, 4096));
    OK(ncclCommRegister(comms[1], memory, 512, &handle));
    OK(ncclCommDeregister(comms[1], handle));
    OK(ncclMemFree(memory));
    return 0;
}

SCENARIO(children)
{
    set_up();
    ncclComm_t reversed[RANKS];
    ncclComm_t alone[RANKS];
    ncclComm_t survivor;
    int excluded = 0;
    ON_ALL(ncclCommSplit(comms[r], 7, -r, &reversed[r], NULL));
    ON_ALL(sum(r, reversed[r]));
    OK(ncclCommShrink(comms[1], &excluded, 1, &survivor, NULL, NCCL_SHRINK_DEFAULT));
    OK(sum(1, survivor));
    ON_ALL(ncclCommSplit(comms[r], r ? NCCL_SPLIT_NOCOLOR : 7, 0, &alone[r], NULL));
    OK(sum(0, alone[0]));
    print_outputs("alone");
    return 0;
}

static void wait_until_ready(ncclComm_t comm)
{
    ncclResult_t state = ncclInProgress;
    while (state == ncclInProgress) {
        OK(ncclCommGetAsyncError(comm, &state));
    }
    OK(state);
}

SCENARIO(non_blocking)
{
    set_up();
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclUniqueId id;
    ncclComm_t late[RANKS];
    ncclComm_t child[RANKS];
    OK(ncclGetUniqueId(&id));
    EXPECT(ncclCommInitRankConfig(&late[1], RANKS, id, 1, &config), ncclInProgress);
    for (int i = 0; i < 1000; i++) {
        ncclResult_t state;
        OK(ncclCommGetAsyncError(late[1], &state));
        EXPECT(state, ncclInProgress);
    }
    OK(cudaSetDevice(0));
    EXPECT(ncclCommInitRankScalable(&late[0], RANKS, 0, 1, &id, &config), ncclInProgress);
    for (int r = 0; r < RANKS; r++) {
        wait_until_ready(late[r]);
        OK(ncclCommSplit(late[r], 0, -r, &child[r], NULL));
    }
    for (int r = 0; r < RANKS; r++) {
        wait_until_ready(late[r]);
        EXPECT(sum(r, child[r]), ncclInProgress);
    }
    print_outputs("sum");
    return 0;
}

/* Rank 0's stream stays busy, with the copy behind the collective held back, until rank 1 joins. */
SCENARIO(late_peer)
{
    set_up();
    OK(sum(0, comms[0]));
    OK(cudaMemcpyAsync(&out[0][1], out[0], sizeof(int), cudaMemcpyDefault, streams[0]));
    for (int i = 0; i < 1000; i++) {
        ncclResult_t state;
        EXPECT(cudaStreamQuery(streams[0]), cudaErrorNotReady);
        OK(ncclCommGetAsyncError(comms[0], &state));
    }
    OK(sum(1, comms[1]));
    print_outputs("late");
    OK(sum(0, comms[0]));
    OK(ncclCommAbort(comms[0]));
    OK(cudaStreamSynchronize(streams[0]));
    return 0;
}

SCENARIO(bad_arguments)
{
    set_up();
    long not_a_comm[64] = {0};
    ncclUniqueId id = {{0}};
    ncclComm_t unmade;
    EXPECT(sum(0, NULL), ncclInvalidArgument);
    EXPECT(sum(0, (ncclComm_t)not_a_comm), ncclInvalidArgument);
    EXPECT(ncclAllReduce(in[0], out[0], 1, (ncclDataType_t)99, ncclSum, comms[0], NULL), ncclInvalidArgument);
    EXPECT(ncclSend(in[0], (size_t)-1, ncclInt64, RANKS, comms[0], NULL), ncclInvalidArgument);
    EXPECT(ncclCommInitRank(NULL, 1, id, 0), ncclInvalidArgument);
    EXPECT(ncclCommInitRankScalable(&unmade, 1, 0, 0, (ncclUniqueId *)8, NULL), ncclInvalidArgument);
    EXPECT(ncclCommInitAll(&unmade, -1, (const int *)8), ncclInvalidArgument);
    EXPECT(ncclCommShrink(comms[0], NULL, 5, &unmade, NULL, 0), ncclInvalidArgument);
    EXPECT(ncclCommGetAsyncError(comms[0], NULL), ncclInvalidArgument);
    EXPECT(ncclGroupEnd(), ncclInvalidUsage);
    OK(ncclGroupStart());
    OK(ncclAllGather(in[0], out[0], 1, ncclInt32, comms[0], streams[0]));
    EXPECT(ncclRecv(out[0], 1, ncclInt32, -1, comms[0], streams[0]), ncclInvalidArgument);
    EXPECT(ncclGroupEnd(), ncclInvalidArgument);
    ON_ALL(sum(r, comms[r]));
    print_outputs("sum");
    return 0;
}

static void make_many_calls(void)
{
    for (int i = 0; i < 30000; i++) {
        OK(cudaSetDevice(i % RANKS));
    }
}

/* Its NCCL calls are in the middle, which a full journal drops. */
SCENARIO(long_run)
{
    set_up();
    make_many_calls();
    ON_ALL(ncclCommDestroy(comms[r]));
    OK(ncclCommInitAll(comms, RANKS, NULL));
    for (int i = 0; i < 3; i++) {
        ON_ALL(sum(r, comms[r]));
    }
    print_outputs("sum");
    make_many_calls();
    return 0;
}
