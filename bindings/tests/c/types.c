/* Every type, as an array, a value and an attribute. */
#include "scenario.h"

#include <stdio.h>
#include <string.h>

enum { cells = 3, steps = 2 };

/* Each list has a cell more for the second step, and another for the second rank. */
static const struct {
    adios2_type type;
    const void *elements;
} samples[] = {
    {adios2_type_int8_t, (const int8_t[]){INT8_MIN, -1, 0, INT8_MAX, 5}},
    {adios2_type_int16_t, (const int16_t[]){INT16_MIN, -1, 0, INT16_MAX, 5}},
    {adios2_type_int32_t, (const int32_t[]){INT32_MIN, -1, 0, INT32_MAX, 5}},
    {adios2_type_int64_t, (const int64_t[]){INT64_MIN, -1, 0, INT64_MAX, 5}},
    {adios2_type_uint8_t, (const uint8_t[]){7, 1, 0, UINT8_MAX, 5}},
    {adios2_type_uint16_t, (const uint16_t[]){7, 1, 0, UINT16_MAX, 5}},
    {adios2_type_uint32_t, (const uint32_t[]){7, 1, 0, UINT32_MAX, 5}},
    {adios2_type_uint64_t, (const uint64_t[]){7, 1, 0, UINT64_MAX, 5}},
    {adios2_type_float, (const float[]){-1.5f, 1e30f, 0.1f, -7, 5}},
    {adios2_type_double, (const double[]){-1.5, 1e300, 0.1, -7, 5}},
    {adios2_type_long_double, (const long double[]){-1.5L, 1e300L, 0.1L, -7, 5}},
    {adios2_type_float_complex, (const float[]){1, -1, 2, -2, 3, -3, 4, -4, 5, -5}},
    {adios2_type_double_complex, (const double[]){1, -1, 2, -2, 3, -3, 4, -4, 5, -5}},
};

/* The result lasts until the next call. */
static const char *name_of(const char *role, adios2_type type) {
    static char name[32];
    snprintf(name, sizeof name, "%s%02d", role, (int)type);
    return name;
}

static void define(adios2_io *io) {
    const size_t shape = cells * ranks;
    const size_t first = cells * rank;
    const size_t count = cells;
    for (size_t i = 0; i < LENGTH(samples); i++) {
        adios2_type type = samples[i].type;
        adios2_define_variable(io, name_of("array", type), type, 1, &shape, &first, &count, adios2_constant_dims_true);
        adios2_define_variable(io, name_of("value", type), type, 0, NULL, NULL, NULL, adios2_constant_dims_true);
        say_attribute(adios2_define_attribute(io, name_of("one", type), type, samples[i].elements));
        say_attribute(adios2_define_attribute_array(io, name_of("many", type), type, samples[i].elements, cells));
    }

    const char *axes[] = {"x", "", "a longer name than fits in a short string"};
    const double spacing[] = {0.5, 0.25};
    adios2_define_variable(io, "text", adios2_type_string, 0, NULL, NULL, NULL, adios2_constant_dims_true);
    say_attribute(adios2_define_attribute(io, "title", adios2_type_string, "all types"));
    say_attribute(adios2_define_attribute_array(io, "axes", adios2_type_string, axes, LENGTH(axes)));
    say_attribute(adios2_define_variable_attribute(io, "unit", adios2_type_string, "m", "array02", "/"));
    say_attribute(adios2_define_variable_attribute_array(io, "dx", adios2_type_double, spacing, 2, "array02", "::"));
    say_attribute(adios2_inquire_variable_attribute(io, "dx", "array02", "::"));
}

void write_types(void) {
    adios2_adios *adios = start(NULL);
    adios2_io *io = adios2_declare_io(adios, "types");
    define(io);

    adios2_engine *writer = open_file(io, "a.bp", adios2_mode_write);
    for (size_t step = 0; step < steps; step++) {
        begin_step(writer, adios2_step_mode_append);
        for (size_t i = 0; i < LENGTH(samples); i++) {
            adios2_type type = samples[i].type;
            const char *data = (const char *)samples[i].elements + (step + rank) * element_size(type);
            MUST(adios2_put(writer, adios2_inquire_variable(io, name_of("array", type)), data, adios2_mode_deferred));
            if (rank == 0) {
                MUST(adios2_put_by_name(writer, name_of("value", type), data, adios2_mode_sync));
            }
        }
        if (rank == 0) {
            char text[32];
            snprintf(text, sizeof text, "step %zu", step);
            MUST(adios2_put_by_name(writer, "text", text, adios2_mode_deferred));
            strcpy(text, "overwritten");
        }
        MUST(adios2_end_step(writer));
    }
    MUST(adios2_close(writer));
    MUST(adios2_finalize(adios));
}
