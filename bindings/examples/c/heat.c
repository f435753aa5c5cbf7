/*
 * Writes five steps of a cooling rod through paso's own C interface, and reads its middle back.
 *
 *     cc heat.c $(pkg-config --cflags --libs paso) -o heat && ./heat
 */
#include <paso.h>

#include <stdio.h>
#include <stdlib.h>

enum { cells = 9, steps = 5 };

static void check(paso_status status) {
    if (status != PASO_OK) {
        fprintf(stderr, "heat: %s\n", paso_error());
        exit(EXIT_FAILURE);
    }
}

static void diffuse(double *rod) {
    double left = rod[0];
    for (int i = 1; i < cells - 1; i++) {
        double here = rod[i];
        rod[i] += (left - 2 * here + rod[i + 1]) / 4;
        left = here;
    }
}

static void simulate(const char *path) {
    paso_dataset writer;
    check(paso_open(path, PASO_WRITE, NULL, &writer));
    paso_variable_info info = {
        .name = "T", .type = PASO_DOUBLE, .kind = PASO_GLOBAL_ARRAY, .axes = 1, .shape = {cells}};
    paso_variable temperature;
    check(paso_define(writer, &info, &temperature));

    double rod[cells] = {[cells / 2] = 256};
    for (int step = 0; step < steps; step++) {
        check(paso_begin_step(writer, PASO_NO_TIMEOUT, NULL));
        check(paso_put(temperature, NULL, rod, sizeof rod));
        check(paso_end_step(writer));
        diffuse(rod);
    }
    check(paso_close(writer));
}

static void analyse(const char *path) {
    paso_dataset reader;
    check(paso_open(path, PASO_READ, NULL, &reader));
    for (;;) {
        size_t step;
        paso_status status = paso_begin_step(reader, PASO_NO_TIMEOUT, &step);
        if (status == PASO_END_OF_STREAM) {
            break;
        }
        check(status);

        paso_variable temperature;
        check(paso_inquire(reader, "T", &temperature));
        paso_selection middle = {.axes = 1, .start = (size_t[]){cells / 2 - 1}, .count = (size_t[]){3}};
        double values[3];
        check(paso_get(temperature, &middle, values, sizeof values));
        check(paso_end_step(reader));
        printf("step %zu: %g %g %g\n", step, values[0], values[1], values[2]);
    }
    check(paso_close(reader));
}

int main(void) {
    simulate("heat.bp");
    analyse("heat.bp");
    return 0;
}
