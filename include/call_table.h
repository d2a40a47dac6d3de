/*
 * The language of the call tables in calls/. A row is data: its entry points, the place of each argument
 * and its record in the journal all follow from it. docs/architecture.md shows how to add one.
 */
#ifndef P2PTRACE_CALL_TABLE_H
#define P2PTRACE_CALL_TABLE_H

#include "include/call_class.h"

#include <stdint.h>

enum value_type {
    TYPE_END, /* closes a list */
    TYPE_INT,
    TYPE_UINT,
    TYPE_UINT8,
    TYPE_UINT16,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_FLOAT,   /* only behind a pointer: the entry code saves no floating-point register */
    TYPE_POINTER, /* an address or a handle, never followed */
    TYPE_STRING,
    TYPE_STRUCT,
    TYPE_OPAQUE, /* bytes kept as a digest, enough to match an exported handle with its import */
    TYPE_KERNEL, /* a kernel's handle, recorded by name */
    /* MPI's addresses, some of which have a special meaning. */
    TYPE_MPI_BUFFER,
    TYPE_MPI_STATUS,
    TYPE_MPI_STATUSES,
    /* Its handles, whose width depends on the ABI. */
    TYPE_MPI_COMM,
    TYPE_MPI_WIN,
    TYPE_MPI_FILE,
    TYPE_MPI_DATATYPE,
    TYPE_MPI_OP,
    TYPE_MPI_GROUP,
    TYPE_MPI_INFO,
    TYPE_MPI_ERRHANDLER,
    TYPE_MPI_SESSION,
    TYPE_MPI_MESSAGE,
    TYPE_MPI_REQUEST,
    /* Its ints, whose named values depend on the ABI. */
    TYPE_MPI_RANK,
    TYPE_MPI_TAG,
    TYPE_MPI_INDEX, /* may be MPI_UNDEFINED */
    TYPE_MPI_SPLIT_TYPE,
    TYPE_MPI_THREAD_LEVEL,
    TYPE_MPI_LOCK_TYPE,
    TYPE_MPI_ORDER,
    TYPE_MPI_DISTRIBUTION,
    TYPE_MPI_WHENCE,
    TYPE_MPI_TOPOLOGY,
    TYPE_MPI_ASSERTIONS,
    TYPE_MPI_FILE_MODES,
    TYPE_MPI_COUNT, /* an int, or 64 bits in the large-count form */
};

enum passing {
    PASS_VALUE,
    PASS_IN,     /* a pointer that is read on entry */
    PASS_OUT,    /* a pointer that is read after success */
    PASS_DETAIL, /* no parameter: a fact that the recorder adds */
};

/* Traces store these values. */
enum buffer_access {
    ACCESS_NONE, /* not a buffer */
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_READ_WRITE,
    ACCESS_NAMED, /* allocated, freed or described, but not touched */
};

/* How the size of a buffer, or the length of an array, follows from other parameters (the terms). */
enum extent_shape {
    EXTENT_NONE,
    EXTENT_COUNT,      /* count, in units */
    EXTENT_ROWS,       /* pitch, width in units, height */
    EXTENT_NCCL_ONE,   /* count, datatype */
    EXTENT_NCCL_PEERS, /* the same for each rank */
    /* MPI's terms start with a datatype and a count. These three also give the length of an array. */
    EXTENT_MPI_SOURCES,      /* that much for each rank that this one receives from */
    EXTENT_MPI_DESTINATIONS, /* for each that it sends to */
    EXTENT_MPI_MEMBERS,      /* for each of its own group */
    EXTENT_MPI_ONE,          /* once, or for each of a number of partitions */
    EXTENT_MPI_VECTOR,       /* the count is an array, and so may the datatype be; then any displacements */
    EXTENT_MPI_OWN,          /* the count is an array, of which only this rank's element applies */
};

/* Where a parameter of MPI's means anything. */
enum significance {
    ON_EVERY_RANK,
    ON_ROOT,
    ON_LEAVES,          /* those that the root serves, which in an intracommunicator include itself */
    ON_ROOT_AND_LEAVES, /* not the rest of the root's group in an intercommunicator */
    ON_LATER_RANKS,     /* all but rank 0, unless the call is in place */
    UNLESS_NO_OP,
    SIGNIFICANCES,
};

enum {
    EXTENT_TERMS = 3
};

struct parameter {
    const char *name;
    const char *constants; /* the set in constants/ that names its values */
    const struct parameter *fields;
    const char *terms[EXTENT_TERMS];
    uint16_t size;   /* of a struct, of opaque bytes or of an MPI handle */
    uint16_t offset; /* within the enclosing struct */
    uint8_t type;    /* enum value_type */
    uint8_t passing; /* enum passing */
    uint8_t access;  /* enum buffer_access */
    uint8_t shape;   /* enum extent_shape */
    uint8_t unit;
    uint8_t significance; /* enum significance */
    uint8_t is_array;
};

