/* The journal: the mapped file that a process records into. docs/journal.md explains the format. */
#ifndef P2PTRACE_JOURNAL_H
#define P2PTRACE_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JOURNAL_MAGIC "P2PTJRNL"

enum {
    JOURNAL_VERSION = 2,
    JOURNAL_BLOCK_BYTES = 32768,
    JOURNAL_WORD_BYTES = 8,
    JOURNAL_MAX_TEXT = 16000,
    JOURNAL_MAX_FRAMES = 128,
    JOURNAL_MAX_VALUES = 48,
    JOURNAL_MAX_ELEMENTS = 512,
    JOURNAL_MAX_DEPTH = 16,
    JOURNAL_TICK_SHIFT = 32,
};

/* What the watchdog has seen. Since version 2; zeros before. */
struct journal_watch {
    uint64_t stall_ns;     /* the setting */
    uint64_t progress;     /* the last beat that saw any; 0 if the watchdog never ran */
    uint64_t resumed;      /* the last beat after a suspension, or 0 */
    uint64_t longest_beat; /* apart from suspensions */
};

/* The start of block 0. Times are in ticks. */
struct journal_header {
    char magic[8];
    uint32_t version;
    uint32_t block_bytes;
    uint64_t origin_ticks;
    uint64_t origin_unix_ns;
    uint64_t tick_length; /* in nanoseconds, shifted left by JOURNAL_TICK_SHIFT */
    uint64_t heartbeat;   /* the last sign of life apart from calls */
    uint64_t exit_time;   /* 0 unless the process went through exit */
    int64_t exit_code;
    uint64_t gap_start; /* every call that was overwritten began between these two */
    uint64_t gap_end;
    uint64_t unrecorded_calls; /* those that no tally counts either */
    uint64_t lost_facts;
    uint64_t blocks_in_use; /* the first so many, this one included; each of the others has a serial */
    struct journal_watch watch;
    uint64_t stall_time;    /* of the latest stall's samples; 0 unless all are written */
    uint64_t stall_samples; /* their number */
};

static inline uint64_t journal_quiet_since(const struct journal_watch *watch)
{
    return watch->progress > watch->resumed ? watch->progress : watch->resumed;
}

enum journal_block_kind {
    BLOCK_EMPTY,
    BLOCK_FACTS,
    BLOCK_CALLS,   /* in order of their start */
    BLOCK_KEPT,    /* calls saved from overwritten blocks, in any order */
    BLOCK_SAMPLES, /* those of the latest stall that block 0 has no room for */
};

enum {
    JOURNAL_BLOCK_WORDS = JOURNAL_BLOCK_BYTES / JOURNAL_WORD_BYTES - 2
};

/* A record exists once `used` covers it, so a kill never leaves half of one. */
struct journal_block {
    uint64_t serial; /* changes when the block is reused, which tells a live reader to discard its copy */
    uint32_t kind;   /* enum journal_block_kind */
    uint32_t used;   /* words */
    uint64_t words[JOURNAL_BLOCK_WORDS];
};

/* A value is a number, or this tag over the id of a text. Text 0 means that there is no value. */
#define JOURNAL_TEXT_TAG UINT64_C(0x7e57a6ed00000000)
#define JOURNAL_ABSENT JOURNAL_TEXT_TAG
#define JOURNAL_UNKNOWN_SIZE UINT64_MAX
#define JOURNAL_FOREVER UINT64_MAX

static inline bool journal_is_text(uint64_t value)
{
    return value >> 32 == JOURNAL_TEXT_TAG >> 32;
}

static inline size_t journal_words(size_t bytes)
{
    return (bytes + JOURNAL_WORD_BYTES - 1) / JOURNAL_WORD_BYTES;
}

/* Calls */

enum journal_call_state {
    CALL_OPEN,
    CALL_RETURNED,
    CALL_FAILED,
    CALL_FAILED_FIRST,  /* at its site */
    CALL_POLLING_AGAIN, /* returned `repeats` times, and has been entered once more */
    CALL_UNWOUND,       /* left by an exception or longjmp */
};

/* One word for each value of the site's signature follows, then items. */
struct journal_call {
    uint16_t words;
    uint8_t state; /* enum journal_call_state; written last */
    uint8_t depth;
    uint32_t site;
    uint32_t thread;
    int32_t result;
    uint64_t start; /* strictly rising within a thread, so the two identify a call */
    uint64_t end;
    uint32_t repeats;
    uint16_t context; /* a context fact, or 0 */
    uint8_t value_count;
    uint8_t result_class; /* if not 0, what the signature's result set names in place of `result` */
    uint64_t values[];
};

