/*
 * What the files of the simulated driver share. exports.c makes the public functions from the call table;
 * each takes the one lock and calls the sim_ function of the same name.
 */
#ifndef P2PSIM_DRIVER_H
#define P2PSIM_DRIVER_H

#include "../variables.h"

#include "../include/p2psim.h"

#define DRIVER_CALL(name, suffix, since, stream, needs, ...)                                                 \
    CUresult sim_##name##suffix(P2PSIM_PARAMETERS(__VA_ARGS__));
#include "../include/p2psim/driver_calls.def"

/* Defines a variant that behaves exactly as another. */
#define SAME_AS(variant, other) extern __typeof__(variant) variant __attribute__((alias(#other)))

#define REQUIRE(condition) TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

/* settings.c: the P2PSIM_ variables. GPUs are numbered as if all were visible. */

#define NEWEST_DRIVER_VERSION 13000

struct settings {
    int gpus;
    int driver_version;
    int peer_limit;
    int pending;
    bool switch_context;
    bool no_peer[MAX_DEVICES][MAX_DEVICES];
    bool refuse_peer[MAX_DEVICES][MAX_DEVICES];
    bool drop_peer[MAX_DEVICES][MAX_DEVICES];
    bool hang_peer[MAX_DEVICES][MAX_DEVICES];
    const char *faulting_kernel;
};

const struct settings *settings(void);
/* Blocks or fails as P2PSIM_BLOCK and P2PSIM_FAIL ask of the function with this base name. */
CUresult script_apply(const char *name);

/* exports.c */

bool is_driver_call(const char *name);
void driver_lock(void);
void driver_unlock(void);
/* Lets go of the lock for a moment. */
void driver_pause(void);
/* Whether the call in progress came through a _ptds or _ptsz symbol. */
extern _Thread_local bool per_thread_call;

/* devices.c */

#define DEVICE_MEMORY ((size_t)8 << 30)

CUresult driver_check(void);
CUresult device_check(CUdevice device);
CUresult location_check(CUmemLocation location);
int device_gpu(CUdevice device);
/* CU_DEVICE_INVALID if the GPU is hidden. */
CUdevice device_of_gpu(int gpu);

/*
 * Handles point to objects that start with their kind. No object is ever freed, so that a stale handle is an
 * error and not a crash.
 */

enum kind {
    DESTROYED,
    CONTEXT = 0x50325000,
    STREAM,
    EVENT,
    POOL,
    PHYSICAL_MEMORY,
    GRAPH,
    GRAPH_EXEC,
    MODULE,
    FUNCTION,
    LIBRARY,
    KERNEL
};

