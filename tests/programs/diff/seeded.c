/*
 * Usage: seeded SEED CALLS [CHANGE POSITION]. Makes a long run of calls that follow from the seed, with one
 * change planted at that position. An odd seed gives a short loop, in which every call has many equals.
 */
#include <cuda_runtime.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTES = 4096,
    SIZES = 64,
    LOOP_LENGTH = 5,
};

static void *on_device;
static void *pinned;
static char on_host[BYTES];
static cudaStream_t streams[2];
static cudaEvent_t event;

static void copy(void *from, size_t bytes, cudaStream_t stream)
{
    cudaMemcpyAsync(on_device, from, bytes, cudaMemcpyHostToDevice, stream); /* COPY */
}

static void make_call(unsigned long dice)
{
    size_t bytes = 1 + dice / 8 % SIZES;
    cudaStream_t stream = streams[dice / 4 % 2];
    if (dice % 4 == 0) {
        cudaMemsetAsync(on_device, 0, bytes, stream);
    } else if (dice % 4 == 1) {
        cudaEventRecord(event, stream);
    } else if (dice % 4 == 2) {
        cudaStreamSynchronize(stream);
    } else {
        copy(on_host, bytes, stream);
    }
}

/* With no change, this is one more copy like the others. */
static void make_planted_call(const char *change)
{
    if (strcmp(change, "kill") == 0) {
        raise(SIGKILL);
    } else if (strcmp(change, "other-call") == 0) {
        cudaMemsetAsync(on_device, 1, 1, streams[0]);
    } else if (strcmp(change, "removal") != 0) {
        copy(strcmp(change, "buffer") == 0 ? pinned : on_host, strcmp(change, "argument") == 0 ? 2 : 1,
             streams[strcmp(change, "stream") == 0]);
    }
    if (strcmp(change, "insertion") == 0) {
        cudaMemsetAsync(on_device, 1, 1, streams[0]);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        return EXIT_FAILURE;
    }
    unsigned long seed = strtoul(argv[1], NULL, 10);
    long calls = strtol(argv[2], NULL, 10);
    long position = argc > 4 ? strtol(argv[4], NULL, 10) : -1;
    cudaMalloc(&on_device, BYTES);
    cudaMallocHost(&pinned, BYTES);
    cudaStreamCreate(&streams[0]);
    cudaStreamCreate(&streams[1]);
    cudaEventCreate(&event);
    for (long i = 0; i < calls; i++) {
        if (i == 0 || (seed % 2 && i % LOOP_LENGTH == 0)) {
            srand48((long)seed);
        }
        if (i == position) {
            make_planted_call(argv[3]);
        }
        make_call((unsigned long)lrand48() >> 8);
    }
    cudaFree(on_device);
    return EXIT_SUCCESS;
}
