/* Usage: machine launch | refuse | fork | time. The last prints what a launch costs, for docs/machine.md. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cuda.h>
#include <filesystem>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

struct view {
    size_t extents[2];
    int *data;
    const void *host;
};

struct packed {
    view viewed;
    int count;
    int *managed;
    int *pinned;
};

__global__ void mix(view viewed, int count, int *managed, int *pinned)
{
    if (count > 0) {
        *viewed.data = *managed = *pinned = count;
    }
}

static packed allocate()
{
    packed all = {{{0x5345435245543031, 0x534543524554}, nullptr, stdout}, 1, nullptr, nullptr};
    cudaMalloc(&all.viewed.data, 4096);
    all.viewed.data += 2;
    cudaMallocManaged(&all.managed, 4096);
    cudaMallocHost(&all.pinned, 4096);
    return all;
}

static int launch()
{
    packed all = allocate();
    void *list[] = {&all.viewed, &all.count, &all.managed, &all.pinned};
    for (int i = 0; i < 2; i++) {
        mix<<<1, 1>>>(all.viewed, all.count, all.managed, all.pinned);
    }
    const cudaLaunchConfig_t config = {dim3(1), dim3(1)};
    cudaLaunchKernelExC(&config, (void *)mix, list);
    cudaLaunchCooperativeKernel((void *)mix, 1, 1, list);

    size_t bytes = sizeof all;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &all, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    cudaFunction_t function = nullptr;
    cudaGetFuncBySymbol(&function, (void *)mix);
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra) ||
           cudaDeviceSynchronize() || cudaGetLastError() || *all.pinned != 1;
}

static long count_entries(const char *folder)
{
    return std::distance(std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator());
}

static double nanoseconds()
{
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

/* A refused enable makes the library ask NVML. */
static int refuse()
{
    cudaFree(nullptr);
    long descriptors = count_entries("/proc/self/fd");
    long threads = count_entries("/proc/self/task");
    double began = nanoseconds();
    int result = cudaDeviceEnablePeerAccess(0, 0);
    double milliseconds = (nanoseconds() - began) / 1e6;
    printf("%d, %ld more descriptors, %ld more threads, %.1f ms\n", result,
           count_entries("/proc/self/fd") - descriptors, count_entries("/proc/self/task") - threads,
           milliseconds);
    cudaGetLastError();
    return launch();
}

static int hide_and_fork()
{
    cudaFree(nullptr);
    setenv("CUDA_VISIBLE_DEVICES", "7", 1);
    cudaSetDevice(0);
    pid_t child = fork();
    if (child == 0) {
        void *memory = nullptr;
        _exit(cudaMalloc(&memory, 1));
    }
    return waitpid(child, nullptr, 0) != child;
}

static int time_launches()
{
    const int batch = 200;
    packed with = allocate();
    packed without = {};
    double best[2] = {1e18, 1e18};
    for (int round = 0; round < 200; round++) {
        const packed &all = round % 2 ? with : without;
        double began = nanoseconds();
        for (int i = 0; i < batch; i++) {
            mix<<<1, 1>>>(all.viewed, 0, all.managed, all.pinned);
        }
        best[round % 2] = std::min(best[round % 2], (nanoseconds() - began) / batch);
        cudaDeviceSynchronize();
    }
    printf("%.0f ns with no word like a pointer, %.0f ns with five\n", best[0], best[1]);
    return cudaGetLastError();
}

int main(int argc, char **argv)
{
    std::string mode = argc == 2 ? argv[1] : "";
    return mode == "launch"   ? launch()
           : mode == "refuse" ? refuse()
           : mode == "fork"   ? hide_and_fork()
           : mode == "time"   ? time_launches()
                              : 64;
}
