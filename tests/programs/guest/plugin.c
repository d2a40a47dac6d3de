/* Makes three calls of three kinds: as it is loaded, when it is run, and as it is unloaded. */
#include "tests/programs/recorder/scenarios.h"

#include <dlfcn.h>

__attribute__((constructor)) static void begin(void)
{
    int version = 0;
    OK(cuDriverGetVersion(&version));
}

void plugin_run(void);

/* Its host may lack the driver, which is then in this library's scope alone. */
void plugin_run(void)
{
    __typeof__(cuInit) *start = (__typeof__(start))dlsym(RTLD_DEFAULT, "cuInit");
    REQUIRE(start != NULL && dlerror() == NULL);
    OK(start(0));
}

__attribute__((destructor)) static void end(void)
{
    int count = 0;
    cuDeviceGetCount(&count);
}
