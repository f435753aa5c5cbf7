/* Steps, modes and attributes, and what a reader hears of damage. */
#include "check.h"

#include <errno.h>

static void numbering(void) {
    paso_dataset w = open_dataset("odd.bp", PASO_WRITE);
    paso_variable odd = define_line(w, "odd", 1);
    for (size_t step = 0; step < 6; step++) {
        begin_step(w);
        if (step % 2) {
            OK(paso_set_shape(odd, 1, &step));
            OK(paso_put(odd, SELECT(.axes = 1, .count = SIZES(1)), &(double){step}, sizeof(double)));
        }
        OK(paso_end_step(w));
    }
    OK(paso_close(w));

    paso_dataset r = open_dataset("odd.bp", PASO_READ_RANDOM_ACCESS);
    odd = inquire(r, "odd");
    size_t *steps, count;
    OK(paso_steps(odd, &steps, &count));
    CHECK(count == 3);
    HOLDS(steps, size_t, 1, 3, 5);
    paso_free(steps);
    double cells[2];
    OK(paso_get(
        odd, SELECT(.axes = 1, .count = SIZES(1), .first_step = 1, .step_count = 2, .numbering = PASO_VARIABLE_STEPS),
        cells, sizeof cells));
    HOLDS(cells, double, 3, 5);
    paso_variable_info info;
    OK(paso_describe(odd, SELECT(STEP(1), .numbering = PASO_VARIABLE_STEPS), &info));
    CHECK(info.shape[0] == 3);
    FAILS(paso_describe(odd, SELECT(STEP(2)), &info), PASO_NOT_FOUND, "step 2");
    FAILS(paso_describe(odd, SELECT(STEP(3), .numbering = PASO_VARIABLE_STEPS), &info), PASO_OUT_OF_RANGE,
          "it is in 3 steps");
    OK(paso_close(r));

    r = open_dataset("odd.bp", PASO_READ);
    for (size_t step = 0; step < 6; step++) {
        begin_step(r);
        CHECK(paso_inquire(r, "odd", &odd) == (step % 2 ? PASO_OK : PASO_NOT_FOUND));
        OK(paso_end_step(r));
    }
    OK(paso_close(r));
}

static void following(void) {
    paso_dataset w = open_dataset("live.bp", PASO_WRITE);
    paso_dataset r = open_dataset("live.bp", PASO_READ);
    paso_dataset second;
    FAILS(paso_open("live.bp", PASO_APPEND, NULL, &second), PASO_LOCKED, "live.bp");
    CHECK(describe_dataset(r).current_step == -1 && describe_dataset(r).unfinished);
    FAILS(paso_begin_step(r, 0, NULL), PASO_NOT_READY, "live.bp");

    paso_variable u = define_line(w, "u", 1);
    begin_step(w);
    OK(paso_put(u, NULL, &(double){1}, sizeof(double)));
    OK(paso_abort_step(w));
    begin_step(w);
    paso_attribute twice[] = {{"a", PASO_DOUBLE, 0, 1, &(double){1}}, {"a", PASO_FLOAT, 0, 1, &(float){1}}};
    FAILS(paso_end_step_with(w, twice, 2), PASO_INVALID, "discarded");
    begin_step(w);
    OK(paso_put(u, NULL, &(double){2}, sizeof(double)));
    OK(paso_end_step_with(w, &twice[1], 1)); /* The discarded step has not fixed its type. */
    CHECK(describe_dataset(w).current_step == 1 && describe_dataset(w).steps == 1);

    size_t step = 9;
    double cell;
    OK(paso_begin_step(r, 1e300, &step));
    OK(paso_get(inquire(r, "u"), NULL, &cell, sizeof cell));
    CHECK(step == 0 && cell == 2 && !strcmp(describe_dataset(r).format, "BP5"));
    OK(paso_end_step(r));
    OK(paso_abandon(w));
    FAILS(paso_begin_step(r, PASO_NO_TIMEOUT, NULL), PASO_WRITER_DIED, "live.bp");
    OK(paso_close(r));
}

static size_t steps_in(const char *path) {
    paso_dataset r = open_dataset(path, PASO_READ_RANDOM_ACCESS);
    size_t steps = describe_dataset(r).steps;
    OK(paso_close(r));
    return steps;
}

static void modes(void) {
    write_ramps("run.bp", PASO_WRITE, 2);
    write_ramps("run.bp", PASO_APPEND, 1);
    paso_dataset w = open_dataset("run.bp", PASO_REPLACE);
    begin_step(w);
    OK(paso_end_step(w));
    OK(paso_abandon(w));
    CHECK(steps_in("run.bp") == 3);
    write_ramps("run.bp", PASO_REPLACE, 1);

    w = open_dataset("run.bp", PASO_APPEND);
    begin_step(w);
    REFUSED(paso_close(w), "step 1 was discarded");
    CHECK(steps_in("run.bp") == 1);

    FAILS(paso_open("absent.bp", PASO_READ, NULL, &w), PASO_NOT_FOUND, "absent.bp");
    CHECK(paso_open("run.bp/md.idx/inside.bp", PASO_WRITE, NULL, &w) != PASO_OK && paso_error_number() == ENOTDIR);
}

