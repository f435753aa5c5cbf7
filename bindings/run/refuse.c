#define _GNU_SOURCE
#include "refuse.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { exit_cannot_run = 126 };

void refuse(object o, const char *format, ...) {
    char reason[3 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    /* One write, so that the lines of several ranks do not mix. */
    dprintf(STDERR_FILENO, "paso: %s %s\n", object_path(o), reason);
    _exit(exit_cannot_run);
}

/* Matches the members of adios2::core, and not the interface's functions that have such a parameter. */
static bool is_core_symbol(const char *symbol) {
    return starts_with(symbol, "_ZN6adios24core") || starts_with(symbol, "_ZNK6adios24core");
}

static bool has_static_adios2(object o) {
    if (object_exports(o, "_ZTSN6adios24core6EngineE")) {
        return true;
    }
    /* Programs and Python modules export next to nothing, but the class's name survives even strip.
     * To read every other library too would slow the start of large jobs. */
    bool hides_symbols = is_program(o) || strstr(file_name(o->l_name), ".cpython-");
    return hides_symbols && object_has_string(o, "N6adios24core6EngineE");
}

void check_uses_interfaces(object o) {
    const char *name = file_name(o->l_name);
    bool is_core = starts_with(name, "libadios2") && strstr(name, "_core");
    if (is_core) {
        return;
    }
    if (object_needs(o, "libadios2") && object_mentions(o, is_core_symbol)) {
        refuse(o, "calls ADIOS2's core directly, and paso replaces only the C and C++ interfaces. "
                  "Run it without paso run.");
    }
    if (has_static_adios2(o)) {
        refuse(o, "has ADIOS2 linked in statically, where paso cannot replace it. "
                  "Link it to ADIOS2's shared libraries, or to paso's.");
    }
}

static bool is_mpi(object o) {
    return starts_with(file_name(o->l_name), "libmpi") && object_exports(o, "PMPI_Init");
}

void check_single_mpi(object o) {
    /* The objects that o is loaded with form a list. */
    object program = o;
    while (program->l_prev) {
        program = program->l_prev;
    }
    object interface = NULL;
    for (object loaded = program; loaded; loaded = loaded->l_next) {
        const char *name = file_name(loaded->l_name);
        if (starts_with(name, "libadios2_c_mpi.") || starts_with(name, "libadios2_cxx_mpi.")) {
            interface = loaded;
        }
    }
    /* One MPI alone is right under any name, as where Cray links MPICH's name to its own library.
     * If it is not paso's, that one is yet to be loaded, and this check comes again. */
    int count = 0;
    object stranger = NULL;
    for (object loaded = program; interface && loaded; loaded = loaded->l_next) {
        if (is_mpi(loaded)) {
            count++;
            if (!stranger && !object_links(interface, loaded)) {
                stranger = loaded;
            }
        }
    }
    if (stranger && count > 1) {
        refuse(program,
               "uses the MPI %s, and this paso was built for another, %s. "
               "Build paso's bindings with -DMPI_HOME set to the program's MPI.",
               stranger->l_name, PASO_MPI);
    }
}
