/* Usage: bench-diff-read TRACE... The least that any command does: reads every call, and parses no argument.
 */
#include "analyze/trace/reader.h"

#include <stdio.h>
#include <stdlib.h>

static void count_calls(struct reader *reader, void *count)
{
    for (struct call call; reader_next_call(reader, &call);) {
        ++*(long *)count;
    }
}

int main(int argc, char **argv)
{
    long count = 0;
    for (int i = 1; i < argc; i++) {
        g_autoptr(trace_handle) trace = trace_open(argv[i], NEWEST_LAUNCH, NULL);
        if (!trace ||
            reader_visit(trace, &g_array_index(trace->processes, struct process, 0), count_calls, &count)) {
            return EXIT_FAILURE;
        }
    }
    printf("%ld\n", count);
    return EXIT_SUCCESS;
}
