#include "steps.h"

#include <pthread.h>

int work(void)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, BYTES)); /* WORK */
    MUST(cudaMemset(memory, 0, BYTES));
    MUST(cudaFree(memory));
    return 0;
}

void flood(void)
{
    for (int i = 0; i < 20000; i++) {
        MUST(cudaDeviceSynchronize());
    }
}

static void *start(void *function)
{
    (*(int (**)(void))function)();
    return NULL;
}

void on_thread(int (*function)(void))
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, start, (void *)&function));
    MUST(pthread_join(thread, NULL));
}
