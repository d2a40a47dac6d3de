/* Stands in for all that would make an input's course depend on the machine or the moment. */
#include "analyze/symbols/elf_file.h"
#include "tests/fuzz/harness.h"

#include <jansson.h>
#include <sched.h>
#include <sqlite3.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(elf_file_open) __wrap_elf_file_open;
__typeof__(g_get_real_time) __wrap_g_get_real_time;
__typeof__(sched_getaffinity) __wrap_sched_getaffinity;

int __wrap_elf_file_open(const struct module *module __attribute__((unused)), const char **note)
{
    *note = "is missing";
    return -1;
}

/* In 2033, when the seeds' processes are long dead. */
gint64 __wrap_g_get_real_time(void)
{
    return 2000000000 * (gint64)G_USEC_PER_SEC;
}

/* With one core the command starts no thread. */
int __wrap_sched_getaffinity(pid_t pid __attribute__((unused)), size_t bytes, cpu_set_t *cores)
{
    CPU_ZERO_S(bytes, cores);
    CPU_SET_S(0, bytes, cores);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* This one is for SQLite, which would wait for the disk. */
int fdatasync(int fildes __attribute__((unused)))
{
    return 0;
}

__attribute__((constructor)) static void configure_libraries(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    json_object_seed(1);
}
