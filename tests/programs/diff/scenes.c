/* Usage: scenes SCENE NUMBER. The number varies the scene. Built with LANGUAGE, it allocates through
 * language.c. */
#include "tests/programs/diff/language.h"

#include <cuda_runtime.h>
#include <p2psim.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef LANGUAGE
#define ALLOCATE language_allocate
#else
#define ALLOCATE cudaMalloc
#endif

enum {
    BYTES = 1024
};

P2PSIM_KERNEL(idle, sizeof(void *))
{
    (void)launch;
}

static void allocations(int number)
{
    void *memory = NULL;
    cudaSetDevice(0);
    for (int i = 1; i <= 3; i++) {
        ALLOCATE(&memory, (size_t)(i == 2 ? number : i) * BYTES); /* ALLOCATION */
        cudaMemset(memory, 0, BYTES);
    }
}

/* With a number, the process is killed after so many fruitless polls. */
static void polls(int number)
{
    void *memory = NULL;
    cudaMalloc(&memory, BYTES);
    cudaMemsetAsync(memory, 0, BYTES, NULL);
    for (int count = 1; cudaStreamQuery(NULL) == cudaErrorNotReady; count++) { /* POLL */
        cudaGetLastError();
        if (count == number) {
            raise(SIGKILL);
        }
    }
    cudaFree(memory);
}

static void *work_on(void *device)
{
    void *memory = NULL;
    cudaSetDevice((int)(intptr_t)device % 2);
    cudaMalloc(&memory, BYTES << (intptr_t)device); /* WORKER */
    cudaFree(memory);
    return NULL;
}

/* Each digit is a thread's job. They run one after another. */
static void threads(int number)
{
    cudaFree(NULL);
    for (; number > 0; number /= 10) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_on, (void *)(intptr_t)(number % 10));
        pthread_join(thread, NULL);
    }
}

/* The enable's result is the same either way; on some runtimes it leaves another device current. */
static void after_switch(int number)
{
    cudaSetDevice(0);
    cudaDeviceEnablePeerAccess(1, 0); /* SWITCH */
    for (int i = 0; i < number; i++) {
        cudaDeviceSynchronize(); /* SWITCHED */
    }
}

static void launch(int number)
{
    void *memory[2] = {NULL};
    cudaMalloc(&memory[0], BYTES);
    cudaMallocManaged(&memory[1], BYTES, cudaMemAttachGlobal);
    P2PSIM_LAUNCH(idle, 1, 1, NULL, &memory[number % 2]);
}

/* A harmless question, then another argument, then a failure. */
static void mishaps(int number)
{
    void *memory = NULL;
    int device = 0;
    cudaSetDevice(0);
    if (number) {
        cudaGetDevice(&device);
    }
    cudaFree(NULL);
    cudaMalloc(&memory, BYTES << number); /* LARGER */
    cudaSetDevice(number * 9);            /* INVALID */
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(int number);
    } scenes[] = {{"allocations", allocations},   {"polls", polls},   {"threads", threads},
                  {"after-switch", after_switch}, {"launch", launch}, {"mishaps", mishaps}};
    for (size_t i = 0; argc >= 3 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play((int)strtol(argv[2], NULL, 10));
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
