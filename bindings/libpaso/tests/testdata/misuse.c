/* Wrong handles, pointers, numbers and orders of calls. */
#include "check.h"

#include <errno.h>
#include <math.h>

static double cells[4];
static size_t count;
static paso_variable variable;
static paso_variable_info info;

static void refuses_dataset(paso_dataset d) {
    const char *stale = "not that of a dataset";
    paso_variable_info *variables;
    paso_attribute *attributes;
    REFUSED(paso_close(d), stale);
    REFUSED(paso_abandon(d), stale);
    REFUSED(paso_close_alone(d), stale);
    REFUSED(paso_describe_dataset(d, &(paso_dataset_info){0}), stale);
    REFUSED(paso_begin_step(d, 0, NULL), stale);
    REFUSED(paso_end_step(d), stale);
    REFUSED(paso_abort_step(d), stale);
    REFUSED(paso_perform(d), stale);
    REFUSED(paso_flush(d), stale);
    REFUSED(paso_sync(d), stale);
    REFUSED(paso_define(d, &info, &variable), stale);
    REFUSED(paso_inquire(d, "u", &variable), stale);
    REFUSED(paso_variables(d, NULL, &variables, &count), stale);
    REFUSED(paso_set_attributes(d, NULL, 0), stale);
    REFUSED(paso_attributes(d, NULL, 0, &attributes, &count), stale);
    CHECK(!variables && !attributes && count == 0);
}

static void refuses_variable(paso_variable v) {
    const char *stale = "not that of a variable";
    REFUSED(paso_undefine(v), stale);
    REFUSED(paso_set_shape(v, 1, SIZES(1)), stale);
    REFUSED(paso_compress(v, "zstd", NULL, 0), stale);
    REFUSED(paso_put(v, NULL, cells, sizeof cells), stale);
    REFUSED(paso_span(v, NULL, &(void *){0}, &count), stale);
    REFUSED(paso_get(v, NULL, cells, sizeof cells), stale);
    REFUSED(paso_get_strings(v, NULL, &(const char **){0}, &count), stale);
    REFUSED(paso_describe(v, NULL, &info), stale);
    REFUSED(paso_steps(v, &(size_t *){0}, &count), stale);
    REFUSED(paso_min_max(v, NULL, &(paso_bounds){0}), stale);
    REFUSED(paso_blocks(v, NULL, &(paso_block *){0}, &count), stale);
}

static void handles(void) {
    paso_dataset closed = open_dataset("a.bp", PASO_WRITE);
    paso_variable of_closed = define_line(closed, "u", 4);
    OK(paso_close(closed));
    paso_dataset w = open_dataset("a.bp", PASO_WRITE);
    paso_variable undefined = define_line(w, "u", 4);
    OK(paso_undefine(undefined));
    paso_variable u = define_line(w, "u", 4);
    uint64_t wrong[] = {0, 1, UINT64_MAX, (uintptr_t)cells, closed, of_closed, undefined, w + 1, u + 1};
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        refuses_dataset(wrong[i]);
        refuses_variable(wrong[i]);
    }
    refuses_dataset(u);
    refuses_variable(w);
    OK(paso_put(u, NULL, cells, sizeof cells));
    OK(paso_close(w));
    paso_free(NULL);
}

static void opening(void) {
    OK(paso_load());
    paso_dataset d = 1;
    REFUSED(paso_open(NULL, PASO_WRITE, NULL, &d), "path is NULL");
    CHECK(d == 0);
    REFUSED(paso_open("", PASO_WRITE, NULL, &d), "empty");
    REFUSED(paso_open("a.bp", PASO_WRITE, NULL, NULL), "NULL");
    REFUSED(paso_open("a.bp", 0, NULL, &d), "0 is no paso_mode");
    REFUSED(paso_open("a.bp", 256 + PASO_WRITE, NULL, &d), "257 is no paso_mode");
    REFUSED(paso_open("a.bp", PASO_WRITE, &(paso_options){.engine = "BP55"}, &d), "BP55");
    FAILS(paso_open("a.bp", PASO_WRITE, &(paso_options){.engine = "HDF5"}, &d), PASO_UNSUPPORTED, "HDF5");
    FAILS(paso_open("a.bp", PASO_WRITE, &(paso_options){.engine = "inline"}, &d), PASO_UNSUPPORTED, "Inline");
    paso_options options = {.parameter_count = 1};
    REFUSED(paso_open("a.bp", PASO_WRITE, &options, &d), "parameters is NULL");
    options.parameters = &(paso_parameter){"Threads", NULL};
    REFUSED(paso_open("a.bp", PASO_WRITE, &options, &d), "parameter 0 is NULL");
    options.parameter_count = SIZE_MAX;
    REFUSED(paso_open("a.bp", PASO_WRITE, &options, &d), "limit");
    CHECK(!fopen("a.bp/md.idx", "rb"));
}

