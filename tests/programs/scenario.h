/* Small programs that share a binary: the first argument names the one to run. */
#ifndef P2PTRACE_TESTS_SCENARIO_H
#define P2PTRACE_TESTS_SCENARIO_H

#include <stdio.h>
#include <stdlib.h>

struct scenario {
    const char *name;
    int (*run)(void); /* returns the exit code */
    const struct scenario *next;
};

void scenario_register(struct scenario *scenario);

#define SCENARIO(id)                                                                                         \
    static int id(void);                                                                                     \
    __attribute__((constructor)) static void register_##id(void)                                             \
    {                                                                                                        \
        static struct scenario scenario = {#id, id, 0};                                                      \
        scenario_register(&scenario);                                                                        \
    }                                                                                                        \
    static int id(void)

/* Ends the program unless the call returns 0, so that a look-alike cannot be quiet because it did not work.
 */
#define MUST(call) must((int)(call), #call)
#define REQUIRE(condition) must(!(condition), "!(" #condition ")")

static inline void must(int result, const char *call)
{
    if (result != 0) {
        fprintf(stderr, "%s gave %d\n", call, result);
        exit(EXIT_FAILURE);
    }
}

#endif
