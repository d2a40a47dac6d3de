/* Threads that come, go and are cut short. */
#include "guest.h"

#include <limits.h>
#include <setjmp.h>

enum {
    CROWD = 4
};

static int calling;

static void *call_once(void *unused)
{
    api_call();
    return unused;
}

static void *call_for_ever(void *unused)
{
    api_call();
    raise_flag(&calling);
    for (;;) {
        api_call();
    }
    return unused;
}

SCENARIO(exits_among_callers)
{
    for (int i = 0; i < CROWD; i++) {
        start(call_for_ever, NULL);
    }
    await_flag(&calling, CROWD);
    printf("buffered");
    exit(8);
}

static long count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps != NULL);
    long count = 0;
    for (int letter = 0; (letter = fgetc(maps)) != EOF;) {
        count += letter == '\n';
    }
    fclose(maps);
    return count;
}

SCENARIO(has_brief_threads)
{
    api_call();
    long before = count_mappings();
    for (long done = 0; done < number(arguments[0]); done += CROWD) {
        pthread_t threads[CROWD];
        for (int i = 0; i < CROWD; i++) {
            threads[i] = start(call_once, NULL);
        }
        for (int i = 0; i < CROWD; i++) {
            join(threads[i]);
        }
    }
    printf("%d\n", count_mappings() < before + 100);
}

static void *call_and_exit(void *unused)
{
    api_start();
    call_many(20000);
    api_end();
    exit(4);
    return unused;
}

SCENARIO(has_a_small_stack)
{
    pthread_t thread;
    pthread_attr_t attributes;
    OK(pthread_attr_init(&attributes));
    OK(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN));
    OK(pthread_create(&thread, &attributes, call_and_exit, NULL));
    join(thread);
}

static void call_from_destructor(void *unused)
{
    (void)unused;
    api_call();
}

static void *call_after_the_end(void *key)
{
    api_call();
    OK(pthread_setspecific(*(pthread_key_t *)key, key));
    return NULL;
}

/* The key is made after the library's own, and so its destructor runs later. */
SCENARIO(calls_from_a_key_destructor)
{
    pthread_key_t key;
    api_call();
    OK(pthread_key_create(&key, call_from_destructor));
    join(start(call_after_the_end, &key));
}

/* No traced call is a cancellation point: not the first of the process, nor one that makes the journal grow.
 */
static void *call_while_cancelled(void *unused)
{
    OK(pthread_cancel(pthread_self()));
    call_many(20000);
    raise_flag(&calling);
    pthread_testcancel();
    return unused;
}

/* With an argument, it starts the library first. */
SCENARIO(is_cancelled_between_calls)
{
    if (arguments[0] != NULL) {
        api_start();
    }
    REQUIRE(join(start(call_while_cancelled, NULL)) == PTHREAD_CANCELED && read_flag(&calling) == 1);
    api_call();
    api_end();
}

static void wait_for_ever(void)
{
    raise_flag(&calling);
    for (;;) {
        pause();
    }
}

static void clean_up(void *unused)
{
    (void)unused;
    api_call();
    api_end();
}

static void *wait_inside_a_call(void *unused)
{
    api_start();
    pthread_cleanup_push(clean_up, NULL);
    api_call_back(wait_for_ever);
    pthread_cleanup_pop(0);
    return unused;
}

SCENARIO(is_cancelled_inside_a_call)
{
    pthread_t thread = start(wait_inside_a_call, NULL);
    await_flag(&calling, 1);
    OK(pthread_cancel(thread));
    REQUIRE(join(thread) == PTHREAD_CANCELED);
}

static jmp_buf escape;

static void jump_out(void)
{
    longjmp(escape, 1);
}

SCENARIO(jumps_out_of_a_call)
{
    api_start();
    if (setjmp(escape) == 0) {
        api_call_back(jump_out);
    }
    api_call();
    api_end();
}

void throw_through_a_call(void);

SCENARIO(throws_through_a_call)
{
    api_start();
    throw_through_a_call();
    api_call();
    api_end();
}
