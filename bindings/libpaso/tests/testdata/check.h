/* What the tests of paso.h share. Each program takes the name of one of its cases, and works in the current folder. */
#ifndef CHECK_H
#define CHECK_H

#include <paso.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(list) (sizeof(list) / sizeof *(list))
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define SELECT(...) (&(paso_selection){__VA_ARGS__})
#define STEP(n) .first_step = (n), .step_count = 1

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == PASO_OK)
/* The call must fail in that way, and its message must have the words. */
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(paso_error(), (words)))
#define REFUSED(call, words) FAILS(call, PASO_INVALID, words)
#define HOLDS(cells, type, ...) CHECK(!memcmp((cells), (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

static inline void check(int holds, const char *text, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nThe last error was: %s\n", file, line, text, paso_error());
        exit(1);
    }
}

static inline paso_dataset open_dataset(const char *path, paso_mode mode) {
    paso_dataset dataset;
    OK(paso_open(path, mode, NULL, &dataset));
    return dataset;
}

#define DEFINE(writer, ...) define(writer, &(paso_variable_info){__VA_ARGS__})

static inline paso_variable define(paso_dataset writer, const paso_variable_info *info) {
    paso_variable variable;
    OK(paso_define(writer, info, &variable));
    return variable;
}

static inline paso_variable define_line(paso_dataset writer, const char *name, size_t length) {
    return DEFINE(writer, .name = name, .type = PASO_DOUBLE, .kind = PASO_GLOBAL_ARRAY, .axes = 1, .shape = {length});
}

static inline paso_variable inquire(paso_dataset reader, const char *name) {
    paso_variable variable;
    OK(paso_inquire(reader, name, &variable));
    return variable;
}

static inline void begin_step(paso_dataset dataset) {
    OK(paso_begin_step(dataset, PASO_NO_TIMEOUT, NULL));
}

static inline paso_dataset_info describe_dataset(paso_dataset dataset) {
    paso_dataset_info info;
    OK(paso_describe_dataset(dataset, &info));
    return info;
}

/* Writes steps of "u", which has the four cells 10 * step + 0, 1, 2 and 3. */
static inline void write_ramps(const char *path, paso_mode mode, int steps) {
    paso_dataset writer = open_dataset(path, mode);
    paso_variable u = define_line(writer, "u", 4);
    for (int i = 0; i < steps; i++) {
        size_t step;
        OK(paso_begin_step(writer, PASO_NO_TIMEOUT, &step));
        double cells[] = {10 * step, 10 * step + 1, 10 * step + 2, 10 * step + 3};
        OK(paso_put(u, NULL, cells, sizeof cells));
        OK(paso_end_step(writer));
    }
    OK(paso_close(writer));
}

struct test_case {
    const char *name;
    void (*run)(void);
};

/* Runs the named case. Without a name, it lists them. */
static inline int run_case(int argc, char **argv, const struct test_case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (argc < 2) {
            puts(cases[i].name);
        } else if (!strcmp(argv[1], cases[i].name)) {
            cases[i].run();
            return 0;
        }
    }
    return argc >= 2;
}

#endif