static inline CUresult handle_check(const void *handle, enum kind kind)
{
    return handle && *(const enum kind *)handle == kind ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* contexts.c. Each piece of queued work takes the context's next ticket; waiting retires tickets. */

struct CUctx_st {
    enum kind kind;
    CUdevice device;
    bool primary;
    unsigned id, flags, references;
    struct peer {
        CUcontext context;
        unsigned id; /* tells whether that context has been reset since */
    } peers[MAX_DEVICES];
    CUstream legacy_stream;
    uint64_t last_ticket, retired, retired_if_blocking;
    bool fault_queued;
    CUresult sticky_error;
};

CUcontext context_current(void);
/* Whether work can go to this context. */
CUresult context_check(CUcontext context);
/* Ends a wait: a fault that was queued becomes the sticky error. */
CUresult context_after_wait(CUcontext context);
CUresult context_synchronize(CUcontext context);

/* peers.c */

bool can_access_peer(CUdevice device, CUdevice peer);
bool peer_is_enabled(CUcontext context, CUcontext peer);
/* Plays the faults scripted for a write from one context to another. False if it is silently lost. */
bool peer_write_arrives(CUcontext from, CUcontext to);

/* streams.c */

struct CUstream_st {
    enum kind kind;
    CUcontext context;
    bool blocking;
    uint64_t last_ticket, retired;
    int polls;
    CUgraph capture;
};

struct CUevent_st {
    enum kind kind;
    CUcontext context;
    unsigned flags;
    CUstream stream; /* where it was last recorded */
    uint64_t ticket;
    int polls;
    double milliseconds;
    CUgraph capture;
};

/* One side of a copy, or the target of a fill. */
struct place {
    CUmemorytype type;
    CUdeviceptr address;
    size_t pitch, rows_per_slice;
};

struct work {
    CUresult (*run)(const struct work *work, CUcontext context);
    union {
        struct {
            struct place to, from;
            size_t width, height, depth;
            uint32_t pattern;
            size_t pattern_bytes;
        };
        struct {
            const struct p2psim_image *image;
            struct p2psim_launch launch;
        };
        struct {
            CUhostFn host_function;
            void *host_data;
        };
        struct {
            CUstream awaited_stream;
            uint64_t awaited_ticket;
        };
        waiting_kernel kernel;
    };
    void *state; /* of a waiting kernel */
    size_t state_bytes;
    struct work *next;
};

/* Turns a handle, the default streams' included, into a stream that can take work. */
CUresult stream_resolve(CUstream *stream);
/* Whether work queued now would have to wait in the backlog. */
bool stream_is_held(CUstream stream);
/* Runs the work at once if it can, but counts it as queued until someone waits; or adds it to the capture. */
CUresult stream_submit(CUstream stream, const struct work *work);
/* Waits for the default stream if the work was queued on it, as the blocking calls do. */
CUresult wait_for(CUresult queued);

/* backlog.c. With a NULL stream, the questions are about the whole context. */

/* Takes the stream's newest work. While its `run` gives CUDA_ERROR_NOT_READY, it is tried again later. */
void backlog_add(CUstream stream, const struct work *work);
/* Whether the stream is behind unfinished work with a ticket up to this one. */
bool backlog_holds(CUcontext context, CUstream stream, uint64_t ticket);
void backlog_wait(CUcontext context, CUstream stream, uint64_t ticket);
void backlog_drop(CUcontext context);

/* launches.c */

CUresult launch_waiting_kernel(CUstream stream, waiting_kernel kernel, void *state, size_t state_bytes);

/* graphs.c */

bool capture_is_open(CUgraph capture);
CUresult capture_add(CUgraph capture, const struct work *work);
/* Spoils the capture and fails, if it is open. */
CUresult capture_forbid(CUgraph capture);
/* The same for the capture that this thread began, unless that is a relaxed one. */
CUresult capture_forbid_unsafe_call(void);

/* modules.c */

size_t parameter_offset(const struct p2psim_image *image, size_t index);
/* Accepts a CUkernel too, as the launch calls do. */
CUresult function_image(CUfunction function, CUcontext context, const struct p2psim_image **image);

/* ptx.c */

/* NULL unless the text is PTX with a kernel that has a stand-in. */
const struct p2psim_image *ptx_stand_in(const char *text);

/* regions.c: every address range that the driver knows. */

#define ALLOCATION_ALIGNMENT 512

enum region_kind {
    REGION_DEVICE,
    REGION_POOLED,
    REGION_IMPORTED,
    REGION_RESERVED,
    REGION_MANAGED,
    REGION_PINNED,
    REGION_REGISTERED
};

struct CUmemPoolHandle_st {
    enum kind kind;
    CUdevice device;
    bool accessible[MAX_DEVICES];
};

struct region {
    enum region_kind kind;
    CUdeviceptr start;
    size_t size;
    char *bytes; /* where the contents are; for GPU memory, not at start */
    unsigned long long id;
    CUdevice device;
    CUcontext context;
    CUmemoryPool pool;
    int shared_file; /* holds the contents once they are exported, else -1 */
    struct granule *granules;
};

/* Gives the region addresses and contents. Registered memory brings its own start. */
CUresult region_create(struct region wanted, size_t alignment, CUdeviceptr *start);
void region_destroy(struct region *region);
void regions_destroy_all_of(CUcontext context);
struct region *region_at(CUdeviceptr address);
struct region *region_starting_at(CUdeviceptr address, enum region_kind kind);
bool regions_overlap(CUdeviceptr start, size_t size);
/* NULL unless the whole range is in the region and has memory behind it. */
char *region_bytes(const struct region *region, CUdeviceptr start, size_t size);
bool is_gpu_address(CUdeviceptr address);
CUresult device_memory_take(CUdevice device, size_t size);
void device_memory_return(CUdevice device, size_t size);
size_t device_memory_available(CUdevice device);

static inline size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* allocators.c */

/* Makes a region that belongs to the current context. */
CUresult allocate(enum region_kind kind, size_t size, CUdeviceptr *start);

/* ipc.c */

/* A file in memory that other mappings and processes can share. */
int shareable_file(size_t size);

/* vmm.c */

struct granule {
    CUdeviceptr mapping_start;
    size_t mapping_size; /* 0 if nothing is mapped here */
    CUdevice device;
    bool accessible[MAX_DEVICES];
};

const struct granule *granule_at(const struct region *region, CUdeviceptr address);
/* Whether the range is mapped and the device, or with CU_DEVICE_INVALID any device, has been granted it. */
bool vmm_is_accessible(const struct region *region, CUdeviceptr start, size_t size, CUdevice device);
/* Applies access descriptions to memory that lives on the owner. */
CUresult access_grant(bool *accessible, CUdevice owner, const CUmemAccessDesc *grants, size_t count);

#endif
