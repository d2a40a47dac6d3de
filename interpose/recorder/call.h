/* A call in progress, as the code of an API and the hooks of a row see it. */
#ifndef P2PTRACE_CALL_H
#define P2PTRACE_CALL_H

#include "include/call_table.h"
#include "include/journal.h"
#include "interpose/base/readable.h"
#include "interpose/recorder/signature.h"

enum outcome {
    OUTCOME_SUCCESS,
    OUTCOME_FAILURE,
    OUTCOME_FRUITLESS, /* a poll that found nothing done */
};

/* What one family of calls adds to the recorder. */
struct api {
    const char *name;
    const char *results; /* the constant set */
    const struct call_row *rows;
    size_t row_count;
    bool is_cuda_driver;
    bool asks_itself;  /* it makes queries through its own exported names, and those are not the program's */
    int absent_result; /* for a program that calls a function which no library defines */
    /* Runs outside the lock before an entry point's first call. False leaves its calls unrecorded. */
    bool (*prepare)(void *target);
    /* These two fill in the values from TYPE_KERNEL on, and the buffers and arrays with MPI extents. */
    void (*describe)(struct call *call);
    void (*conclude)(struct call *call, enum outcome outcome);
    /*
     * Adds what differs between equal calls. An API that has this promises that `describe` depends only on
     * the arguments until drafts_forget_all, and may then be skipped. So may `conclude`, if such a repeat
     * succeeds and has no results.
     */
    void (*number)(struct call *call);
    /* For a call that an exception or a longjmp has left. Its arguments are gone. */
    void (*abandon)(struct call *call);
    /* Must not write to the record, which may be an earlier poll's. A result of 0 is success, but for a poll.
     */
    enum outcome (*judge)(const struct call *call, int result);
    /*
     * For a poll that has just begun: where a 0, with the same result as before, will say that it found
     * nothing, and the memory that its arguments were read from, in whole 32-bit words. Null if its repeats
     * must not take a shortcut.
     */
    const int *(*outline_poll)(const struct call *call, struct address_range *input);
};

struct block;
struct site_use;

struct call {
    const struct signature *signature;
    struct journal_call *record; /* a draft until the real call starts, and then in the journal */
    struct call *parent;
    const unsigned char *arguments;
    enum argument_source source;
    struct readable *memory;
    size_t filled;   /* words of the record */
    size_t capacity; /* words that it may grow to */
    size_t reserved; /* words to set aside for results */
    uint64_t memo;   /* for the API, from `describe` to `conclude` */

    /* The recorder's own. */
    const struct site_use *use;
    struct block *block;
    uint64_t token;
    uintptr_t caller_sp;
    uintptr_t caller_ip;
    bool has_succeeded;
    bool ends_quietly; /* a saved draft's, with nothing to capture or conclude if it succeeds */
    bool may_repeat;   /* a poll, or a question asked between polls */
    bool is_folded;    /* `record` is that of an earlier poll just like it */
};

static inline bool call_has_class(const struct call *call, uint32_t classes)
{
    return (call->signature->row->classes & classes) != 0;
}

/* A recorded value, or JOURNAL_ABSENT. */
uint64_t call_value(const struct call *call, const char *name);
void call_set_value(struct call *call, const char *name, uint64_t value);

/* The number of elements recorded of an array. */
size_t call_array(const struct call *call, const char *name, const uint64_t **elements);

void call_add_buffer(struct call *call, const char *role, enum buffer_access access, uint64_t address,
                     uint64_t bytes);

/* The same by a value's index in the signature, for code that walks the values. */
void call_add_buffer_at(struct call *call, size_t index, enum buffer_access access, uint64_t address,
                        uint64_t bytes);
void call_add_in_place(struct call *call, size_t index);

/* Returns room for `*count` elements of an array, which may be fewer than its length, or null. */
uint64_t *call_add_array(struct call *call, size_t index, size_t length, size_t *count);

/* Reads one element of an array argument, whose elements have `size` bytes. JOURNAL_ABSENT if unreadable. */
uint64_t call_read_element(const struct call *call, size_t index, size_t size, size_t element);

/* Records an array argument of plain integers or pointers. */
void call_capture_array(struct call *call, size_t index, size_t length);

/* Reads an integer argument of `size` bytes, through its pointer if it has one. JOURNAL_ABSENT if unreadable.
 */
uint64_t call_read(const struct call *call, size_t index, size_t size);

/* The word that was passed for a parameter, even if it is a pointer to the value. */
uint64_t call_argument(const struct call *call, size_t index);

/* Null if the record has no room. The item has its header, and the caller fills in the rest. */
void *call_add_item(struct call *call, enum journal_item_type type, size_t index, size_t words);

#endif
