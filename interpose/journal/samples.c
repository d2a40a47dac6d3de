#include "interpose/journal/samples.h"

#include "interpose/base/memory.h"
#include "interpose/journal/blocks.h"
#include "interpose/journal/file.h"

#include <string.h>

static const size_t longest_text[SAMPLE_TEXTS] = {
    [SAMPLE_NAME] = 15, [SAMPLE_SYSTEM_CALL] = 31, [SAMPLE_FILE] = 319, [SAMPLE_NOTE] = 143};

static PROCESS_LOCAL struct {
    size_t first_block_used;
    uint64_t count;
    struct block *blocks; /* kept from one stall to the next */
    bool is_full;
} stall;

static struct journal_first_block *first_block(void)
{
    return (struct journal_first_block *)journal_header;
}

static size_t text_length(const struct sample_details *details, size_t index)
{
    return details->texts[index] == NULL ? 0 : strnlen(details->texts[index], longest_text[index]);
}

static size_t words_for(const struct journal_sample *sample, const struct sample_details *details)
{
    size_t bytes = sizeof *sample;
    for (size_t i = 0; i < SAMPLE_TEXTS; i++) {
        bytes += text_length(details, i) + 1;
    }
    return journal_words(bytes) + sample->frame_count;
}

static void write_at(void *place, const struct journal_sample *draft, const struct sample_details *details)
{
    size_t words = words_for(draft, details);
    struct journal_sample *sample = memset(place, 0, words * JOURNAL_WORD_BYTES);
    *sample = *draft;
    for (size_t i = 0; i < draft->frame_count; i++) {
        sample->frames[i] = details->frames[i];
    }
    char *text = (char *)&sample->frames[draft->frame_count];
    for (size_t i = 0; i < SAMPLE_TEXTS; i++) {
        size_t length = text_length(details, i);
        text = (length == 0 ? text : mempcpy(text, details->texts[i], length));
        text++;
    }
    __atomic_store_n(&sample->words, (uint16_t)words, __ATOMIC_RELEASE);
}

void samples_begin_stall(void)
{
    __atomic_store_n(&journal_header->stall_time, 0, __ATOMIC_SEQ_CST);
    memset(first_block()->stall, 0, stall.first_block_used * JOURNAL_WORD_BYTES);
    for (struct block *block = stall.blocks; block != NULL; block = block->next) {
        __atomic_store_n(&block->data->used, 0, __ATOMIC_RELEASE);
    }
    stall.first_block_used = 0;
    stall.count = 0;
    stall.is_full = false;
}

static struct block *block_with_room(size_t words)
{
    struct block **link = &stall.blocks;
    while (*link != NULL && block_room(*link) < words) {
        link = &(*link)->next;
    }
    if (*link == NULL && !stall.is_full) {
        *link = blocks_claim_for_samples();
        stall.is_full = *link == NULL;
    }
    return *link;
}

void samples_add_to_stall(const struct journal_sample *sample, const struct sample_details *details)
{
    size_t words = words_for(sample, details);
    if (stall.first_block_used + words <= JOURNAL_FIRST_STALL_WORDS) {
        write_at(&first_block()->stall[stall.first_block_used], sample, details);
        stall.first_block_used += words;
        stall.count++;
        return;
    }
    const struct block *block = block_with_room(words);
    if (block == NULL) {
        journal_count_lost_fact();
        return;
    }
    write_at(block_end(block), sample, details);
    block_commit(block, words);
    stall.count++;
}

void samples_commit_stall(uint64_t time)
{
    journal_header->stall_samples = stall.count;
    __atomic_store_n(&journal_header->stall_time, time, __ATOMIC_RELEASE);
}

void samples_write_ending(const struct journal_sample *sample, const struct sample_details *details,
                          bool is_final)
{
    write_at(first_block()->endings[sample->reason][is_final], sample, details);
}
