/*
 * Loading libpaso-engine.so. A Go runtime can be neither unloaded nor carried through fork, which
 * leaves its threads behind. So a child never enters the copy that it inherits, and loads another.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/memfd.h>

#include "loader.h"

/* The Go runtime reserves most of this as it starts, and ends the process if it cannot. */
static const size_t address_space_needed = (size_t)2 << 30;

static char engine_path[PATH_MAX];

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static struct engine engine;
static atomic_bool is_loaded;

static void before_fork(void) {
    pthread_mutex_lock(&loading);
}

static void after_fork_in_parent(void) {
    pthread_mutex_unlock(&loading);
}

static void after_fork_in_child(void) {
    if (atomic_exchange(&is_loaded, 0)) {
        close_inherited_descriptors();
    }
    pthread_mutex_unlock(&loading);
}

/* The path is settled now, before the program can change its working folder. */
__attribute__((constructor)) static void prepare(void) {
    int error_number = errno;
    Dl_info self;
    char folder[PATH_MAX] = "";
    if (dladdr(engine_path, &self) != 0 && realpath(self.dli_fname, folder) != NULL) {
        strrchr(folder, '/')[1] = '\0';
    }
    snprintf(engine_path, sizeof engine_path, "%.*slibpaso-engine.so", PATH_MAX - 32, folder);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    errno = error_number;
}

const struct engine *loaded_engine(void) {
    return atomic_load(&is_loaded) ? &engine : NULL;
}

static int has_address_space(void) {
    void *trial = mmap(NULL, address_space_needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, address_space_needed) == 0;
}

/* Returns the descriptor of a copy of the engine's file in memory, or else -1 and sets errno. */
static int copy_engine(void) {
    int original = open(engine_path, O_RDONLY | O_CLOEXEC);
    if (original < 0) {
        return -1;
    }
    /* glibc has no function for this before 2.27. */
    int copy = (int)syscall(SYS_memfd_create, "libpaso-engine.so", MFD_CLOEXEC);
    ssize_t copied = copy < 0 ? -1 : 1;
    while (copied > 0) {
        copied = sendfile(copy, original, NULL, INT_MAX);
    }
    int error_number = errno;
    close(original);
    if (copied < 0 && copy >= 0) {
        close(copy);
    }
    errno = error_number;
    return copied < 0 ? -1 : copy;
}

static void *open_library(const char *path, paso_failure **failure) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (library == NULL) {
        *failure = new_failure(PASO_FAILED, 0, "cannot load paso's engine: %s", dlerror());
    }
    return library;
}

/* dlopen returns what it has loaded before if either the file or its name is the same. */
static void *open_fresh_library(paso_failure **failure) {
    int copy = copy_engine();
    if (copy < 0) {
        *failure = new_failure(PASO_FAILED, errno, "cannot copy paso's engine for use after fork: %s: %s", engine_path,
                               strerror(errno));
        return NULL;
    }
    /* An ancestor may have used the same descriptor, but with fewer slashes. */
    char slashes[256] = "";
    memset(slashes, '/', engine.generation % sizeof slashes);
    char path[sizeof slashes + 32];
    snprintf(path, sizeof path, "/proc/self/fd%s%d", slashes, copy);
    void *library = open_library(path, failure);
    close(copy);
    return library;
}

/* Returns the name of a function that the library lacks, or NULL if it has all. */
static const char *find_functions(void *library) {
    const char *missing = NULL;
#define FIND(field, symbol)                                                                                            \
    *(void **)&engine.field = dlsym(library, symbol);                                                                  \
    if (engine.field == NULL) {                                                                                        \
        missing = symbol;                                                                                              \
    }
#define FUNCTION(name, needs, parameters, arguments) FIND(name, "paso_go_" #name)
    FIND(adopt_thread, "paso_engine_adopt_thread")
#include "functions.h"
    return missing;
}

static int load(const volatile sig_atomic_t *is_inside, paso_failure **failure) {
    if (!has_address_space()) {
        *failure = new_failure(PASO_FAILED, ENOMEM,
                               "paso needs %zu GiB of address space, though it uses little of that: raise `ulimit -v`",
                               address_space_needed >> 30);
        return 0;
    }
    struct rlimit open_files;
    getrlimit(RLIMIT_NOFILE, &open_files);
    void *library = engine.generation == 0 ? open_library(engine_path, failure) : open_fresh_library(failure);
    if (library == NULL) {
        return 0;
    }
    engine.generation++;
    const char *missing = find_functions(library);
    if (missing != NULL) {
        *failure =
            new_failure(PASO_FAILED, 0, "%s lacks %s: it is of another release than libpaso.so", engine_path, missing);
        return 0;
    }
    /* The runtime starts on a thread of its own, and raises the limit. A first call waits for that. */
    engine.adopt_thread(is_inside);
    setrlimit(RLIMIT_NOFILE, &open_files);
    return 1;
}

const struct engine *join_engine(const volatile sig_atomic_t *is_inside, paso_failure **failure) {
    pthread_mutex_lock(&loading);
    if (atomic_load(&is_loaded)) {
        engine.adopt_thread(is_inside);
    } else {
        atomic_store(&is_loaded, load(is_inside, failure));
    }
    pthread_mutex_unlock(&loading);
    return loaded_engine();
}
