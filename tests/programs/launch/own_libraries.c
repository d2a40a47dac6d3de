/* Changes its folder, makes a traced call, then prints the file that it gets for each library named. */
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (chdir("/") != 0 || cudaSetDevice(0) != cudaSuccess) {
        return 1;
    }
    printf("%s\n", dlsym(RTLD_DEFAULT, "_Unwind_Resume") ? "an unwinder is global" : "no unwinder is global");
    for (int i = 1; i < argc; i++) {
        struct link_map *map = NULL;
        void *library = dlopen(argv[i], RTLD_NOW);
        puts(library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 ? map->l_name : "absent");
    }
    return 0;
}
