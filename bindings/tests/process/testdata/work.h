/* Checks, and a small dataset to write and read, for the programs in this folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <paso.h>

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: not true: %s (last error: %s)\n", __FILE__, __LINE__, #condition, paso_error());   \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

#define OK(call) CHECK((call) == PASO_OK)
#define ERROR_HAS(text) CHECK(strstr(paso_error(), text) != NULL)

/* A writer of one array "x", of which each rank has a part. */
struct writer {
    paso_dataset dataset;
    paso_variable x;
    size_t start, count;
    double *cells;
};

static inline double cell(size_t step, size_t index) {
    return (double)(step * 7 + index % 1000);
}

static inline struct writer open_writer(const char *path, const paso_options *options, size_t count) {
    const paso_ranks *ranks = options == NULL ? NULL : options->ranks;
    struct writer writer = {.start = ranks == NULL ? 0 : ranks->rank * count, .count = count};
    writer.cells = malloc(count * sizeof(double));
    OK(paso_open(path, PASO_WRITE, options, &writer.dataset));
    paso_variable_info info = {.name = "x", .type = PASO_DOUBLE, .kind = PASO_GLOBAL_ARRAY, .axes = 1};
    info.shape[0] = ranks == NULL ? count : ranks->size * count;
    OK(paso_define(writer.dataset, &info, &writer.x));
    return writer;
}

static inline void write_steps(struct writer *writer, int steps) {
    for (int i = 0; i < steps; i++) {
        size_t step;
        OK(paso_begin_step(writer->dataset, PASO_NO_TIMEOUT, &step));
        for (size_t j = 0; j < writer->count; j++) {
            writer->cells[j] = cell(step, writer->start + j);
        }
        paso_selection box = {.axes = 1, .start = &writer->start, .count = &writer->count};
        OK(paso_put(writer->x, &box, writer->cells, writer->count * sizeof(double)));
        OK(paso_end_step(writer->dataset));
    }
}

static inline void close_writer(struct writer *writer) {
    OK(paso_close(writer->dataset));
    free(writer->cells);
}

/* Checks all of "x" in each step, until the reader gets the status `end`. It returns the number of steps. */
static inline int read_steps(paso_dataset reader, paso_status end) {
    int steps = 0;
    size_t step;
    paso_status status;
    for (; (status = paso_begin_step(reader, PASO_NO_TIMEOUT, &step)) == PASO_OK; steps++) {
        paso_variable x;
        paso_variable_info info;
        OK(paso_inquire(reader, "x", &x));
        OK(paso_describe(x, NULL, &info));
        double *cells = malloc(info.shape[0] * sizeof(double));
        OK(paso_get(x, NULL, cells, info.shape[0] * sizeof(double)));
        for (size_t j = 0; j < info.shape[0]; j++) {
            CHECK(cells[j] == cell(step, j));
        }
        free(cells);
        OK(paso_end_step(reader));
    }
    CHECK(status == end);
    return steps;
}

static inline int read_dataset(const char *path, const paso_options *options) {
    paso_dataset reader;
    OK(paso_open(path, PASO_READ, options, &reader));
    int steps = read_steps(reader, PASO_END_OF_STREAM);
    OK(paso_close(reader));
    return steps;
}

static inline void write_and_read(const char *path, size_t count, int steps) {
    struct writer writer = open_writer(path, NULL, count);
    write_steps(&writer, steps);
    close_writer(&writer);
    CHECK(read_dataset(path, NULL) == steps);
}

/* A program runs the scenario that its first argument names. Without one, it lists them. */
struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name)                                                                                                 \
    { #name, name }

static inline int run_scenario(char **arguments, const struct scenario *scenarios) {
    for (; scenarios->name != NULL; scenarios++) {
        if (arguments[1] == NULL) {
            puts(scenarios->name);
        } else if (strcmp(arguments[1], scenarios->name) == 0) {
            scenarios->run();
            return 0;
        }
    }
    return arguments[1] != NULL;
}
