/* Programs that use the dynamic loader. */
#include "guest.h"

#include <dlfcn.h>
#include <link.h>

enum {
    LOADERS = 2,
    ROUNDS = 100
};

static int flag;

/* pending|given [started]: a library that uses the loader as it starts must be started first. */
SCENARIO(keeps_its_loader_error)
{
    if (arguments[1] != NULL) {
        api_start();
    }
    REQUIRE(dlopen("./missing.so", RTLD_NOW) == NULL);
    const char *given = strcmp(arguments[0], "given") == 0 ? dlerror() : NULL;
    api_call();
    puts(given != NULL ? given : dlerror());
    REQUIRE(dlerror() == NULL);
    api_end();
}

static void visit(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(plugin != NULL);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    OK(dlclose(plugin));
}

SCENARIO(visits)
{
    for (; *arguments != NULL; arguments++) {
        visit(*arguments);
        printf("%d\n", dlopen(*arguments, RTLD_NOW | RTLD_NOLOAD) == NULL);
    }
}

static void *visit_often(void *path)
{
    for (int i = 0; i < ROUNDS; i++) {
        visit(path);
    }
    raise_flag(&flag);
    return NULL;
}

static void *call_meanwhile(void *unused)
{
    while (read_flag(&flag) < LOADERS) {
        call_many(10);
        usleep(100);
    }
    return unused;
}

/* PLUGIN PLUGIN: their constructors make calls with the loader locked, and so may the first of the process.
 */
SCENARIO(loads_among_callers)
{
    const pthread_t threads[] = {start(visit_often, arguments[0]), start(visit_often, arguments[1]),
                                 start(call_meanwhile, NULL), start(call_meanwhile, NULL)};
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++) {
        join(threads[i]);
    }
}

static int hold_the_list(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info;
    (void)size;
    (void)unused;
    raise_flag(&flag);
    await_flag(&flag, 2);
    return 1;
}

static void *walk_the_list(void *unused)
{
    dl_iterate_phdr(hold_the_list, NULL);
    return unused;
}

/* CALLS_BEFORE */
SCENARIO(forks_while_the_list_is_walked)
{
    call_many(number(arguments[0]));
    pthread_t thread = start(walk_the_list, NULL);
    await_flag(&flag, 1);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        api_call();
        exit(3);
    }
    raise_flag(&flag);
    printf("%#x\n", status_of(child));
    join(thread);
}
