#include "rig.h"

#include "include/journal.h"

#include <string.h>
#include <unistd.h>

void make_progress(void)
{
    cudaDeviceSynchronize();
}

void start_thread(const char *name, void *(*run)(void *))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    if (pthread_create(&thread, &attributes, run, NULL) != 0) {
        abort();
    }
    pthread_setname_np(thread, name);
}

static const struct journal_header *find_journal(void)
{
    FILE *maps = fopen("/proc/thread-self/maps", "r");
    const struct journal_header *header = NULL;
    char line[4096];
    char ending[32]; /* a forked child has its parent's too */
    snprintf(ending, sizeof ending, ".%d.journal", (int)getpid());
    while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
        if (strstr(line, ending) != NULL && strstr(line, " 00000000 ") != NULL) {
            header = (const struct journal_header *)strtoul(line, NULL, 16);
        }
    }
    if (header == NULL) {
        abort();
    }
    fclose(maps);
    return header;
}

static const struct journal_first_block *first_block(void)
{
    static const struct journal_first_block *block;
    return block = block != NULL ? block : (const struct journal_first_block *)find_journal();
}

unsigned long latest_stall(void)
{
    return __atomic_load_n(&first_block()->header.stall_time, __ATOMIC_ACQUIRE);
}

bool crash_is_noted(void)
{
    return __atomic_load_n(&first_block()->endings[SAMPLE_SIGNAL][0][0], __ATOMIC_ACQUIRE) != 0;
}

void go_through_stalls(int count, void (*step)(void))
{
    for (int i = 0; i < count; i++) {
        make_progress();
        unsigned long before = latest_stall();
        for (unsigned long now = before; now == before || now == 0; now = latest_stall()) {
            step();
        }
    }
}
