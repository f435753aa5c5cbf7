/* Usage: PROGRAM SCENARIO write|read. It works in the current folder, and uses MPI if it was built with it. */
#include "scenario.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t rank = 0;
size_t ranks = 1;

static const struct {
    const char *name;
    void (*write)(void);
    void (*read)(void);
} scenarios[] = {
    {"types", write_types, dump},
    {"blocks", write_blocks, read_blocks},
    {"settings", write_settings, read_settings},
    {"groups", write_groups, read_groups},
};

void must(int succeeded, const char *call) {
    if (!succeeded) {
        fprintf(stderr, "failed: %s\n", call);
        exit(1);
    }
}

void say(const char *format, ...) {
    if (rank != 0) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

adios2_adios *start(const char *config) {
#if ADIOS2_USE_MPI
    adios2_adios *adios = config ? adios2_init_config(config, MPI_COMM_WORLD) : adios2_init(MPI_COMM_WORLD);
#else
    adios2_adios *adios = config ? adios2_init_config(config) : adios2_init();
#endif
    must(adios != NULL, "adios2_init");
    return adios;
}

adios2_engine *open_file(adios2_io *io, const char *path, adios2_mode mode) {
    adios2_engine *engine = adios2_open(io, path, mode);
    must(engine != NULL, "adios2_open");
    return engine;
}

int begin_step(adios2_engine *engine, adios2_step_mode mode) {
    adios2_step_status status;
    MUST(adios2_begin_step(engine, mode, -1, &status));
    say("begin step: %d\n", (int)status);
    return status == adios2_step_status_ok;
}

static void run(const char *name, const char *action) {
    for (size_t i = 0; i < LENGTH(scenarios); i++) {
        if (strcmp(scenarios[i].name, name) != 0) {
            continue;
        }
        if (strcmp(action, "write") == 0) {
            scenarios[i].write();
        } else {
            scenarios[i].read();
        }
        return;
    }
    must(0, "finding the scenario");
}

int main(int argc, char **argv) {
    must(argc == 3, "usage: PROGRAM SCENARIO write|read");
#if ADIOS2_USE_MPI
    int number;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    rank = (size_t)number;
    MPI_Comm_size(MPI_COMM_WORLD, &number);
    ranks = (size_t)number;
#endif
    run(argv[1], argv[2]);
#if ADIOS2_USE_MPI
    MPI_Finalize();
#endif
    return 0;
}
