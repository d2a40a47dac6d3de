#include "interpose/store/reader.h"

#include <string.h>

/* Of one type, to damage. Tables are indexed by id, so this bounds what one wild id can cost. */
enum {
    MOST_LOST_FACTS = 1 << 14
};

static const size_t fixed_bytes[FACT_TYPES] = {
    [FACT_TEXT] = sizeof(struct journal_text) + 1,
    [FACT_PROPERTY] = sizeof(struct journal_property),
    [FACT_MODULE] = sizeof(struct journal_module),
    [FACT_STACK] = sizeof(struct journal_stack),
    [FACT_SIGNATURE] = sizeof(struct journal_signature),
    [FACT_SITE] = sizeof(struct journal_site),
    [FACT_GPU] = sizeof(struct journal_gpu),
    [FACT_CONTEXT] = sizeof(struct journal_context),
    [FACT_TALLY] = sizeof(struct journal_tally),
    [FACT_COUNTER] = sizeof(struct journal_counter),
};

static bool is_sound(const struct journal_fact *fact)
{
    size_t bytes = (size_t)fact->words * JOURNAL_WORD_BYTES;
    if (fact->type == 0 || fact->type >= FACT_TYPES || bytes < fixed_bytes[fact->type] || fact->id == 0) {
        return false;
    }
    size_t rest = bytes - fixed_bytes[fact->type];
    const struct journal_signature *signature = (const struct journal_signature *)fact;
    switch (fact->type) {
    case FACT_TEXT:
        return ((const char *)fact)[bytes - 1] == '\0';
    case FACT_STACK:
        return ((const struct journal_stack *)fact)->count <= rest / sizeof(uint64_t);
    case FACT_SIGNATURE:
        return signature->count <= JOURNAL_MAX_VALUES && signature->count <= rest / sizeof *signature->values;
    default:
        return true;
    }
}

/* Returns the number of damaged records, with those that the visitor refuses. */
static int64_t visit_facts(struct reader *reader,
                           bool (*visit)(struct reader *reader, const struct journal_fact *fact))
{
    int64_t damaged = 0;
    for (size_t i = 1; i < reader->image->block_count; i++) {
        const struct journal_block *block = &reader->image->blocks[i];
        bool is_blanked = block->serial == 0 && i < reader->image->blocks_in_use;
        damaged += is_blanked || block->kind > BLOCK_SAMPLES || block->used > JOURNAL_BLOCK_WORDS;
        size_t used = block->kind == BLOCK_FACTS ? image_block_used(block) : 0;
        for (size_t word = 0; word < used;) {
            const struct journal_fact *fact = (const struct journal_fact *)&block->words[word];
            if (fact->words == 0 || fact->words > used - word) {
                damaged++;
                break;
            }
            damaged += !is_sound(fact) || !visit(reader, fact);
            word += fact->words;
        }
    }
    return damaged;
}

static bool count_fact(struct reader *reader, const struct journal_fact *fact)
{
    reader->facts[fact->type].count++;
    return true;
}

static bool note_id(struct reader *reader, const struct journal_fact *fact)
{
    if (fact->id > reader->facts[fact->type].count + MOST_LOST_FACTS) {
        return false;
    }
    if (fact->id >= reader->facts[fact->type].end) {
        reader->facts[fact->type].end = fact->id + 1;
    }
    return true;
}

static bool index_fact(struct reader *reader, const struct journal_fact *fact)
{
    bool has_room = fact->id < reader->facts[fact->type].end;
    if (has_room) {
        reader->facts[fact->type].by_id[fact->id] = fact;
    }
    return has_room;
}

void reader_open(struct reader *reader, const struct image *image, struct output *output)
{
    *reader = (struct reader){.image = image, .output = output};
    visit_facts(reader, count_fact);
    reader->damaged =
        visit_facts(reader, note_id) + (image->is_cut_short || image->block_count < image->blocks_in_use);
    for (size_t type = 0; type < FACT_TYPES; type++) {
        reader->facts[type].by_id = sql_allocate(output, reader->facts[type].end, sizeof(void *));
        if (reader->facts[type].by_id == NULL) {
            reader->facts[type].end = 0;
        }
    }
    visit_facts(reader, index_fact);
}

void reader_close(const struct reader *reader)
{
    for (size_t type = 0; type < FACT_TYPES; type++) {
        sqlite.free(reader->facts[type].by_id);
    }
}

const char *reader_text(const struct reader *reader, uint32_t id)
{
    const struct journal_text *text = reader_fact(reader, FACT_TEXT, id);
    return text == NULL ? NULL : text->text;
}

const void *reader_next(const struct reader *reader, enum journal_fact_type type, uint32_t *id)
{
    const void *fact = NULL;
    while (fact == NULL && ++*id < reader->facts[type].end) {
        fact = reader->facts[type].by_id[*id];
    }
    return fact;
}

const struct journal_signature *reader_signature(const struct reader *reader, uint32_t site)
{
    const struct journal_site *fact = reader_fact(reader, FACT_SITE, site);
    return fact == NULL ? NULL : reader_fact(reader, FACT_SIGNATURE, fact->signature);
}
