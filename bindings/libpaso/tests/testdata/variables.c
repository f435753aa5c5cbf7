/* Variables of every kind and type, written and read back. */
#include "check.h"

/* The test has ADIOS2 read this dataset too. */
static void write_kinds(void) {
    paso_dataset w = open_dataset("kinds.bp", PASO_WRITE);
    paso_variable grid = DEFINE(w, "grid", PASO_INT32, PASO_GLOBAL_ARRAY, .axes = 2, .shape = {2, 3});
    paso_variable time = DEFINE(w, "time", PASO_DOUBLE, PASO_GLOBAL_VALUE, .axes = 0);
    paso_variable note = DEFINE(w, "note", PASO_STRING, PASO_GLOBAL_VALUE, .axes = 0);
    paso_variable load = DEFINE(w, "load", PASO_INT16, PASO_LOCAL_VALUE, .axes = 0);
    paso_variable patch = DEFINE(w, "patch", PASO_FLOAT, PASO_LOCAL_ARRAY, .axes = 1, .shape = {1});
    paso_variable rows = DEFINE(w, "rows", PASO_UINT8, PASO_JOINED_ARRAY, .axes = 2, .shape = {1, 2});
    begin_step(w);
    int32_t top[] = {1, 2, 3};
    int32_t bottom_with_ghosts[] = {-1, 4, 5, 6, -1};
    OK(paso_put(grid, SELECT(.axes = 2, .count = SIZES(1, 3), .deferred = 1), top, sizeof top));
    OK(paso_perform(w));
    top[0] = -1;
    OK(paso_put(grid,
                SELECT(.axes = 2, .start = SIZES(1, 0), .count = SIZES(1, 3), .memory_shape = SIZES(1, 5),
                       .memory_start = SIZES(0, 1)),
                bottom_with_ghosts, sizeof bottom_with_ghosts));
    OK(paso_put(grid, SELECT(.axes = 2, .count = SIZES(0, 3)), NULL, 0));
    OK(paso_flush(w));
    OK(paso_put(time, NULL, &(double){0.5}, sizeof(double)));
    OK(paso_put(note, NULL, "calm seas", 4));
    OK(paso_put(load, NULL, &(int16_t){-7}, sizeof(int16_t)));
    OK(paso_put(patch, NULL, (float[]){1, 2}, 2 * sizeof(float)));
    OK(paso_put(patch, NULL, (float[]){3, 4, 5}, 3 * sizeof(float)));
    OK(paso_put(rows, NULL, (uint8_t[]){1, 2}, 2));
    OK(paso_put(rows, NULL, (uint8_t[]){3, 4, 5, 6}, 4));
    OK(paso_set_attributes(w, &(paso_attribute){"time/unit", PASO_STRING, 0, 1, &(const char *){"s"}}, 1));
    OK(paso_end_step(w));
    OK(paso_sync(w));
    OK(paso_close(w));
}

static void kinds(void) {
    write_kinds();
    paso_dataset r = open_dataset("kinds.bp", PASO_READ);
    begin_step(r);
    paso_variable_info *list;
    size_t count;
    OK(paso_variables(r, NULL, &list, &count));
    CHECK(count == 6 && !strcmp(list[0].name, "grid") && !strcmp(list[5].name, "time"));
    CHECK(list[1].kind == PASO_LOCAL_VALUE && list[1].type == PASO_INT16 && list[1].axes == 1);
    CHECK(list[3].kind == PASO_LOCAL_ARRAY && list[3].axes == 0 && !list[3].layout);
    HOLDS(list[4].shape, size_t, 3, 2);
    paso_free(list);

    int32_t cells[6];
    paso_variable grid = inquire(r, "grid");
    CHECK(inquire(r, "grid") == grid);
    OK(paso_get(grid, NULL, cells, sizeof cells));
    HOLDS(cells, int32_t, 1, 2, 3, 4, 5, 6);
    OK(paso_get(grid, SELECT(.axes = 2, .stride = SIZES(1, 2)), cells, sizeof cells));
    HOLDS(cells, int32_t, 1, 3, 4, 6, 5, 6);
    OK(paso_get(grid, SELECT(.axes = 2, .start = SIZES(0, 1), .count = SIZES(2, 1), .memory_shape = SIZES(2, 3)), cells,
                sizeof cells));
    HOLDS(cells, int32_t, 2, 3, 4, 5, 5, 6);
    OK(paso_get(grid, SELECT(.axes = 2, .count = SIZES(0, 0)), NULL, 0));

    const char **notes;
    OK(paso_get_strings(inquire(r, "note"), NULL, &notes, &count));
    CHECK(count == 1 && !strcmp(notes[0], "calm"));
    paso_free(notes);

    float patch[2];
    uint8_t rows[6];
    double time;
    OK(paso_get(inquire(r, "patch"),
                SELECT(.by_block = 1, .block = 1, .axes = 1, .start = SIZES(1), .count = SIZES(2), .deferred = 1),
                patch, sizeof patch));
    OK(paso_perform(r));
    HOLDS(patch, float, 4, 5);
    OK(paso_get(inquire(r, "rows"), SELECT(.deferred = 1), rows, sizeof rows));
    OK(paso_get(inquire(r, "time"), SELECT(.deferred = 1), &time, sizeof time));
    OK(paso_end_step(r));
    HOLDS(rows, uint8_t, 1, 2, 3, 4, 5, 6);
    CHECK(time == 0.5);
    FAILS(paso_begin_step(r, PASO_NO_TIMEOUT, NULL), PASO_END_OF_STREAM, "kinds.bp");
    OK(paso_close(r));
}

