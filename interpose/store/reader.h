/* A journal being turned into rows: its facts by type and id, each checked before it is indexed. */
#ifndef P2PTRACE_STORE_READER_H
#define P2PTRACE_STORE_READER_H

#include "interpose/store/image.h"
#include "interpose/store/sql.h"

struct reader {
    const struct image *image;
    struct output *output;
    struct {
        const struct journal_fact **by_id;
        uint32_t count;
        uint32_t end; /* one more than the highest id */
    } facts[FACT_TYPES];
    int64_t damaged; /* records and blocks passed over */
};

void reader_open(struct reader *reader, const struct image *image, struct output *output);
void reader_close(const struct reader *reader);

/* These two are null if there is no such fact. */
static inline const void *reader_fact(const struct reader *reader, enum journal_fact_type type, uint64_t id)
{
    return id < reader->facts[type].end ? reader->facts[type].by_id[id] : NULL;
}

const char *reader_text(const struct reader *reader, uint32_t id);

/* The next fact of a type after the one with `*id`, which starts at 0. Null after the last. */
const void *reader_next(const struct reader *reader, enum journal_fact_type type, uint32_t *id);

/* The signature of a site, or null if either is missing. */
const struct journal_signature *reader_signature(const struct reader *reader, uint32_t site);

#endif
