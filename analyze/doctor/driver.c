#include "analyze/doctor/driver.h"

#include "interpose/store/constants.h"

#include <dlfcn.h>
#include <glib.h>

struct driver driver;

const char *driver_load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define BIND(name, suffix, ...) &&(driver.name = (__typeof__(driver.name))dlsym(library, #name #suffix))
    return library DRIVER_FUNCTIONS(BIND) ? NULL : dlerror();
#undef BIND
}

char *driver_describe_result(int result)
{
    const char *name = constants_name(constants_find("CUresult"), result, NULL, 0);
    return g_strdup_printf("%s (%d)", name ? name : "an unknown error", result);
}
