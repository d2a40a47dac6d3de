/* What a process's own trace says of its death. deaths.c weighs that against the other ranks. */
#include "analyze/base/table.h"
#include "analyze/hang/snapshot.h"

#include <signal.h>

static const struct call *open_call(const struct model *model, int64_t id)
{
    const struct thread *thread = table_get(model->threads.by_id, id);
    return thread && thread->outermost.site && !thread->outermost.finished ? &thread->outermost : NULL;
}

static bool is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT;
}

/* A handler of SIGTERM or the like has ended it, by exit or by MPI_Abort. */
static bool was_told_to_go(const struct model *model)
{
    const struct sample *sample = watch_sample(&model->reader->watch, SAMPLE_EXIT, 0);
    return sample && sample->signal && !is_fault(sample->signal);
}

static void find_fatal_call(const struct snapshot *snapshot, struct ending *ending)
{
    const struct model *model = snapshot->model;
    for (guint i = 0; i < model->threads.all->len && ending->death == DEATH_NONE; i++) {
        const struct call *call = &((const struct thread *)model->threads.all->pdata[i])->outermost;
        if (call->site && call_is(call, "MPI_Abort")) {
            *ending = (struct ending){DEATH_ABORT, call->start_ns, call->thread,
                                      .exit_code = call_int(call, "errorcode", 0)};
        } else if (call->site && !call->finished && !snapshot->party->running &&
                   describe_bad_argument(&model->comms, call)) {
            *ending = (struct ending){DEATH_BAD_ARGUMENT, call->start_ns, .thread = call->thread};
        }
    }
}

/* MPI's own threads can run on any library's event loop, which would pass for the program's code. */
static bool is_librarys_thread(const struct model *model, const struct sample *sample)
{
    const struct stack *stack = reader_sample_stack(model->reader, sample);
    return sample->thread != model->process->pid && !open_call(model, sample->thread) &&
           (!stack->place.caller.module ||
            module_is_mpis(g_array_index(stack->frames, struct frame, 0).module));
}

/* Short of a fault, an exit from a handler or from a library's own thread is how a process answers being told
 * to go. */
static void find_exit(const struct snapshot *snapshot, struct ending *ending)
{
    const struct process *process = snapshot->model->process;
    const struct sample *sample = watch_sample(&snapshot->model->reader->watch, SAMPLE_EXIT, 0);
    if (!sample) {
        if (process->exit_ns) {
            *ending =
                (struct ending){DEATH_EXIT, process->exit_ns, process->pid, .exit_code = process->exit_code};
        }
        return;
    }
    bool crashed = is_fault(sample->signal);
    if (crashed || (!sample->has_signal && !is_librarys_thread(snapshot->model, sample))) {
        *ending = (struct ending){crashed ? DEATH_SIGNAL : DEATH_EXIT, sample->time_ns, sample->thread,
                                  sample->exit_code, .sighting = snapshot_sighting(snapshot, sample)};
    }
}

void snapshot_ending(const struct snapshot *snapshot)
{
    const struct model *model = snapshot->model;
    struct ending *ending = &snapshot->party->ending;
    const struct sample *signal = watch_sample(&model->reader->watch, SAMPLE_SIGNAL, 0);
    if (signal) {
        *ending = (struct ending){DEATH_SIGNAL, signal->time_ns, signal->thread,
                                  .sighting = snapshot_sighting(snapshot, signal)};
    } else if (!was_told_to_go(model)) {
        find_fatal_call(snapshot, ending);
    }
    if (ending->death == DEATH_NONE) {
        find_exit(snapshot, ending);
    }
    const struct call *call = open_call(model, ending->thread);
    if (call) {
        ending->call = quote_call(model, call);
        ending->bad_argument = describe_bad_argument(&model->comms, call);
    }
}
