/*
 * Diffusion on a ring of slabs, one for each rank. Halos travel between GPUs while the interior is computed.
 * Usage: halo MODE. Needs a CUDA-aware MPI. Prints how many cells differ from the host's answer.
 *
 *   packed    correct: edges go through buffers of their own
 *   direct    correct: edges are sent from the slab that the interior's kernel is reading
 *   pooled    as packed, with buffers from a memory pool
 *   restarted as packed, twice, with cudaDeviceReset in between
 *   hasty     wrong: sends before the packing kernel is known to have finished
 *   hasty-copy  the same, packing with a copy
 */
#include <cuda_runtime.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include <vector>

#define CHECK(call) check(call, #call)

constexpr int WIDTH = 1 << 15;
constexpr int ROWS = 16; /* rows 0 and ROWS + 1 are the halos */
constexpr int STEPS = 4;
constexpr int THREADS = 256;
constexpr size_t ROW_BYTES = WIDTH * sizeof(int);
constexpr int EDGES[] = {1, ROWS};
constexpr int HALOS[] = {0, ROWS + 1};

static const char *mode;
static int rank;
static int size;

struct slab {
    int *now;
    int *next;
    int *outgoing[2];
    int *incoming[2];
    cudaStream_t interior;
    cudaStream_t boundary;
    cudaEvent_t packed;
};

static void check(cudaError_t result, const char *call)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s gave %d\n", call, (int)result);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static bool is(const char *name)
{
    return strcmp(mode, name) == 0;
}

__global__ void copy_row(int *to, const int *from)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    to[column] = from[column];
}

__global__ void diffuse(int *next, const int *now, int first_row)
{
    int cell = (first_row + blockIdx.y) * WIDTH + blockIdx.x * blockDim.x + threadIdx.x;
    next[cell] = now[cell - WIDTH] + now[cell] + now[cell + WIDTH];
}

static void diffuse_rows(const slab &slab, int first, int count, cudaStream_t stream)
{
    diffuse<<<dim3(WIDTH / THREADS, count), THREADS, 0, stream>>>(slab.next, slab.now, first);
}

static void pack(const slab &slab)
{
    for (int side = 0; side < 2; side++) {
        const int *edge = slab.now + EDGES[side] * WIDTH;
        if (is("hasty-copy")) {
            CHECK(cudaMemcpyAsync(slab.outgoing[side], edge, ROW_BYTES, cudaMemcpyDefault, slab.boundary));
        } else {
            copy_row<<<WIDTH / THREADS, THREADS, 0, slab.boundary>>>(slab.outgoing[side], edge); /* PACK */
        }
    }
    CHECK(cudaEventRecord(slab.packed, slab.boundary));
}

static void exchange(const slab &slab)
{
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++) {
        int neighbour = (rank + (side ? 1 : size - 1)) % size;
        int *in = is("direct") ? slab.now + HALOS[side] * WIDTH : slab.incoming[side];
        int *out = is("direct") ? slab.now + EDGES[side] * WIDTH : slab.outgoing[side];
        MPI_Irecv(in, WIDTH, MPI_INT, neighbour, !side, MPI_COMM_WORLD, &requests[side]);
        MPI_Isend(out, WIDTH, MPI_INT, neighbour, side, MPI_COMM_WORLD, &requests[2 + side]); /* SEND */
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void step(slab &slab)
{
    if (!is("direct")) {
        pack(slab);
    }
    diffuse_rows(slab, 2, ROWS - 2, slab.interior);
    if (!is("direct") && !is("hasty") && !is("hasty-copy")) {
        CHECK(cudaEventSynchronize(slab.packed));
    }
    exchange(slab);
    for (int side = 0; side < 2; side++) {
        if (!is("direct")) {
            copy_row<<<WIDTH / THREADS, THREADS, 0, slab.boundary>>>(slab.now + HALOS[side] * WIDTH,
                                                                     slab.incoming[side]);
        }
        diffuse_rows(slab, EDGES[side], 1, slab.boundary);
    }
    CHECK(cudaStreamSynchronize(slab.boundary));
    CHECK(cudaStreamSynchronize(slab.interior));
    std::swap(slab.now, slab.next);
}

static int *allocate_row(cudaStream_t stream)
{
    int *row = nullptr;
    CHECK(is("pooled") ? cudaMallocAsync(&row, ROW_BYTES, stream) : cudaMalloc(&row, ROW_BYTES));
    return row;
}

static slab make_slab(const std::vector<int> &cells)
{
    slab slab;
    CHECK(cudaStreamCreateWithFlags(&slab.interior, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&slab.boundary, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&slab.packed, cudaEventDisableTiming));
    CHECK(cudaMalloc(&slab.now, (ROWS + 2) * ROW_BYTES));
    CHECK(cudaMalloc(&slab.next, (ROWS + 2) * ROW_BYTES));
    for (int side = 0; side < 2; side++) {
        slab.outgoing[side] = allocate_row(slab.boundary);
        slab.incoming[side] = allocate_row(slab.boundary);
    }
    CHECK(cudaMemcpy(slab.now + WIDTH, cells.data(), ROWS * ROW_BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return slab;
}

/* A cell's value after so many steps, with rows counted over all ranks. */
static int expected(int row, int column, int steps)
{
    if (steps == 0) {
        return (row + size * ROWS) % (size * ROWS) * 7 + column % 5;
    }
    return expected(row - 1, column, steps - 1) + expected(row, column, steps - 1) +
           expected(row + 1, column, steps - 1);
}

static int count_wrong_cells(void)
{
    std::vector<int> cells(ROWS * WIDTH);
    for (int cell = 0; cell < ROWS * WIDTH; cell++) {
        cells[cell] = expected(rank * ROWS + cell / WIDTH, cell % WIDTH, 0);
    }
    slab slab = make_slab(cells);
    for (int i = 0; i < STEPS; i++) {
        step(slab);
    }
    CHECK(cudaMemcpy(cells.data(), slab.now + WIDTH, ROWS * ROW_BYTES, cudaMemcpyDeviceToHost));
    int wrong = 0;
    for (int cell = 0; cell < ROWS * WIDTH; cell++) {
        wrong += cells[cell] != expected(rank * ROWS + cell / WIDTH, cell % WIDTH, STEPS);
    }
    return wrong;
}

int main(int argc, char **argv)
{
    mode = argc > 1 ? argv[1] : "packed";
    int devices = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(cudaGetDeviceCount(&devices));
    CHECK(cudaSetDevice(rank % devices));
    int wrong = count_wrong_cells();
    if (is("restarted")) {
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(cudaDeviceReset());
        wrong += count_wrong_cells();
    }
    printf("rank %d: %d wrong cells\n", rank, wrong);
    return MPI_Finalize();
}