enum {
    JOURNAL_CALL_WORDS = sizeof(struct journal_call) / JOURNAL_WORD_BYTES
};

enum journal_item_type {
    ITEM_END, /* the rest of the record is room for results */
    ITEM_BUFFER,
    ITEM_ARRAY,
    ITEM_LIFETIME,
    ITEM_KERNEL_POINTER, /* a journal_buffer with a place among the kernel's arguments */
};

struct journal_item {
    uint8_t type;  /* enum journal_item_type */
    uint8_t value; /* the index of the value that it belongs to */
    uint16_t words;
};

/* The item after `item`, or the first if that is null. Null after the last, and for one that does not fit. */
static inline const struct journal_item *journal_next_item(const struct journal_call *call,
                                                           const struct journal_item *item)
{
    size_t at =
        item == NULL ? call->value_count : (size_t)((const uint64_t *)item - call->values) + item->words;
    if (JOURNAL_CALL_WORDS + at >= call->words) {
        return NULL;
    }
    item = (const struct journal_item *)&call->values[at];
    bool fits = item->words > 0 && JOURNAL_CALL_WORDS + at + item->words <= call->words;
    return item->type != ITEM_END && fits ? item : NULL;
}

enum journal_memory_kind {
    MEMORY_UNKNOWN,
    MEMORY_HOST,
    MEMORY_PINNED,
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_IN_PLACE,
};

struct journal_argument_place {
    uint32_t index;
    uint32_t offset;
};

/* Ends after `bytes` unless CUDA knows the allocation. */
struct journal_buffer {
    struct journal_item item;
    uint8_t kind;   /* enum journal_memory_kind */
    uint8_t access; /* enum buffer_access */
    int16_t device; /* -1 for none */
    uint64_t address;
    union {
        uint64_t bytes;
        struct journal_argument_place place;
    };
    uint64_t allocation;
    uint64_t allocation_bytes;
};

struct journal_array {
    struct journal_item item;
    uint32_t length; /* which may exceed the elements stored */
    uint64_t elements[];
};

/* Marks a call whose effect later calls depend on. */
struct journal_lifetime {
    struct journal_item item;
    uint32_t is_vital; /* kept in preference to others */
    uint64_t object;
    uint64_t since;
    uint64_t until; /* JOURNAL_FOREVER while the effect lasts */
};

enum {
    JOURNAL_LIFETIME_WORDS = sizeof(struct journal_lifetime) / JOURNAL_WORD_BYTES
};

/* Facts: what calls refer to, and what is known of the process. They are never dropped. */

enum journal_fact_type {
    FACT_TEXT = 1,
    FACT_PROPERTY,
    FACT_MODULE,
    FACT_STACK,
    FACT_SIGNATURE,
    FACT_SITE,
    FACT_GPU,
    FACT_CONTEXT,
    FACT_TALLY,
    FACT_COUNTER,
    FACT_TYPES,
};

struct journal_fact {
    uint16_t words;
    uint16_t type; /* enum journal_fact_type */
    uint32_t id;   /* counts from 1 within the type; other records refer to it */
};

struct journal_text {
    struct journal_fact fact;
    char text[]; /* ends with a zero byte */
};

enum journal_section {
    SECTION_PROCESS, /* named after columns of the process table */
    SECTION_ARGUMENT,
    SECTION_ENVIRONMENT,
    SECTION_PROPERTY,
    SECTION_BLIND_SPOT,
};

/* A later one replaces an earlier one of the same name, except among arguments. */
struct journal_property {
    struct journal_fact fact;
    uint32_t section; /* enum journal_section */
    uint32_t name;
    uint32_t value;
    uint32_t unused;
};

struct journal_module {
    struct journal_fact fact;
    uint32_t path;
    uint32_t build_id;
    uint64_t base;
    uint64_t file_size;
    uint64_t file_mtime_ns;
};

enum {
    JOURNAL_OFFSET_BITS = 48
};

struct journal_stack {
    struct journal_fact fact;
    uint32_t complete;
    uint32_t count;
    uint64_t frames[]; /* a module's id above JOURNAL_OFFSET_BITS of offset; with module 0, an address */
};

enum journal_value_format {
    FORMAT_SIGNED,
    FORMAT_UNSIGNED,
    FORMAT_HEX,
    FORMAT_DOUBLE,
};

