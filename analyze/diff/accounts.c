/* How far a comparison went, and what it let pass. */
#include "analyze/diff/diff.h"

#include <string.h>

void diff_add_caveat(struct diff *diff, int rank, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct caveat *caveat = NULL;
    for (guint i = 0; i < diff->caveats->len && !caveat; i++) {
        struct caveat *known = diff->caveats->pdata[i];
        caveat = strcmp(known->message, message) == 0 ? known : NULL;
    }
    if (!caveat) {
        caveat = g_new0(struct caveat, 1);
        caveat->message = g_steal_pointer(&message);
        g_ptr_array_add(diff->caveats, caveat);
    }
    if (rank != NO_RANK) {
        ranks_add(&caveat->ranks, rank);
    }
}

static void count_addition(struct diff *diff, enum side side, const struct source *source, int rank)
{
    const char *library = library_or_runtime(source->library);
    struct addition *addition = NULL;
    for (guint i = 0; i < diff->additions->len && !addition; i++) {
        struct addition *known = diff->additions->pdata[i];
        addition = known->side == side && known->library == library ? known : NULL;
    }
    if (!addition) {
        addition = g_new(struct addition, 1);
        *addition = (struct addition){.side = side, .library = library, .names = g_ptr_array_new()};
        g_ptr_array_add(diff->additions, addition);
    }
    if (!g_ptr_array_find(addition->names, source->name, NULL)) {
        g_ptr_array_add(addition->names, (void *)source->name);
    }
    addition->count++;
    ranks_add(&addition->ranks, rank);
}

static void account_for_side(struct diff *diff, const struct pairing *pairing, enum side side, int64_t beyond)
{
    const struct script *script = pairing->scripts[side];
    const struct process *process = &script->process;
    int rank = pairing->scripts[SIDE_A]->process.rank;
    for (guint i = 0; i < script->blind_spots->len; i++) {
        struct blind_spot spot = g_array_index(script->blind_spots, struct blind_spot, i);
        if (strcmp(spot.layer, "cuda-runtime") == 0) {
            diff_add_caveat(
                diff, rank,
                "%s lacks the CUDA runtime's calls (%s), so the driver calls under them were compared",
                side_name(side), spot.reason);
        } else {
            diff_add_caveat(diff, rank, "%s lacks the layer %s (%s)", side_name(side), spot.layer,
                            spot.reason);
        }
    }
    if (process->gap_end_ns) {
        bool has_ends = process->exit_ns && pairing->scripts[other_side(side)]->process.exit_ns;
        diff_add_caveat(
            diff, rank, "%s dropped calls to stay within P2PTRACE_MAX_SIZE, so %s compared", side_name(side),
            has_ends ? "the start, the end and each function's total were" : "only the start was");
    } else if (process->dropped_calls || process->damaged_records) {
        diff_add_caveat(diff, rank, "%s lacks some calls at places unknown, which may show as differences",
                        side_name(side));
    }
    if (!process->exit_ns) {
        diff_add_caveat(diff, rank, "%s has no exit on record, and was compared as far as it got",
                        side_name(side));
    }
    diff->recorded_calls[side] += script->call_count;
    diff->uncompared_calls[side] += beyond + process->dropped_calls;
}

void diff_account_for(struct diff *diff, const struct pairing *pairing, const GArray *rows)
{
    int64_t beyond[SIDES] = {0};
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        diff->reordered_calls += row->relation == RELATION_MOVED && row->steps[SIDE_A] != NO_STEP;
        diff->compared_calls += row->relation != RELATION_BEYOND && row->relation != RELATION_ADDED &&
                                (row->relation != RELATION_MOVED || row->steps[SIDE_A] != NO_STEP);
        for (enum side side = SIDE_A; side < SIDES; side++) {
            const struct step *step = row_step(pairing, row, side);
            beyond[side] += step && row->relation == RELATION_BEYOND;
            if (step && (row->relation == RELATION_ADDED || row->relation == RELATION_VARIED)) {
                count_addition(diff, side, step->source, pairing->scripts[SIDE_A]->process.rank);
            }
        }
    }
    account_for_side(diff, pairing, SIDE_A, beyond[SIDE_A]);
    account_for_side(diff, pairing, SIDE_B, beyond[SIDE_B]);
}
