#include "interpose/process/recording_state.h"

#include "interpose/base/guard.h"
#include "interpose/base/memory.h"
#include "interpose/journal/file.h"

#include <unistd.h>

PROCESS_LOCAL enum recording_state recording_state;

static PROCESS_LOCAL struct {
    struct settings settings;
    pid_t pid;
} recording;

void recording_claim(struct settings settings)
{
    recording.settings = settings;
    recording.pid = getpid();
}

bool recording_is_ours(void)
{
    return recording.pid != 0 && recording.pid == getpid();
}

const struct settings *recording_settings(void)
{
    return &recording.settings;
}

bool recording_survives(const siginfo_t *fault)
{
    if (fault->si_signo != SIGBUS || fault->si_code != BUS_ADRERR) {
        return false;
    }
    struct guard guard = guard_enter();
    bool is_ours = journal_file_replace_page((uintptr_t)fault->si_addr);
    if (is_ours) {
        __atomic_store_n(&recording_state, RECORDING_OFF, __ATOMIC_RELEASE);
        journal_file_note_loss();
    }
    guard_leave(guard);
    return is_ours;
}
