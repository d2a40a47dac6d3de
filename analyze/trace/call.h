/* A recorded call. Its site and payload belong to the reader, and last as long as that is open. */
#ifndef P2PTRACE_ANALYZE_CALL_H
#define P2PTRACE_ANALYZE_CALL_H

#include "include/call_table.h"
#include "include/journal.h"
#include "interpose/store/buffer_names.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    NO_DEVICE = -1,
    UNKNOWN_SIZE = -1,
};

enum api {
    API_OTHER,
    API_RUNTIME,
    API_DRIVER,
    API_MPI,
    API_NCCL,
};

/* A function called from one stack. Strings are interned. */
struct site {
    int64_t id;
    enum api api;
    const char *name;
    size_t name_length;
    const char *symbol;
    const char *module; /* that made the call; may be null */
    uint32_t classes;   /* enum call_class */
    int64_t stack;
    bool has_stack;
    bool stack_complete;
    bool fortran;   /* known for MPI; for other calls, ask the stack's frames */
    bool looked_up; /* its function was found by name */
    int64_t calls;  /* these two include dropped calls */
    int64_t total_ns;
};

struct buffer {
    const char *role;
    enum journal_memory_kind kind;
    enum buffer_access access;
    int device;
    uint64_t address;
    int64_t bytes;       /* or UNKNOWN_SIZE */
    uint64_t allocation; /* that held it by the driver's word; 0 for none */
    int64_t allocation_bytes;
};

/* The arguments and the outcome, shared by calls that repeat them. */
struct payload {
    int64_t id;
    const char *args_text; /* JSON, like the next; never null */
    const char *details_text;
    struct tree *args; /* this and the details are parsed on first use */
    struct tree *details;
    GPtrArray *parsed; /* the reader's list of the payloads that hold such trees */
    uint64_t comm_id;  /* from the details; 0 until it has been asked for */
    int result;
    const char *result_name; /* null if the result has no name */
    bool failed;
    bool unwound;     /* left by an exception or longjmp: finished, but with no result */
    uint64_t context; /* current during the call; 0 for none */
    int device;       /* that context's */
    int buffer_count;
    struct buffer *buffers;
};

/* Zeroed memory stands for "no such call": test the site. */
struct call {
    int64_t id;
    int64_t parent; /* 0 at depth 0, and if the parent was dropped */
    int depth;
    int64_t thread;
    const struct site *site;
    struct payload *payload;
    int64_t repeats;
    int64_t sequence; /* on its communicator; 0 for none */
    int64_t start_ns;
    int64_t end_ns;
    int64_t superseded_ns; /* 0 while what the call set up still holds */
    bool finished;
};

static inline bool call_is(const struct call *call, const char *name)
{
    return call->site->name_length == strlen(name) && memcmp(call->site->name, name, strlen(name)) == 0;
}

static inline bool call_has_class(const struct call *call, uint32_t classes)
{
    return (call->site->classes & classes) != 0;
}

static inline bool call_succeeded(const struct call *call)
{
    return call->finished && !call->payload->unwound && call->payload->result == 0;
}

/* Whether it returned an error other than "not ready", or reported an asynchronous one. */
bool call_failed(const struct call *call);

/* The error that NCCL reported through a poll, which itself succeeds. Null if there is none. */
const char *call_async_error(const struct call *call);

/* That error, or else the name of the result, if it has one. */
const char *call_error_name(const struct call *call);

/*
 * An object, or JSON's null if the recorded text is not one. It lasts until the reader's next call, as do all
 * strings that the functions below take from it: intern one to keep it.
 */
json_t *call_args(const struct call *call);

/* For the reader's list. */
void payload_forget_trees(void *data);

/* The fallback, zero and null stand for an argument that is absent or of another type. */
json_t *call_value(const struct call *call, const char *parameter);
int call_int(const struct call *call, const char *parameter, int fallback);
uint64_t call_handle(const struct call *call, const char *parameter);
const char *call_string(const struct call *call, const char *parameter);

/* The same for the facts that are no parameters, such as world_dest. */
json_t *call_details(const struct call *call);
json_t *detail_value(const struct call *call, const char *key);
int64_t detail_int(const struct call *call, const char *key, int64_t fallback);
uint64_t detail_handle(const struct call *call, const char *key);
const char *detail_string(const struct call *call, const char *key);
const json_t *detail_element(const struct call *call, const char *key, size_t index);

/* The detail that names its communicator alike on every rank; 0 for none. */
uint64_t call_comm_id(const struct call *call);

/* The number in a value such as "0x7f00"; otherwise 0. */
uint64_t value_handle(const json_t *value);

/* Null if the call has no such buffer. */
const struct buffer *call_buffer(const struct call *call, const char *role);

/* Equal for two results of one function that mean the same: MPICH makes up a new code for each error. */
int64_t call_result_kind(const struct call *call);

#endif
