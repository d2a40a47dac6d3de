#include "interpose/entry/static_runtime.h"

#include "include/array.h"
#include "interpose/base/loader.h"
#include "interpose/entry/apis.h"
#include "interpose/process/identity.h"

#include <string.h>
#include <sys/param.h>

/* A runtime's own strings lie together, and a library that holds one can be hundreds of megabytes. */
enum {
    SEARCH_BYTES = 1 << 20
};

/* NVIDIA's libraries, whose private copies of it make none of the program's calls. */
static const char *const vendor_libraries[] = {
    "libcublas",   "libcudnn", "libcufft", "libcufile", "libcurand", "libcusolver", "libcusparse",
    "libcutensor", "libnccl",  "libnpp",   "libnvjpeg", "libnvrtc",  "libnvshmem",
};

bool static_runtime_might_ask(const char *name)
{
    /* Runtimes before 11.3 ask for each function by name. */
    return strncmp(name, "cuGetProcAddress", strlen("cuGetProcAddress")) == 0 || strcmp(name, "cuInit") == 0;
}

/* The names of its errors are the one mark that a runtime keeps even when stripped. */
static bool is_among_runtime_strings(const char *name)
{
    static const char mark[] = "cudaErrorInvalidDevice";
    struct loaded_file segment;
    uintptr_t address = (uintptr_t)name;
    if (!loader_file_at(address, &segment)) {
        return false;
    }
    uintptr_t start = address - MIN(address - segment.start, SEARCH_BYTES);
    uintptr_t end = address + MIN(segment.end - address, SEARCH_BYTES);
    /* Not memmem: AddressSanitizer would take its reading across the program's strings for an overflow. */
    for (const char *text = (const char *)start; (uintptr_t)text + sizeof mark <= end; text++) {
        size_t same = 0;
        while (mark[same] != '\0' && text[same] == mark[same]) {
            same++;
        }
        if (mark[same] == '\0') {
            return true;
        }
    }
    return false;
}

static bool has_known_version(const char *path)
{
    void *runtime = loader_open(path, true);
    bool is_known = false;
    for (uint32_t version = 1; runtime != NULL && version <= CODE_RUNTIMES; version++) {
        is_known = is_known ||
                   loader_symbol(runtime, "cudaMalloc", code_version(version << CODE_RUNTIME_SHIFT)) != NULL;
    }
    if (runtime != NULL) {
        loader_close(runtime);
    }
    return is_known;
}

const char *static_runtime_owner(const char *name, uintptr_t caller)
{
    struct loaded_file file;
    if (!loader_file_at(caller, &file)) {
        return NULL;
    }
    if (loader_name_starts(file.path, "libcudart")) {
        return has_known_version(file.path) ? NULL : file.path;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(vendor_libraries); i++) {
        if (loader_name_starts(file.path, vendor_libraries[i])) {
            return NULL;
        }
    }
    if (!is_among_runtime_strings(name)) {
        return NULL;
    }
    return file.path[0] != '\0' ? file.path : identity_executable();
}
