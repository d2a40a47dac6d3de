#include "interpose/mpi/gaps.h"

#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"

static PROCESS_LOCAL bool is_noted[GAPS];

void gaps_note(enum gap gap)
{
    static const struct {
        enum journal_section section;
        char name[20];
        char value[80];
    } facts[GAPS] = {
        [GAP_COUNTERS] = {SECTION_PROPERTY, "mpi.counters", "incomplete"},
        [GAP_CANCELLATIONS] = {SECTION_PROPERTY, "mpi.cancellations", "incomplete"},
        [GAP_REQUESTS] = {SECTION_PROPERTY, "mpi.requests", "incomplete"},
        [GAP_UNKNOWN_COMM] = {SECTION_BLIND_SPOT, "mpi-communicators",
                              "a communicator, window or file was made by a call that was not seen"},
        [GAP_UNKNOWN_REQUEST] = {SECTION_BLIND_SPOT, "mpi-requests",
                                 "a persistent request was made by a call that was not seen"},
    };
    if (!__atomic_exchange_n(&is_noted[gap], true, __ATOMIC_RELAXED)) {
        fact_property(facts[gap].section, facts[gap].name, facts[gap].value);
    }
}