static void set_number(paso_dataset writer, const char *name, int32_t value) {
    OK(paso_set_attributes(writer, &(paso_attribute){name, PASO_INT32, 0, 1, &value}, 1));
}

static void attributes(void) {
    paso_dataset w = open_dataset("notes.bp", PASO_WRITE);
    char axis[] = "x";
    paso_attribute first[] = {
        {"axes", PASO_STRING, 1, 2, (const char *[]){axis, ""}},
        {"origin", PASO_DOUBLE, 1, 1, (double[]){0.5}},
    };
    OK(paso_set_attributes(w, first, LENGTH(first)));
    axis[0] = '?';
    for (int step = 0; step < 3; step++) {
        begin_step(w);
        set_number(w, "cycle", step);
        OK(paso_end_step(w));
    }
    set_number(w, "late", 1);
    REFUSED(paso_close(w), "attribute \"late\": not stored");

    paso_dataset r = open_dataset("notes.bp", PASO_READ_RANDOM_ACCESS);
    paso_attribute *list;
    size_t count;
    OK(paso_attributes(r, NULL, 0, &list, &count));
    CHECK(count == 3 && !strcmp(list[0].name, "axes") && list[0].type == PASO_STRING && list[0].count == 2);
    const char *const *axes = list[0].data;
    CHECK(!strcmp(axes[0], "x") && !strcmp(axes[1], ""));
    CHECK(!list[1].is_list && list[2].is_list && *(const double *)list[2].data == 0.5);
    HOLDS(list[1].data, int32_t, 2);
    paso_free(list);
    OK(paso_attributes(r, SELECT(STEP(1)), 1, &list, &count));
    CHECK(count == 1);
    HOLDS(list[0].data, int32_t, 1);
    paso_free(list);
    OK(paso_attributes(r, NULL, SIZE_MAX, &list, &count));
    CHECK(count == 0);
    paso_free(list);
    OK(paso_close(r));
}

static void only_attributes(void) {
    paso_dataset w = open_dataset("notes.bp", PASO_WRITE);
    set_number(w, "version", 3);
    OK(paso_close(w));
    paso_dataset r = open_dataset("notes.bp", PASO_READ_RANDOM_ACCESS);
    paso_attribute *list;
    size_t count;
    OK(paso_attributes(r, NULL, 0, &list, &count));
    CHECK(count == 1 && !strcmp(list[0].name, "version"));
    paso_free(list);
    OK(paso_close(r));
}

static void damage(void) {
    write_ramps("run.bp", PASO_WRITE, 3);
    FILE *file = fopen("run.bp/data.0", "r+b");
    double cell = 0;
    while (cell != 11) {
        CHECK(fread(&cell, sizeof cell, 1, file) == 1);
    }
    CHECK(fseek(file, 0, SEEK_CUR) == 0 && fputc(1, file) == 1 && fclose(file) == 0);

    double cells[4];
    paso_dataset r = open_dataset("run.bp", PASO_READ_RANDOM_ACCESS);
    paso_variable u = inquire(r, "u");
    FAILS(paso_get(u, SELECT(STEP(1)), cells, sizeof cells), PASO_DAMAGED, "run.bp: step 1, variable \"u\"");
    OK(paso_get(u, SELECT(STEP(2)), cells, sizeof cells));
    HOLDS(cells, double, 20, 21, 22, 23);
    OK(paso_get(u, SELECT(STEP(1), .deferred = 1), cells, sizeof cells));
    FAILS(paso_close(r), PASO_DAMAGED, "step 1, variable \"u\"");
}

/* The test checks what this prints. */
static void lenient(void) {
    paso_options options = {.parameters = &(paso_parameter){"Thraeds", "2"}, .parameter_count = 1};
    paso_dataset w;
    REFUSED(paso_open("run.bp", PASO_WRITE, &options, &w), "run.bp: unknown parameter \"Thraeds\"");
    options.lenient = 1;
    for (int i = 0; i < 2; i++) {
        OK(paso_open("run.bp", PASO_WRITE, &options, &w));
        OK(paso_close(w));
    }
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        {"numbering", numbering},
        {"following", following},
        {"modes", modes},
        {"attributes", attributes},
        {"only_attributes", only_attributes},
        {"damage", damage},
        {"lenient", lenient},
    };
    return run_case(argc, argv, cases, LENGTH(cases));
}