#define REFUSES_DEFINITION(words, ...) REFUSED(paso_define(w, &(paso_variable_info){__VA_ARGS__}, &variable), words)

static void defining(void) {
    paso_dataset w = open_dataset("a.bp", PASO_WRITE);
    paso_variable u = define_line(w, "u", 4);
    REFUSED(paso_define(w, NULL, &variable), "NULL");
    REFUSED(paso_define(w, &info, NULL), "NULL");
    REFUSES_DEFINITION("name is empty", NULL, PASO_INT8, .kind = PASO_GLOBAL_VALUE);
    REFUSES_DEFINITION("defined already", "u", PASO_INT8, .kind = PASO_GLOBAL_VALUE);
    REFUSES_DEFINITION("a.bp: variable \"v\": 257 is no paso_type", "v", 257, .kind = PASO_GLOBAL_VALUE);
    REFUSES_DEFINITION("0 is no paso_kind", "v", .type = PASO_INT8);
    REFUSES_DEFINITION("a value has no axes", "v", PASO_INT8, PASO_GLOBAL_VALUE, .axes = 1);
    REFUSES_DEFINITION("axes, not 0", "v", PASO_INT8, .kind = PASO_GLOBAL_ARRAY);
    REFUSES_DEFINITION("33 axes", "v", PASO_INT8, PASO_GLOBAL_ARRAY, .axes = 33);
    REFUSES_DEFINITION("negative", "v", PASO_INT8, PASO_GLOBAL_ARRAY, .axes = 1, .shape = {SIZE_MAX});
    REFUSES_DEFINITION("no axis 1", "v", PASO_INT8, PASO_JOINED_ARRAY, .joined_axis = 1, .axes = 1);
    REFUSES_DEFINITION("layout", "v", PASO_STRUCT, PASO_GLOBAL_ARRAY, .axes = 1);
    REFUSES_DEFINITION("fields is NULL", "v", PASO_STRUCT, PASO_GLOBAL_ARRAY, &(paso_layout){"s", 8, NULL, 1},
                       .axes = 1);
    paso_field field = {"x", PASO_DOUBLE, 4, 1};
    REFUSES_DEFINITION("inside", "v", PASO_STRUCT, PASO_GLOBAL_ARRAY, &(paso_layout){"s", 8, &field, 1}, .axes = 1);

    REFUSED(paso_set_shape(u, 1, NULL), "NULL");
    REFUSED(paso_set_shape(u, SIZE_MAX, SIZES(1)), "limit");
    REFUSED(paso_set_shape(u, 2, SIZES(1, 1)), "axes");
    REFUSED(paso_set_shape(DEFINE(w, "t", PASO_INT8, .kind = PASO_GLOBAL_VALUE), 1, SIZES(1)), "only a global array");
    REFUSED(paso_compress(u, NULL, NULL, 0), "NULL");
    REFUSED(paso_compress(u, "zsdt", NULL, 0), "zsdt");
    FAILS(paso_compress(u, "mgard", NULL, 0), PASO_UNSUPPORTED, "\"u\"");

    REFUSED(paso_set_attributes(w, NULL, 1), "NULL");
    REFUSED(paso_set_attributes(w, &(paso_attribute){"a", PASO_INT8, 0, 1, NULL}, 1),
            "attribute \"a\": the data is NULL");
    REFUSED(paso_set_attributes(w, &(paso_attribute){"a", PASO_INT8, 0, 2, cells}, 1), "is_list");
    REFUSED(paso_set_attributes(w, &(paso_attribute){"a", PASO_INT64, 1, (SIZE_MAX >> 3) + 2, cells}, 1), "limit");
    REFUSED(paso_set_attributes(w, &(paso_attribute){"a", PASO_STRUCT, 0, 1, cells}, 1), "struct");
    REFUSED(paso_set_attributes(w, &(paso_attribute){"a", PASO_STRING, 0, 1, &(char *){NULL}}, 1), "string 0 is NULL");
    OK(paso_close(w));
}

