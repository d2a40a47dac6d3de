/* Each call here prints its stack as libgcc's unwinder sees it, for comparison with the recorded one. */
#include "scenarios.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline))

/* Keeps a call from becoming a jump. */
#define STAY(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum {
    MOST_FRAMES = 128
};

static uintptr_t offset_of(const void *address)
{
    Dl_info info;
    struct link_map *module = NULL;
    REQUIRE(dladdr1((const char *)address - 1, &info, (void **)&module, RTLD_DL_LINKMAP) != 0);
    return (uintptr_t)address - module->l_addr;
}

/* Prints the offsets from its caller's on. After a signal's frame comes an instruction, not a return address.
 */
FRAME static void leaf(int frames_to_signal)
{
    int version = 0;
    OK(cuDriverGetVersion(&version));
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    for (int i = 1; i < count; i++) {
        printf("%s%lu", i == 1 ? "" : ",", offset_of(frames[i]) + (i == frames_to_signal));
    }
    printf("\n");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME static void recurse(int depth, size_t bytes)
{
    char *room = alloca(bytes);
    STAY(room);
    if (depth == 0) {
        leaf(0);
    } else {
        recurse(depth - 1, bytes);
    }
    STAY(room);
}

/* Alignment together with alloca makes the compiler keep the caller's stack pointer in memory. */
FRAME static void realigned(size_t bytes, int a, int b, int c, int d, int e, int on_stack)
{
    _Alignas(64) int aligned[16] = {a, b, c, d, e, on_stack};
    char *room = alloca(bytes);
    STAY(aligned);
    STAY(room);
    leaf(0);
    STAY(room);
}

/* Two callers with frames of one size: only the return address tells their stacks apart. */
FRAME static void from_here(void)
{
    leaf(0);
    STAY(1);
}

FRAME static void from_there(void)
{
    leaf(0);
    STAY(2);
}

static void handle(int signal)
{
    leaf(3);
    STAY(signal);
}

static void *in_thread(void *unused)
{
    recurse(2, 16);
    STAY(unused);
    return unused;
}

/* Different depths and sizes add up to the same stack pointer, which is what fools a cache. */
SCENARIO(stacks)
{
    for (int round = 0; round < 2; round++) {
        for (int depth = 0; depth < 5; depth++) {
            for (size_t bytes = 16; bytes <= 256; bytes += 16) {
                recurse(depth, bytes);
                realigned(bytes, depth, 0, 0, 0, 0, round);
            }
        }
    }
    for (int round = 0; round < 2; round++) {
        from_here();
        from_there();
    }
    recurse(300, 16);

    static char signal_stack[1 << 17];
    OK(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL));
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = flags}, NULL));
        OK(raise(SIGUSR1));
    }

    pthread_t thread;
    OK(pthread_create(&thread, NULL, in_thread, NULL));
    OK(pthread_join(thread, NULL));
}

/* Prints where each library was loaded. */
SCENARIO(reloads)
{
    for (; *arguments != NULL; arguments++) {
        void *library = dlopen(*arguments, RTLD_NOW);
        REQUIRE(library != NULL);
        void (*run)(void) = (void (*)(void))dlsym(library, "reloaded_run");
        run();
        printf("%p\n", (void *)run);
        OK(dlclose(library));
    }
}

/* Frames of one size, so all paths of one length end at the same stack pointer. */
/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME static void follow(unsigned path, void (*end)(int))
{
    if (path == 1) {
        end(0);
        STAY(1);
    } else if (path % 2 == 0) {
        follow(path / 2, end);
        STAY(2);
    } else {
        follow(path / 2, end);
        STAY(3);
    }
}

static void interrupt(int unused)
{
    OK(raise(SIGUSR1));
    STAY(unused);
}

static void (*library_call)(void (*function)(int));

static void through_library(int unused)
{
    library_call(leaf);
    STAY(unused);
}

/* Each stack comes twice running, so that the cache holds it, and then gives way to one that is nearly it. */
SCENARIO(near_misses)
{
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL));
    void (*const ends[])(int) = {leaf, interrupt, through_library};
    for (; *arguments != NULL; arguments++) {
        void *library = dlopen(*arguments, RTLD_NOW);
        REQUIRE(library != NULL);
        library_call = (void (*)(void (*)(int)))dlsym(library, "reloaded_call");
        fprintf(stderr, "%p\n", (void *)library_call);
        for (size_t end = 0; end < sizeof ends / sizeof *ends; end++) {
            for (unsigned turn = 0; turn < 32; turn++) {
                follow(16 + turn / 2, ends[end]);
            }
        }
        OK(dlclose(library));
    }
}

/* The unoptimised build puts this far from the rest, and the kernel leaves the space between them free. */
__attribute__((used, section(".far"))) static const char far_away = 1;

static int relay(__typeof__(cuDriverGetVersion) *call, int *version)
{
    return (int)call(version);
}

SCENARIO(calls_from_between_segments)
{
    enum {
        RELAY_BYTES = 128
    };
    void *code = mmap((void *)((uintptr_t)&far_away / 2), RELAY_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE((uintptr_t)code > (uintptr_t)relay && (uintptr_t)code < (uintptr_t)&far_away);
    int version = 0;
    OK(((__typeof__(relay) *)memcpy(code, (const void *)relay, RELAY_BYTES))(cuDriverGetVersion, &version));
    OK(relay(cuDriverGetVersion, &version));
}
