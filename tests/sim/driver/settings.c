/* Reads the P2PSIM_ variables, and plays the failures and blocks that they script. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver.h"

#define OLDEST_DRIVER_VERSION 12000

/* Either a block on a FIFO or a failure. */
struct script {
    const char *name;
    const char *fifo;
    CUresult code;
    long nth; /* 0 for every call */
    atomic_long calls;
    struct script *next;
};

static struct settings current;
static struct script *scripts;

static void parse_failure(const char *variable, char *text, struct script *script)
{
    script->code = (CUresult)parse_number(variable, strsep(&text, ":"), 1, CUDA_ERROR_UNKNOWN);
    script->nth = text ? parse_number(variable, text, 1, INT_MAX) : 0;
}

static void parse_block(const char *variable, char *text, struct script *script)
{
    struct stat status;
    if (!text || stat(text, &status) != 0 || !S_ISFIFO(status.st_mode)) {
        fatal("%s: '%s' is not a FIFO", variable, text ? text : "");
    }
    script->fifo = text;
}

static void read_scripts(const char *variable, void (*parse)(const char *, char *, struct script *))
{
    for (char *rest = read_text(variable), *item; (item = strsep(&rest, ","));) {
        struct script *script = allocate_zeroed(sizeof *script);
        script->name = strsep(&item, ":");
        if (!is_driver_call(script->name)) {
            fatal("%s: '%s' is not the base name of a simulated driver function", variable, script->name);
        }
        parse(variable, item, script);
        script->next = scripts;
        scripts = script;
    }
}

static void read_settings(void)
{
    current.gpus = read_gpu_count();
    current.driver_version = read_number("P2PSIM_DRIVER_VERSION", NEWEST_DRIVER_VERSION,
                                         OLDEST_DRIVER_VERSION, NEWEST_DRIVER_VERSION);
    current.peer_limit = read_number("P2PSIM_PEER_LIMIT", MAX_DEVICES, 0, MAX_DEVICES);
    current.pending = read_number("P2PSIM_PENDING", 0, 0, INT_MAX);
    current.switch_context = read_number("P2PSIM_SWITCH_CONTEXT", 0, 0, 1);
    current.faulting_kernel = read_text("P2PSIM_KERNEL_FAULT");
    read_pairs("P2PSIM_NO_PEER", current.no_peer);
    read_pairs("P2PSIM_REFUSE_PEER", current.refuse_peer);
    read_pairs("P2PSIM_DROP_PEER", current.drop_peer);
    read_pairs("P2PSIM_HANG_PEER", current.hang_peer);
    read_scripts("P2PSIM_FAIL", parse_failure);
    read_scripts("P2PSIM_BLOCK", parse_block); /* last, so that a call blocks before it fails */
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current;
}

static void block_on(const char *fifo)
{
    char ignored[256];
    int file = (int)TEMP_FAILURE_RETRY(open(fifo, O_RDONLY | O_CLOEXEC));
    if (file < 0 || TEMP_FAILURE_RETRY(read(file, ignored, sizeof ignored)) < 0) {
        fatal("P2PSIM_BLOCK: cannot read '%s': %s", fifo, strerror(errno));
    }
    close(file);
}

CUresult script_apply(const char *name)
{
    CUresult result = CUDA_SUCCESS;
    for (struct script *script = scripts; script; script = script->next) {
        if (strcmp(script->name, name) != 0) {
            continue;
        }
        if (script->fifo) {
            block_on(script->fifo);
        } else if (script->nth == 0 || atomic_fetch_add(&script->calls, 1) + 1 == script->nth) {
            result = script->code;
        }
    }
    return result;
}
