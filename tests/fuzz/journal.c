/* Fuzzes the journal's reader. Most of a journal is blank, so mutations aim at the words that are in use. */
#include "include/journal.h"
#include "tests/fuzz/harness.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_MUTATIONS = 16,
};

/* In a folder a journal is read as it is, and recover takes it through SQLite. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_mkdir_with_parents("launch", 0700);
    unlink("launch/input.db");
    harness_write("launch/input.journal", data, size);
    harness_run("check --all launch");
    harness_run("show launch");
    harness_run("recover launch");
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

static size_t pick_used_byte(GRand *random, const uint8_t *data, size_t size)
{
    const size_t header_bytes = offsetof(struct journal_block, words);
    for (size_t block = 0; (block = pick(random, size / JOURNAL_BLOCK_BYTES)) != 0;) {
        uint32_t used = 0;
        memcpy(&used, data + block * JOURNAL_BLOCK_BYTES + offsetof(struct journal_block, used), sizeof used);
        if (used > 0) {
            return block * JOURNAL_BLOCK_BYTES +
                   pick(random, header_bytes + (size_t)MIN(used, JOURNAL_BLOCK_WORDS) * JOURNAL_WORD_BYTES);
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

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most __attribute__((unused)), unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (size < JOURNAL_BLOCK_BYTES || pick(random, 16) == 0) {
        return mutate_like_a_disk(random, data, size);
    }
    for (size_t left = 1 + pick(random, MOST_MUTATIONS); left > 0; left--) {
        mutate_field(random, data, size);
    }
    return size;
}