static void blocks(void) {
    write_kinds();
    paso_dataset r = open_dataset("kinds.bp", PASO_READ_RANDOM_ACCESS);
    paso_variable grid = inquire(r, "grid");
    paso_block *list;
    size_t count;
    OK(paso_blocks(grid, NULL, &list, &count));
    CHECK(count == 3 && list[1].axes == 2 && list[1].writer == 0 && list[1].stored_size == 12 && !list[1].compressed);
    HOLDS(list[1].start, size_t, 1, 0);
    HOLDS(list[1].count, size_t, 1, 3);
    HOLDS(list[1].bounds.min, int32_t, 4);
    CHECK(list[1].bounds.known && !list[2].bounds.known);
    paso_free(list);
    OK(paso_blocks(inquire(r, "time"), NULL, &list, &count));
    CHECK(count == 1 && list[0].axes == 0);
    HOLDS(list[0].bounds.max, double, 0.5);
    paso_free(list);

    paso_bounds bounds;
    OK(paso_min_max(grid, NULL, &bounds));
    HOLDS(bounds.min, int32_t, 1);
    HOLDS(bounds.max, int32_t, 6);
    OK(paso_min_max(grid, SELECT(.by_block = 1, .block = 0), &bounds));
    HOLDS(bounds.max, int32_t, 3);
    OK(paso_min_max(inquire(r, "note"), NULL, &bounds));
    CHECK(!bounds.known);
    OK(paso_close(r));
}

static void types(void) {
    static const size_t sizes[] = {[PASO_INT8] = 1,
                                   [PASO_INT16] = 2,
                                   [PASO_INT32] = 4,
                                   [PASO_INT64] = 8,
                                   [PASO_UINT8] = 1,
                                   [PASO_UINT16] = 2,
                                   [PASO_UINT32] = 4,
                                   [PASO_UINT64] = 8,
                                   [PASO_FLOAT] = 4,
                                   [PASO_DOUBLE] = 8,
                                   [PASO_LONG_DOUBLE] = 16,
                                   [PASO_FLOAT_COMPLEX] = 8,
                                   [PASO_DOUBLE_COMPLEX] = 16,
                                   [PASO_CHAR] = 1};
    const char bytes[32] = "0123456789";
    for (paso_type type = PASO_INT8; type < LENGTH(sizes); type++) {
        if (sizes[type] == 0) {
            continue;
        }
        paso_dataset w = open_dataset("types.bp", PASO_WRITE);
        OK(paso_put(DEFINE(w, "v", type, PASO_GLOBAL_ARRAY, .axes = 1, .shape = {2}), NULL, bytes, 2 * sizes[type]));
        OK(paso_close(w));

        paso_dataset r = open_dataset("types.bp", PASO_READ_RANDOM_ACCESS);
        paso_variable_info info;
        char found[32];
        OK(paso_describe(inquire(r, "v"), NULL, &info));
        OK(paso_get(inquire(r, "v"), NULL, found, sizeof found));
        CHECK(info.type == type && !memcmp(found, bytes, 2 * sizes[type]));
        OK(paso_close(r));
    }
}

struct particle {
    double position[2];
    int64_t id;
};

static void structs(void) {
    paso_field fields[] = {{"position", PASO_DOUBLE, 0, 2}, {"id", PASO_INT64, offsetof(struct particle, id), 1}};
    paso_layout layout = {"particle", sizeof(struct particle), fields, LENGTH(fields)};
    struct particle put[] = {{{1, 2}, 3}, {{4, 5}, 6}};
    paso_dataset w = open_dataset("structs.bp", PASO_WRITE);
    OK(paso_put(DEFINE(w, "p", PASO_STRUCT, PASO_GLOBAL_ARRAY, &layout, .axes = 1, .shape = {2}), NULL, put,
                sizeof put));
    OK(paso_close(w));

    paso_dataset r = open_dataset("structs.bp", PASO_READ_RANDOM_ACCESS);
    paso_variable p = inquire(r, "p");
    paso_variable_info info, again, *list;
    size_t count;
    OK(paso_describe(p, NULL, &info));
    OK(paso_describe(p, NULL, &again));
    CHECK(info.layout == again.layout && info.name == again.name);
    OK(paso_variables(r, NULL, &list, &count));
    const paso_layout *found[] = {info.layout, list[0].layout};
    for (size_t i = 0; i < LENGTH(found); i++) {
        CHECK(!strcmp(found[i]->name, "particle") && found[i]->size == layout.size && found[i]->field_count == 2);
        CHECK(found[i]->fields[0].count == 2 && found[i]->fields[0].type == PASO_DOUBLE);
        CHECK(!strcmp(found[i]->fields[1].name, "id") && found[i]->fields[1].offset == fields[1].offset);
    }
    paso_free(list);
    struct particle got[2];
    OK(paso_get(p, NULL, got, sizeof got));
    CHECK(!memcmp(got, put, sizeof put));
    OK(paso_close(r));
}

