#include "interpose/store/watch_rows.h"

#include "include/array.h"
#include "interpose/store/fact_rows.h"

#include <string.h>

/* Above every id that a stack fact can have, even one that was lost. */
#define FIRST_SAMPLE_STACK (INT64_C(1) << 32)

static const char *const reasons[] = {
    [SAMPLE_SIGNAL] = "signal", [SAMPLE_EXIT] = "exit", [SAMPLE_STALL] = "stall"};
static const char *const states[] = {
    [THREAD_SPINNING] = "spinning", [THREAD_BLOCKED] = "blocked", [THREAD_STOPPED] = "stopped"};
static const char *const qualities[] = {[QUALITY_MISSING] = "missing",
                                        [QUALITY_PARTIAL] = "partial",
                                        [QUALITY_INFERRED] = "inferred",
                                        [QUALITY_COMPLETE] = "complete"};

struct sample_rows {
    struct reader *reader;
    int64_t last_id;
};

/* False if the sample does not hold together within `room` words. */
static bool read_sample(const struct journal_sample *sample, size_t room, const char *texts[SAMPLE_TEXTS])
{
    size_t fixed_words = journal_words(sizeof *sample);
    if (sample->words > room || sample->words <= fixed_words + sample->frame_count ||
        sample->reason >= ARRAY_LENGTH(reasons) || sample->state >= ARRAY_LENGTH(states) ||
        sample->quality >= ARRAY_LENGTH(qualities)) {
        return false;
    }
    const char *text = (const char *)&sample->frames[sample->frame_count];
    const char *end = (const char *)&sample->frames[sample->words - fixed_words];
    for (size_t i = 0; i < SAMPLE_TEXTS; i++) {
        const char *zero = memchr(text, '\0', (size_t)(end - text));
        if (zero == NULL) {
            return false;
        }
        texts[i] = zero == text ? NULL : text;
        text = zero + 1;
    }
    return true;
}

static void write_sample(struct sample_rows *rows, const struct journal_sample *sample,
                         const char *const texts[SAMPLE_TEXTS])
{
    const struct reader *reader = rows->reader;
    if (reader->output->is_outline) {
        return;
    }
    int64_t id = ++rows->last_id;
    int64_t stack = sample->frame_count == 0 ? SQL_NULL : FIRST_SAMPLE_STACK + id;
    fact_rows_write_frames(reader, stack, sample->frames, sample->frame_count);
    const struct sample_cells row = {
        .id = number_cell(id),
        .thread = number_cell(sample->thread),
        .name = text_cell(texts[SAMPLE_NAME]),
        .reason = text_cell(reasons[sample->reason]),
        .time_ns = number_cell(image_time(reader->image, sample->time)),
        .state = text_cell(states[sample->state]),
        .system_call = text_cell(texts[SAMPLE_SYSTEM_CALL]),
        .file = text_cell(texts[SAMPLE_FILE]),
        .stack = number_cell(stack),
        .quality = text_cell(qualities[sample->quality]),
        .note = text_cell(texts[SAMPLE_NOTE]),
        .signal = number_cell(sample->signal == JOURNAL_NO_SIGNAL ? SQL_NULL : (int64_t)sample->signal),
        .address = number_cell(sample->has_address ? (int64_t)sample->address : SQL_NULL),
        .exit_code = number_cell(sample->reason == SAMPLE_EXIT ? (int64_t)sample->exit_code : SQL_NULL),
    };
    output_row(reader->output, TABLE_SAMPLE, &row);
}

/* Writes up to `most` samples that lie one after another, and returns their number. */
static uint64_t write_run(struct sample_rows *rows, const uint64_t *words, size_t length, uint64_t most)
{
    uint64_t count = 0;
    for (size_t at = 0; count < most && at + journal_words(sizeof(struct journal_sample)) <= length;
         count++) {
        const struct journal_sample *sample = (const struct journal_sample *)&words[at];
        const char *texts[SAMPLE_TEXTS];
        if (sample->words == 0) {
            break;
        }
        if (!read_sample(sample, length - at, texts)) {
            rows->reader->damaged++;
            break;
        }
        write_sample(rows, sample, texts);
        at += sample->words;
    }
    return count;
}

static void write_stall(struct sample_rows *rows, const struct journal_first_block *first)
{
    const struct image *image = rows->reader->image;
    if (image->stall_time == 0 || image->stall_time != first->header.stall_time) {
        return;
    }
    uint64_t left = first->header.stall_samples;
    left -= write_run(rows, first->stall, ARRAY_LENGTH(first->stall), left);
    for (size_t i = 1; i < image->block_count; i++) {
        const struct journal_block *block = &image->blocks[i];
        if (block->kind == BLOCK_SAMPLES) {
            left -= write_run(rows, block->words, image_block_used(block), left);
        }
    }
    rows->reader->damaged += left > 0;
}

static void write_watch(const struct reader *reader)
{
    const struct image *image = reader->image;
    const struct journal_watch *watch = &image->header->watch;
    if (watch->progress == 0 || reader->output->is_outline) {
        return;
    }
    const struct watch_cells row = {
        .stall_ns = number_cell((int64_t)(watch->stall_ns & INT64_MAX)),
        .progress_ns = number_cell(image_time(image, watch->progress)),
        .resumed_ns = number_cell(image_time_or_null(image, watch->resumed)),
        .longest_beat_ns = number_cell(image_duration(image, watch->longest_beat)),
    };
    output_row(reader->output, TABLE_WATCH, &row);
}

void watch_rows_write(struct reader *reader)
{
    const struct journal_first_block *first = (const struct journal_first_block *)reader->image->header;
    struct sample_rows rows = {.reader = reader};
    write_watch(reader);
    write_stall(&rows, first);
    for (size_t reason = 0; reason < ARRAY_LENGTH(first->endings); reason++) {
        if (write_run(&rows, first->endings[reason][1], JOURNAL_MAX_SAMPLE_WORDS, 1) == 0) {
            write_run(&rows, first->endings[reason][0], JOURNAL_MAX_SAMPLE_WORDS, 1);
        }
    }
}
