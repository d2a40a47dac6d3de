/* A library that opens the driver itself, and keeps its functions in variables of the same names. */
#include <dlfcn.h>
#include <stdio.h>

int (*cuInit)(unsigned flags);
int (*cuDriverGetVersion)(int *version);

static void **const slots[] = {(void **)&cuInit, (void **)&cuDriverGetVersion};

__attribute__((constructor)) static void load(void)
{
    printf("%d\n", cuInit == NULL);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    cuInit = (int (*)(unsigned))dlsym(driver, "cuInit");
    for (volatile int i = 1; i < 2; i++) {
        *slots[i] = dlsym(driver, "cuDriverGetVersion");
    }
}

void plugin_run(void);

void plugin_run(void)
{
    int version = 0;
    printf("%d\n", cuInit(0));
    printf("%d\n", cuDriverGetVersion(&version));
    printf("%d\n", dlsym(RTLD_DEFAULT, "cuInit") == (void *)&cuInit);
}
