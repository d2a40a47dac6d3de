/* A table row, worked out once into the list of values that each of its calls records. */
#ifndef P2PTRACE_SIGNATURE_H
#define P2PTRACE_SIGNATURE_H

#include "include/call_table.h"
#include "interpose/arch/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum argument_source {
    SOURCE_FRAME,  /* the trampoline's */
    SOURCE_STRUCT, /* a C struct of the parameters, as CUPTI passes them */
    ARGUMENT_SOURCES,
};

enum {
    NO_VALUE = UINT8_MAX,
    THREAD_TERM = NO_VALUE - 1,
    CONTEXT_TERM = NO_VALUE - 2
};

/* A parameter, or a field of one. */
struct value {
    const struct parameter *parameter;
    const struct parameter *outermost; /* says how it is passed */
    const char *name;
    uint16_t argument[ARGUMENT_SOURCES]; /* the offset of the parameter */
    uint16_t field;                      /* the offset within it, or within what it points to */
    uint16_t size;
    uint8_t type;
    uint8_t passing;
    bool is_signed;
    bool has_extent; /* a buffer or array that needs no help from its API */
    bool extent_is_result;
    uint8_t terms[EXTENT_TERMS]; /* indexes of values, or NO_VALUE */
};

/* An integer of `size` bytes as a word. The upper half of a register that carries an int can hold anything.
 */
static inline uint64_t value_load(const struct value *value, const void *address, size_t size)
{
    if (size == sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, address, sizeof word);
        return word;
    }
    if (size == sizeof(uint32_t)) {
        uint32_t half = 0;
        memcpy(&half, address, sizeof half);
        return value->is_signed ? (uint64_t)(int32_t)half : half;
    }
    uint16_t small = 0;
    memcpy(&small, address, size == sizeof small ? sizeof small : 1);
    return small;
}

struct api;

/* Loads a plain value without a branch: (bits ^ sign) - sign extends its sign, if it has one. */
struct plain_load {
    uint64_t mask;
    uint32_t sign;
    uint16_t offset; /* in the trampoline's frame, where every argument has a whole word */
    uint16_t index;
};

static inline uint64_t plain_load_bits(const struct plain_load *load, const unsigned char *frame)
{
    uint64_t word = 0;
    memcpy(&word, frame + load->offset, sizeof word);
    return word & load->mask;
}

enum {
    KEY_STACK_WORDS = 8
};

/* In the shape of the arguments in the trampoline's frame. */
struct draft_key {
    uint64_t registers[ARCH_ARGUMENT_REGISTERS];
    uint64_t stack[KEY_STACK_WORDS];
};

struct signature {
    const struct api *api;
    const struct call_row *row;
    uint32_t id;
    uint8_t keys[ROW_EFFECTS][OBJECT_KEY_TERMS]; /* as terms, or THREAD_TERM or CONTEXT_TERM */
    size_t stack_words;
    size_t result_words;       /* the room that buffers and lifetimes need on return */
    size_t most_words;         /* of a draft, without that room; SIZE_MAX with an array or a kernel */
    struct draft_key key_bits; /* those that tell its saved drafts apart */
    bool has_results;
    bool has_extents;
    bool saves_drafts;
    bool has_api_values;
    size_t plain_count;
    size_t plain_buffers; /* MPI's, whose loads come last */
    const struct plain_load *plain_loads;
    uint64_t other_inputs; /* the values read on entry that have no plain load, a bit each */
    size_t count;
    struct value values[];
};

/* Null if there is no memory, or if the row has too many values or names one that it lacks. Records nothing.
 */
struct signature *signature_build(const struct api *api, const struct call_row *row);

/* The same, on record in the journal, and built only once. */
const struct signature *signature_of(const struct api *api, const struct call_row *row);

/* The index of a value, or NO_VALUE. */
uint8_t signature_find(const struct signature *signature, const char *name);

#endif