/* State that outlasts a call. The call that last set it stays in a full journal. */
enum object_kind {
    OBJECT_NONE,
    OBJECT_LIBRARY,
    OBJECT_DEVICE_COUNT,
    OBJECT_DEVICE_CHOICE,
    OBJECT_DEVICE_RESET,
    OBJECT_CONTEXT,
    OBJECT_PRIMARY_CONTEXT,
    OBJECT_PEER_ANSWER,
    OBJECT_PEER_ACCESS,
    OBJECT_MEMORY,
    OBJECT_ARRAY,
    OBJECT_POOL,
    OBJECT_POOL_ACCESS,
    OBJECT_POOL_CHOICE,
    OBJECT_PHYSICAL_MEMORY,
    OBJECT_ADDRESS_RANGE,
    OBJECT_MAPPING,
    OBJECT_MAPPING_ACCESS,
    OBJECT_STREAM,
    OBJECT_CAPTURE,
    OBJECT_EVENT,
    OBJECT_EVENT_RECORD,
    OBJECT_GRAPH,
    OBJECT_COMMUNICATOR, /* none from here on is CUDA's */
    OBJECT_DATATYPE,
    OBJECT_NCCL_COMMUNICATOR,
    OBJECT_NCCL_OPERATION,
    OBJECT_NCCL_REGISTRATION,
    OBJECT_MPI_LIBRARY,
    OBJECT_MPI_SESSION,
    OBJECT_MPI_REQUEST,
    OBJECT_MPI_MESSAGE,
    OBJECT_MPI_LOCK,
    OBJECT_MPI_ACCESS_EPOCH,
    OBJECT_MPI_EXPOSURE_EPOCH,
};

enum {
    OBJECT_KEY_TERMS = 2,
    ROW_EFFECTS = 2
};

/* A key's terms are parameters, or "@thread" and "@context" for the caller's. */
struct object_effect {
    const char *key[OBJECT_KEY_TERMS];
    uint8_t kind; /* enum object_kind */
    uint8_t releases;
};

struct call;

/* Logic that a row cannot express; either function may be null. */
struct call_hook {
    void (*before)(struct call *call);
    void (*after)(struct call *call); /* only after success */
};

struct call_row {
    const char *name;       /* as traces show it: without _v2, _ptsz or _ptds */
    const char *suffix;     /* of the symbol, such as _v2 */
    const char *per_thread; /* the further suffix of the per-thread-stream variant, or null */
    const char *same_as;    /* the row under whose name its calls are recorded, or null */
    const struct parameter *parameters;
    const struct call_hook *hook;
    struct object_effect effects[ROW_EFFECTS];
    uint32_t classes;     /* enum call_class */
    uint16_t since;       /* the CUDA version in which the name took this signature */
    uint8_t runtimes;     /* of a runtime call, a bit for each major version with this signature */
    bool is_echo;         /* inside a query it only repeats that call's device, and is not recorded */
    bool is_device_query; /* P2PTRACE_DEVICE_QUERIES can leave it out, so only failed-call may depend on it */
};

/* clang-format off */
#define PARAMETERS(...) .parameters = (const struct parameter[]){__VA_ARGS__, {0}}
#define NO_PARAMETERS .parameters = (const struct parameter[]){{0}}
#define SINCE(version) .since = (version)
#define DEVICE_QUERY .is_device_query = true
#define ECHOES_DEVICE DEVICE_QUERY, .is_echo = true
#define SAME_AS(other) .same_as = #other
#define EFFECTS(...) .effects = {__VA_ARGS__}
#define KEEPS(object, ...) {.kind = OBJECT_##object, .key = {__VA_ARGS__}}
#define RELEASES(object, ...) {.kind = OBJECT_##object, .releases = 1, .key = {__VA_ARGS__}}

/* A parameter or a field: its name in the vendor's header, then any of the attributes below. */
#define VALUE(id, of, ...) {.name = #id, .type = TYPE_##of, __VA_ARGS__}
#define INT(id, ...) VALUE(id, INT, __VA_ARGS__)
#define UINT(id, ...) VALUE(id, UINT, __VA_ARGS__)
#define SIZE(id, ...) VALUE(id, UINT64, __VA_ARGS__)
#define POINTER(id, ...) VALUE(id, POINTER, __VA_ARGS__)
#define ENUM(id, set, ...) VALUE(id, INT, NAMED_BY(set), __VA_ARGS__)
#define FLAGS(id, set, ...) VALUE(id, UINT, NAMED_BY(set), __VA_ARGS__)
#define STREAM(id, ...) VALUE(id, POINTER, NAMED_BY(stream), __VA_ARGS__)
#define STRUCT(id, layout, ...) VALUE(id, STRUCT, .fields = layout##_fields, .size = layout##_size, __VA_ARGS__)
#define OPAQUE(id, bytes, ...) VALUE(id, OPAQUE, .size = (bytes), __VA_ARGS__)

#define IN .passing = PASS_IN
#define OUT .passing = PASS_OUT
#define DETAIL .passing = PASS_DETAIL
#define AT(byte) .offset = (byte)
#define NAMED_BY(set) .constants = #set
/* Takes the place of IN, and is followed by the extent that gives the length. */
#define ARRAY .passing = PASS_IN, .is_array = 1

/* A buffer, then its extent if it has one. */
#define READS(id, ...) POINTER(id, .access = ACCESS_READ, __VA_ARGS__)
#define WRITES(id, ...) POINTER(id, .access = ACCESS_WRITE, __VA_ARGS__)
#define UPDATES(id, ...) POINTER(id, .access = ACCESS_READ_WRITE, __VA_ARGS__)
#define MEMORY(id, ...) POINTER(id, .access = ACCESS_NAMED, __VA_ARGS__)

#define UNITS(count, bytes) .shape = EXTENT_COUNT, .unit = (bytes), .terms = {#count}
#define COUNT(count) UNITS(count, 1)
#define ROWS(pitch, width, height, bytes) .shape = EXTENT_ROWS, .unit = (bytes), .terms = {#pitch, #width, #height}

/* The fields of a vendor's struct that are worth recording, each with AT. */
#define LAYOUT(layout, bytes, ...) \
    enum { layout##_size = (bytes) }; \
    __attribute__((unused)) static const struct parameter layout##_fields[] = {__VA_ARGS__, {0}};
/* clang-format on */

#endif