/* The put must be refused, and its step discarded. */
#define SPOILS(call, status, words)                                                                                    \
    do {                                                                                                               \
        begin_step(w);                                                                                                 \
        FAILS(call, status, words);                                                                                    \
        FAILS(paso_end_step(w), status, "step 0 was discarded");                                                       \
    } while (0)

static void putting(void) {
    paso_dataset w = open_dataset("a.bp", PASO_WRITE);
    paso_variable u = define_line(w, "u", 4);
    paso_variable text = DEFINE(w, "text", PASO_STRING, .kind = PASO_GLOBAL_VALUE);
    paso_variable vast = define_line(w, "vast", (size_t)1 << 54);
    SPOILS(paso_put(u, NULL, NULL, 32), PASO_INVALID, "a.bp: step 0, variable \"u\": the data is NULL");
    SPOILS(paso_put(u, NULL, cells, SIZE_MAX), PASO_INVALID, "more than any memory");
    SPOILS(paso_put(u, NULL, cells, 31), PASO_INVALID, "31 bytes");
    SPOILS(paso_put(u, NULL, cells, 8), PASO_INVALID, "the memory has 1 elements");
    SPOILS(paso_put(u, SELECT(.axes = 1, .count = SIZES(1)), cells, 32), PASO_INVALID, "memory_shape");
    SPOILS(paso_put(u, SELECT(.axes = 33), cells, 32), PASO_INVALID, "33 axes");
    SPOILS(paso_put(u, SELECT(.count = SIZES(4)), cells, 32), PASO_INVALID, "its axes are 0");
    SPOILS(paso_put(u, SELECT(.axes = 1, .start = SIZES(1)), cells, 32), PASO_INVALID, "no count");
    SPOILS(paso_put(u, SELECT(.axes = 1, .memory_start = SIZES(1)), cells, 32), PASO_INVALID, "no memory_shape");
    SPOILS(paso_put(u, SELECT(.axes = 1, .start = SIZES(SIZE_MAX), .count = SIZES(4)), cells, 32), PASO_OUT_OF_RANGE,
           "shape [4]");
    SPOILS(paso_put(u, SELECT(.memory = 3), cells, 32), PASO_INVALID, "3 is no paso_memory");
    SPOILS(paso_put(u, SELECT(.by_block = 1), cells, 32), PASO_INVALID, "are for a get");
    SPOILS(paso_put(text, NULL, "a\0b", 3), PASO_INVALID, "NUL");
    SPOILS(paso_put(text, SELECT(.by_block = 1), "a", 1), PASO_INVALID, "are for a get");
    SPOILS(paso_put(text, SELECT(.axes = 1, .memory_shape = SIZES(1)), "a", 1), PASO_INVALID, "with no selection");
    SPOILS(paso_span(u, NULL, NULL, &count), PASO_INVALID, "NULL");
    SPOILS(paso_span(vast, NULL, &(void *){0}, &count), PASO_FAILED, "\"vast\"");
    CHECK(paso_error_number() == ENOMEM);

    REFUSED(paso_end_step(w), "no step open");
    REFUSED(paso_put(u, NULL, cells, sizeof cells), "between steps");
    REFUSED(paso_begin_step(w, NAN, NULL), "timeout");
    REFUSED(paso_get(u, NULL, cells, sizeof cells), "mode Write");
    REFUSED(paso_inquire(w, "u", &variable), "mode Write");
    begin_step(w);
    OK(paso_put(text, NULL, NULL, 0));
    OK(paso_end_step(w));
    CHECK(describe_dataset(w).steps == 1);
    OK(paso_close(w));
}

