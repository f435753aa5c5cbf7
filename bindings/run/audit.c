/*
 * The library that `paso run` names in LD_AUDIT. glibc's loader asks it about each library that a
 * process looks for, at the start or in dlopen, and it answers ADIOS2's with paso's. See rtld-audit(7).
 *
 * LD_PRELOAD cannot do this job. It would load libstdc++ and MPI into every shell and launcher on
 * the way, before the program's own versions, and would not see which ADIOS2 a program asks for.
 *
 * The loader calls these functions one at a time, and gives them a C library of their own.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "refuse.h"

/* The folder of this library and the drop-in, with its last slash. */
static char our_folder[PATH_MAX / 2];

/* The object that last asked for ADIOS2. */
static object client;

static bool is_ours(object o) {
    return starts_with(o->l_name, our_folder);
}

static bool is_helper_symbol(const char *symbol) {
    /* ADIOS2's Fortran library needs this one, so paso's C interface has it. */
    bool we_have_it = starts_with(symbol, "_ZN6adios26helper16ExceptionToError");
    return starts_with(symbol, "_ZN6adios26helper") && !we_have_it;
}

/* Reports whether a file such as libadios2_c.so.2.12 is that part. Distributions put more words before it. */
static bool is_part(const char *file, const char *part) {
    const char *end = strstr(file, ".so");
    size_t length = strlen(part);
    return end && (size_t)(end - file) >= length && strncmp(end - length, part, length) == 0;
}

/* Returns the part of the drop-in that replaces one of ADIOS2's libraries, or NULL. */
static const char *replacement(object asker, const char *file) {
    static const char *const interfaces[] = {"_c", "_c_mpi", "_cxx", "_cxx_mpi"};
    for (size_t i = 0; i < sizeof interfaces / sizeof *interfaces; i++) {
        if (is_part(file, interfaces[i])) {
            return interfaces[i];
        }
    }
    /* Many programs link the core for nothing, or for ToString, which our C++ interface has. So they
     * need no ADIOS2 installed. Its helper functions keep no state, and can run beside paso. */
    bool is_core = is_part(file, "_core") || is_part(file, "_core_mpi");
    bool asker_is_core = strstr(file_name(asker->l_name), "_core_mpi.so");
    if (is_core && !asker_is_core && !object_mentions(asker, is_helper_symbol)) {
        return "_cxx";
    }
    return NULL;
}

static void check_release(object asker, const char *file) {
    const char *suffix = strstr(file, ".so.");
    if (!suffix) {
        return;
    }
    const char *release = suffix + strlen(".so.");
    if (strcmp(release, PASO_ADIOS2_RELEASE) != 0 && !starts_with(release, PASO_ADIOS2_RELEASE ".")) {
        refuse(asker,
               "needs %s, from ADIOS2 %s, and paso replaces only ADIOS2 " PASO_ADIOS2_RELEASE ". "
               "Compile it again, with ADIOS2_ROOT=%.*s",
               file, release, (int)(strlen(our_folder) - strlen("/lib/")), our_folder);
    }
}

/* Returns what to load for one of ADIOS2's libraries. */
static const char *redirect(object asker, const char *name) {
    static char path[PATH_MAX];
    /* A path that is given to dlopen shows its release only once links are followed. */
    bool resolved = strchr(name, '/') && realpath(name, path);
    const char *file = file_name(resolved ? path : name);
    check_release(asker, file);
    const char *part = replacement(asker, file);
    if (!part) {
        return name;
    }
    snprintf(path, sizeof path, "%slibadios2%s.so." PASO_ADIOS2_RELEASE, our_folder, part);
    if (strstr(part, "_mpi") && access(path, F_OK) != 0) {
        refuse(asker, "uses ADIOS2 with MPI, and this paso was built without. "
                      "Build paso's bindings with -DMPI_HOME set to the program's MPI.");
    }
    client = asker;
    return path;
}

unsigned la_version(unsigned loader_version) {
    Dl_info self;
    if (!dladdr(our_folder, &self)) {
        return 0;
    }
    snprintf(our_folder, sizeof our_folder, "%.*s", (int)(file_name(self.dli_fname) - self.dli_fname), self.dli_fname);
    /* What is used here is the same in every version. */
    return loader_version < LAV_CURRENT ? loader_version : LAV_CURRENT;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
    static char path[PATH_MAX];
    object asker = (object)*cookie;
    if (stage != LA_SER_ORIG) {
        return (char *)name;
    }
    if (starts_with(file_name(name), "libadios2") && !is_ours(asker)) {
        return (char *)redirect(asker, name);
    }
    /* If ours is the first C++ library of a process, it must not bring in the system's runtime:
     * the program's other libraries may need the newer one that lies beside them. */
    bool is_runtime = strcmp(name, "libstdc++.so.6") == 0 || strcmp(name, "libgcc_s.so.1") == 0;
    if (is_runtime && is_ours(asker) && client && object_finds(client, name, path)) {
        return path;
    }
    return (char *)name;
}

unsigned la_objopen(struct link_map *o, Lmid_t list, uintptr_t *cookie) {
    (void)list;
    (void)cookie; /* It points to o already. */
    if (!is_ours(o)) {
        check_uses_interfaces(o);
    }
    if (is_ours(o) || starts_with(file_name(o->l_name), "libmpi")) {
        check_single_mpi(o);
    }
    return 0; /* No symbol binding is to be reported, so calls cost nothing extra. */
}

unsigned la_objclose(uintptr_t *cookie) {
    if ((object)*cookie == client) {
        client = NULL;
    }
    return 0;
}
