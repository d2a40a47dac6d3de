/* Fuzzes the journal's reader. Most of a journal is blank, so mutations aim at the words that are in use. */
#include "include/journal.h"
#include "tests/fuzz/harness.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_MUTATIONS = 8,
};

/* The commands take turns. In a folder a journal is read as it is, and by its name through SQLite. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const commands[] = {
        "check --all launch", "check --all launch",  "check --json launch",
        "hang --all launch",  "show --stack launch", "summary --json launch",
        "export -o - launch", "recover launch",      "show launch/input.journal",
    };
    g_mkdir_with_parents("launch", 0700);
    unlink("launch/input.db");
    harness_run(commands[harness_write("launch/input.journal", data, size) % G_N_ELEMENTS(commands)]);
    return 0;
}

static size_t pick_in_first_block(GRand *random)
{
    const size_t endings = offsetof(struct journal_first_block, endings);
    const size_t starts[] = {0, offsetof(struct journal_first_block, stall),
                             endings + pick(random, (size_t)2 * SAMPLE_STALL) * JOURNAL_MAX_SAMPLE_WORDS *
                                           JOURNAL_WORD_BYTES};
    return PICK(random, starts) + pick(random, sizeof(struct journal_header));
}

/* Every record begins with its length. Texts take up the most room, and lead to the least code. */
static size_t pick_in_block(GRand *random, const struct journal_block *block)
{
    const size_t used = MIN(block->used, JOURNAL_BLOCK_WORDS);
    const size_t word = pick(random, used);
    const struct journal_fact *record = (const void *)block->words;
    for (size_t at = 0; at <= word && (record = (const void *)&block->words[at])->words > 0;) {
        at += record->words;
    }
    bool is_text = block->kind == BLOCK_FACTS && record->type == FACT_TEXT;
    if (is_text && pick(random, 8)) {
        return SIZE_MAX;
    }
    const size_t start = offsetof(struct journal_block, words);
    return pick(random, 64) ? start + word * JOURNAL_WORD_BYTES + pick(random, JOURNAL_WORD_BYTES)
                            : pick(random, start);
}

static size_t pick_used_byte(GRand *random, const uint8_t *data, size_t size)
{
    while (size / JOURNAL_BLOCK_BYTES > 1 && pick(random, 8)) {
        size_t block = (1 + pick(random, size / JOURNAL_BLOCK_BYTES - 1)) * JOURNAL_BLOCK_BYTES;
        size_t byte = pick_in_block(random, (const void *)(data + block));
        if (byte != SIZE_MAX) {
            return block + byte;
        }
    }
    return pick_in_first_block(random);
}

static void mutate_field(GRand *random, uint8_t *data, size_t size)
{
    size_t width = (size_t)1 << pick(random, 4);
    uint8_t *field = data + pick_used_byte(random, data, size) / width * width;
    int64_t number = 0;
    memcpy(&number, field, width);
    number = mutate_number(random, number);
    if (pick(random, 4) == 0) {
        memcpy(&number, data + pick_used_byte(random, data, size) / width * width, width);
    }
    memcpy(field, &number, width);
}

size_t mutate_input(GRand *random, uint8_t *data, size_t size, size_t most __attribute__((unused)))
{
    if (size < JOURNAL_BLOCK_BYTES || pick(random, 16) == 0) {
        return mutate_like_a_disk(random, data, size);
    }
    for (size_t left = 1 + pick(random, MOST_MUTATIONS); left > 0; left--) {
        mutate_field(random, data, size);
    }
    return size;
}