static void getting(void) {
    paso_dataset w = open_dataset("a.bp", PASO_WRITE);
    paso_variable local = DEFINE(w, "local", PASO_DOUBLE, PASO_LOCAL_ARRAY, .axes = 1, .shape = {4});
    OK(paso_put(local, NULL, cells, sizeof cells));
    OK(paso_put(local, NULL, cells, sizeof cells));
    OK(paso_put(define_line(w, "u", 4), NULL, cells, sizeof cells));
    OK(paso_put(DEFINE(w, "text", PASO_STRING, .kind = PASO_GLOBAL_VALUE), NULL, "a", 1));
    OK(paso_close(w));

    paso_dataset r = open_dataset("a.bp", PASO_READ_RANDOM_ACCESS);
    paso_variable u = inquire(r, "u");
    REFUSED(paso_inquire(r, NULL, &variable), "NULL");
    FAILS(paso_inquire(r, "v", &variable), PASO_NOT_FOUND, "\"v\"");
    REFUSED(paso_get(u, NULL, NULL, 32), "a.bp: variable \"u\": the data is NULL");
    REFUSED(paso_get(u, NULL, cells, 31), "the memory has 31 bytes, but the selection needs 32");
    REFUSED(paso_get(u, SELECT(.first_step = 1), cells, 32), "no step_count");
    REFUSED(paso_get(u, SELECT(.numbering = 2), cells, 32), "2 is no paso_numbering");
    REFUSED(paso_get(u, SELECT(.axes = 1, .stride = SIZES(0)), cells, 32), "stride");
    FAILS(paso_get(u, SELECT(.step_count = SIZE_MAX), cells, 32), PASO_OUT_OF_RANGE, "\"u\"");
    FAILS(paso_get(u, SELECT(STEP(INT64_MIN)), cells, 32), PASO_OUT_OF_RANGE, "\"u\"");
    FAILS(paso_get(u, SELECT(STEP(-1), .numbering = PASO_VARIABLE_STEPS), cells, 32), PASO_OUT_OF_RANGE, "\"u\"");
    FAILS(paso_get(u, SELECT(.by_block = 1, .block = SIZE_MAX), cells, 32), PASO_OUT_OF_RANGE, "no block");
    FAILS(paso_get(u, SELECT(.axes = 2, .count = SIZES(2, 2)), cells, 32), PASO_OUT_OF_RANGE, "shape [4]");
    REFUSED(paso_get(inquire(r, "local"), NULL, cells, 32), "select one of them");
    REFUSED(paso_get(inquire(r, "text"), NULL, cells, 32), "paso_get_strings");
    REFUSED(paso_get_strings(u, NULL, &(const char **){0}, &count), "read by paso_get");
    paso_selection vast = {.axes = 1, .memory_shape = SIZES((size_t)1 << 39)};
    REFUSED(paso_get_strings(inquire(r, "text"), &vast, &(const char **){0}, &count), "no memory_shape");

    REFUSED(paso_describe_dataset(r, NULL), "NULL");
    REFUSED(paso_describe(u, NULL, NULL), "NULL");
    REFUSED(paso_min_max(u, NULL, NULL), "NULL");
    REFUSED(paso_steps(u, NULL, &count), "NULL");
    REFUSED(paso_blocks(u, NULL, &(paso_block *){0}, NULL), "NULL");
    REFUSED(paso_get_strings(u, NULL, NULL, NULL), "NULL");
    REFUSED(paso_variables(r, NULL, NULL, &count), "NULL");
    REFUSED(paso_attributes(r, NULL, 0, NULL, &count), "NULL");

    REFUSED(paso_begin_step(r, 0, NULL), "ReadRandomAccess");
    REFUSED(paso_put(u, NULL, cells, 32), "ReadRandomAccess");
    REFUSED(paso_span(u, NULL, &(void *){0}, &count), "ReadRandomAccess");
    REFUSED(paso_flush(r), "ReadRandomAccess");
    REFUSED(paso_define(r, &info, &variable), "open for reading");
    REFUSED(paso_undefine(u), "open for reading");
    REFUSED(paso_set_shape(u, 1, SIZES(1)), "open for reading");
    REFUSED(paso_compress(u, "zstd", NULL, 0), "open for reading");
    REFUSED(paso_set_attributes(r, NULL, 0), "open for reading");
    OK(paso_get(u, NULL, cells, sizeof cells));
    OK(paso_close(r));
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        {"handles", handles}, {"opening", opening}, {"defining", defining}, {"putting", putting}, {"getting", getting},
    };
    return run_case(argc, argv, cases, LENGTH(cases));
}
