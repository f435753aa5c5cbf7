//go:build linux

/*
 * Finds out whether a pointer is a GPU's. Every put and get asks, so this is C: Go's calls
 * into a loaded library cost several times more. All other work on a GPU is in Go.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "device.h"

/* The attributes of a pointer have the same numbers in CUDA and HIP. */
enum { ATTRIBUTE_CONTEXT = 1, ATTRIBUTE_MEMORY_TYPE = 2, ATTRIBUTE_IS_MANAGED = 8, ATTRIBUTE_DEVICE = 9 };
enum { CUDA_HOST_MEMORY = 1 };
enum { HSA_VERSION_MAJOR = 0 };

static struct {
    atomic_bool is_found;
    int (*attributes)(unsigned count, int *which, void **values, uintptr_t address);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*synchronize)(void);
} cuda;

static struct {
    atomic_bool is_found;
    int (*attribute)(void *value, int which, uintptr_t address);
    int (*peek_error)(void);
    int (*clear_error)(void);
    int (*hsa_info)(int which, void *value); /* Of the layer below HIP. It may be missing. */
} hip;

/* The C library's lock on the list of libraries stays locked in a child that is forked during a walk. */
static pthread_mutex_t walking = PTHREAD_MUTEX_INITIALIZER;

static void lock_walking(void) {
    pthread_mutex_lock(&walking);
}

static void unlock_walking(void) {
    pthread_mutex_unlock(&walking);
}

__attribute__((constructor)) static void keep_forks_from_walks(void) {
    pthread_atfork(lock_walking, unlock_walking, unlock_walking);
}

static void walk_libraries(int (*visit)(struct dl_phdr_info *, size_t, void *), void *result) {
    lock_walking();
    dl_iterate_phdr(visit, result);
    unlock_walking();
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = library->dlpi_adds;
    return 1;
}

struct search {
    const char *name;
    char path[4096];
};

static int match_name(struct dl_phdr_info *library, size_t size, void *wanted) {
    (void)size;
    struct search *search = wanted;
    if (strncmp(basename(library->dlpi_name), search->name, strlen(search->name)) != 0) {
        return 0;
    }
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

/* Returns a loaded library whose file's name starts so, and keeps it loaded. */
static void *find_library(const char *name) {
    struct search search = {.name = name};
    walk_libraries(match_name, &search);
    return search.path[0] == '\0' ? NULL : dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
}

#define FIND(function, library, name) ((*(void **)&(function) = dlsym(library, name)) != NULL)

static void find_cuda(void) {
    void *library = find_library("libcuda.so");
    cuda.is_found = library != NULL && FIND(cuda.attributes, library, "cuPointerGetAttributes") &&
                    FIND(cuda.push_context, library, "cuCtxPushCurrent_v2") &&
                    FIND(cuda.pop_context, library, "cuCtxPopCurrent_v2") &&
                    FIND(cuda.synchronize, library, "cuCtxSynchronize");
}

static void find_hip(void) {
    void *library = find_library("libamdhip64.so");
    if (library == NULL) {
        return;
    }
    (void)FIND(hip.hsa_info, library, "hsa_system_get_info");
    hip.is_found = FIND(hip.attribute, library, "hipPointerGetAttribute") &&
                   FIND(hip.peek_error, library, "hipPeekAtLastError") &&
                   FIND(hip.clear_error, library, "hipGetLastError");
}

/* Looks for the libraries whenever the process has loaded any since the last time. */
static void find_vendors(void) {
    static atomic_ullong loads_seen;
    static pthread_mutex_t finding = PTHREAD_MUTEX_INITIALIZER;
    unsigned long long loads = 0;
    walk_libraries(count_loads, &loads);
    if (loads == loads_seen) {
        return;
    }
    pthread_mutex_lock(&finding);
    if (!cuda.is_found) {
        find_cuda();
    }
    if (!hip.is_found) {
        find_hip();
    }
    loads_seen = loads;
    pthread_mutex_unlock(&finding);
}

/* paso works in the device's primary context, so it would not wait for kernels in one of the program's own. */
static void await_context(void *context) {
    if (context != NULL && cuda.push_context(context) == 0) {
        cuda.synchronize(); /* A fault of the device fails the copy too. */
        cuda.pop_context(&context);
    }
}

static paso_place locate_in_cuda(uintptr_t address) {
    unsigned type = 0;
    unsigned is_managed = 0;
    int device = 0;
    void *context = NULL;
    int which[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_IS_MANAGED, ATTRIBUTE_DEVICE, ATTRIBUTE_CONTEXT};
    void *values[] = {&type, &is_managed, &device, &context};
    /* It fails if the program has not started CUDA, and gives no type for an address that CUDA does not know. */
    if (cuda.attributes(4, which, values, address) != 0 || type == 0) {
        return (paso_place){.vendor = PASO_NO_VENDOR};
    }
    int is_pinned = type == CUDA_HOST_MEMORY && !is_managed;
    if (!is_pinned) {
        await_context(context);
    }
    return (paso_place){
        .vendor = PASO_CUDA, .device = device < 0 ? 0 : device, .is_pinned = is_pinned, .is_managed = is_managed != 0};
}

static paso_place locate_in_hip(uintptr_t address) {
    /* Any call would start HIP, and HIP starts HSA, whose calls fail until then. */
    uint16_t version;
    if (hip.hsa_info != NULL && hip.hsa_info(HSA_VERSION_MAJOR, &version) != 0) {
        return (paso_place){.vendor = PASO_NO_VENDOR};
    }
    int had_error = hip.peek_error() != 0;
    unsigned is_managed = 0;
    int device = 0;
    if (hip.attribute(&is_managed, ATTRIBUTE_IS_MANAGED, address) == 0 &&
        hip.attribute(&device, ATTRIBUTE_DEVICE, address) == 0) {
        return (paso_place){.vendor = PASO_HIP, .device = device < 0 ? 0 : device, .is_managed = is_managed != 0};
    }
    if (!had_error) {
        hip.clear_error(); /* The program would take it for that of its next kernel. */
    }
    return (paso_place){.vendor = PASO_NO_VENDOR};
}

paso_place paso_locate(uintptr_t address) {
    find_vendors();
    paso_place place = {.vendor = PASO_NO_VENDOR};
    if (cuda.is_found) {
        place = locate_in_cuda(address);
    }
    if (place.vendor == PASO_NO_VENDOR && hip.is_found) {
        place = locate_in_hip(address);
    }
    return place;
}

const uintptr_t *paso_later_library(void) {
    find_vendors();
    Dl_info info;
    struct link_map *engine = NULL;
    if (cuda.is_found || hip.is_found || dladdr1(&cuda, &info, (void **)&engine, RTLD_DL_LINKMAP) == 0) {
        return NULL;
    }
    return (const uintptr_t *)&engine->l_next;
}