static void spans(void) {
    enum { cells = 1 << 17, steps = 40 }; /* enough for the garbage collector to run */
    paso_dataset w = open_dataset("spans.bp", PASO_WRITE);
    paso_variable u = define_line(w, "u", 2 * cells);
    OK(paso_compress(u, "zstd", &(paso_parameter){"clevel", "1"}, 1));
    for (int step = 0; step < steps; step++) {
        begin_step(w);
        void *left, *right, *empty;
        size_t size;
        OK(paso_span(u, SELECT(.axes = 1, .count = SIZES(cells)), &left, &size));
        OK(paso_span(u, SELECT(.axes = 1, .start = SIZES(cells), .count = SIZES(cells)), &right, &size));
        CHECK(size == cells * sizeof(double));
        OK(paso_span(u, SELECT(.axes = 1, .count = SIZES(0)), &empty, &size));
        CHECK(size == 0);
        ((double *)left)[cells - 1] = step;
        ((double *)right)[0] = -1;
        OK(paso_end_step(w));
    }
    OK(paso_close(w));

    paso_dataset r = open_dataset("spans.bp", PASO_READ_RANDOM_ACCESS);
    double middle[3];
    OK(paso_get(inquire(r, "u"), SELECT(STEP(-1), .axes = 1, .start = SIZES(cells - 1), .count = SIZES(3)), middle,
                sizeof middle));
    HOLDS(middle, double, steps - 1, -1, 0);
    paso_block *block;
    size_t count;
    OK(paso_blocks(inquire(r, "u"), SELECT(.by_block = 1), &block, &count));
    CHECK(count == 1 && block->compressed && block->stored_size < cells);
    paso_free(block);
    OK(paso_close(r));
}

static void column_major(void) {
    paso_options fortran = {.column_major = 1};
    paso_dataset w, r;
    OK(paso_open("columns.bp", PASO_WRITE, &fortran, &w));
    paso_variable u = DEFINE(w, "u", PASO_INT32, PASO_GLOBAL_ARRAY, .axes = 2, .shape = {3, 2});
    OK(paso_put(u, SELECT(.axes = 2, .count = SIZES(3, 1)), (int32_t[]){1, 2, 3}, 12));
    OK(paso_put(u,
                SELECT(.axes = 2, .start = SIZES(0, 1), .count = SIZES(3, 1), .memory_shape = SIZES(4, 1),
                       .memory_start = SIZES(1, 0)),
                (int32_t[]){0, 4, 5, 6}, 16));
    OK(paso_close(w));

    paso_variable_info info;
    int32_t cells[2];
    OK(paso_open("columns.bp", PASO_READ_RANDOM_ACCESS, &fortran, &r));
    OK(paso_describe(inquire(r, "u"), NULL, &info));
    HOLDS(info.shape, size_t, 3, 2);
    OK(paso_get(inquire(r, "u"), SELECT(.axes = 2, .start = SIZES(2, 0), .count = SIZES(1, 2)), cells, sizeof cells));
    HOLDS(cells, int32_t, 3, 6);
    OK(paso_close(r));

    r = open_dataset("columns.bp", PASO_READ_RANDOM_ACCESS);
    CHECK(describe_dataset(r).column_major);
    OK(paso_describe(inquire(r, "u"), NULL, &info));
    HOLDS(info.shape, size_t, 2, 3);
    OK(paso_close(r));
}

static void unwritten(void) {
    paso_dataset w = open_dataset("holes.bp", PASO_WRITE);
    OK(paso_put(define_line(w, "u", 4), SELECT(.axes = 1, .start = SIZES(1), .count = SIZES(2)), (double[]){1, 2}, 16));
    OK(paso_close(w));
    paso_dataset r = open_dataset("holes.bp", PASO_READ_RANDOM_ACCESS);
    double cells[] = {7, 7, 7, 7};
    FAILS(paso_get(inquire(r, "u"), NULL, cells, sizeof cells), PASO_UNWRITTEN, "skip_unwritten");
    OK(paso_get(inquire(r, "u"), SELECT(.skip_unwritten = 1), cells, sizeof cells));
    HOLDS(cells, double, 7, 1, 2, 7);
    OK(paso_close(r));
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        {"kinds", kinds},         {"blocks", blocks}, {"types", types},
        {"structs", structs},     {"spans", spans},   {"column_major", column_major},
        {"unwritten", unwritten},
    };
    return run_case(argc, argv, cases, LENGTH(cases));
}