enum journal_value_flag {
    VALUE_RESULT = 1 << 0,   /* written on return */
    VALUE_ARRAY = 1 << 1,    /* found in an item */
    VALUE_DETAIL = 1 << 2,   /* no parameter */
    VALUE_SEQUENCE = 1 << 3, /* the call's number on its communicator */
};

struct journal_value {
    uint32_t name; /* a struct's fields are named `outer.inner` */
    uint32_t constants;
    uint32_t format; /* enum journal_value_format */
    uint32_t flags;  /* enum journal_value_flag */
};

/* With this a journal describes itself, and stays readable as the call tables change. */
struct journal_signature {
    struct journal_fact fact;
    uint32_t api;
    uint32_t name;
    uint32_t results; /* the constant set */
    uint32_t classes;
    uint32_t count;
    uint32_t unused;
    struct journal_value values[];
};

struct journal_site {
    struct journal_fact fact;
    uint32_t signature;
    uint32_t stack;
    uint32_t symbol;
    uint32_t route;
    uint32_t language;
    uint32_t unused;
};

struct journal_gpu {
    struct journal_fact fact;
    int32_t device;
    uint32_t uuid;
    uint32_t pci;
    uint32_t name;
};

struct journal_context {
    struct journal_fact fact;
    uint64_t handle;
    int64_t device;
};

/* One thread's totals at one site, updated in place. */
struct journal_tally {
    struct journal_fact fact;
    uint64_t site;
    uint64_t calls;
    uint64_t failures;
    uint64_t ticks;
};

enum {
    JOURNAL_NO_PEER = INT32_MIN,
    JOURNAL_NO_TAG = INT32_MIN
};

/* Numbers the calls by which ranks are matched, updated in place. Unused while `kind` is 0. */
struct journal_counter {
    struct journal_fact fact;
    uint64_t comm;
    uint64_t count;
    uint32_t kind; /* a text */
    int32_t peer;
    int32_t tag;
    uint32_t unused;
};

/* Samples: where a thread was at a stall, or when it ended the process. They refer to no fact but modules. */

enum journal_sample_reason {
    SAMPLE_SIGNAL,
    SAMPLE_EXIT,
    SAMPLE_STALL,
};

enum journal_thread_state {
    THREAD_UNKNOWN,
    THREAD_SPINNING,
    THREAD_BLOCKED,
    THREAD_STOPPED,
};

enum journal_stack_quality {
    QUALITY_MISSING,
    QUALITY_PARTIAL,
    QUALITY_INFERRED,
    QUALITY_COMPLETE,
};

enum journal_sample_text {
    SAMPLE_NAME,
    SAMPLE_SYSTEM_CALL,
    SAMPLE_FILE,
    SAMPLE_NOTE,
    SAMPLE_TEXTS,
};

enum {
    JOURNAL_NO_SIGNAL = -1,
    JOURNAL_SAMPLE_TEXT_BYTES = 512, /* for all of a sample's texts */
};

/* The frames are as in a stack. The texts follow them in order, each with a zero byte, and empty for none. */
struct journal_sample {
    uint16_t words;  /* written last */
    uint8_t reason;  /* enum journal_sample_reason */
    uint8_t state;   /* enum journal_thread_state */
    uint8_t quality; /* enum journal_stack_quality */
    uint8_t frame_count;
    uint8_t exit_code;
    uint8_t has_address;
    uint32_t thread;
    int32_t signal;
    uint64_t time;
    uint64_t address;
    uint64_t frames[];
};

enum {
    JOURNAL_HEADER_BYTES = 512,
    JOURNAL_MAX_SAMPLE_WORDS =
        (sizeof(struct journal_sample) + JOURNAL_SAMPLE_TEXT_BYTES) / JOURNAL_WORD_BYTES + JOURNAL_MAX_FRAMES,
    JOURNAL_FIRST_STALL_WORDS = (JOURNAL_BLOCK_BYTES - JOURNAL_HEADER_BYTES) / JOURNAL_WORD_BYTES -
                                2 * SAMPLE_STALL * JOURNAL_MAX_SAMPLE_WORDS,
};

/* Block 0. Its samples need no lock and no free block. */
struct journal_first_block {
    struct journal_header header;
    char unused[JOURNAL_HEADER_BYTES - sizeof(struct journal_header)];
    /* By reason: as first noted, and then again with the stack. */
    uint64_t endings[SAMPLE_STALL][2][JOURNAL_MAX_SAMPLE_WORDS];
    uint64_t stall[JOURNAL_FIRST_STALL_WORDS]; /* ends at a sample of 0 words */
};

#endif
