/*
 * Usage: PROGRAM write|handles|pointers|damage. Calls that ADIOS2 may crash on, and paso must refuse.
 * The last three work on what the first wrote. Each prints how many calls were refused.
 */
#include <adios2_c.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { cells = 1024, steps = 3 };

#define EXPECT(condition) expect(condition, #condition)
#define MUST(call) expect((call) == adios2_error_none, #call)
#define REFUSED(call) refused((call) == adios2_error_invalid_argument, #call)
#define GIVES_NULL(call) refused((call) == NULL, #call)

static int refusals;

/* Places for results. */
static char text[64];
static size_t size;
static size_t extents[1] = {cells};
static double data[cells];
static adios2_bool flag;
static adios2_type type;

static void expect(int holds, const char *what) {
    if (!holds) {
        printf("unexpected: %s\n", what);
        exit(1);
    }
}

static void refused(int was, const char *call) {
    expect(was, call);
    refusals++;
}

static void write_file(void) {
    adios2_adios *adios = adios2_init_serial();
    adios2_io *io = adios2_declare_io(adios, "writer");
    adios2_variable *field = adios2_define_variable(io, "pressure", adios2_type_double, 1, extents, (size_t[]){0},
                                                    extents, adios2_constant_dims_true);
    adios2_define_attribute(io, "phase", adios2_type_double_complex, (double[]){3, -4});
    adios2_define_attribute_array(io, "labels", adios2_type_string, (const char *[]){"x", "y"}, 2);
    adios2_engine *writer = adios2_open(io, "a.bp", adios2_mode_write);
    for (int step = 0; step < steps; step++) {
        adios2_step_status status;
        MUST(adios2_begin_step(writer, adios2_step_mode_append, -1, &status));
        MUST(adios2_put(writer, field, data, adios2_mode_sync));
        MUST(adios2_end_step(writer));
    }
    MUST(adios2_close(writer));
    MUST(adios2_finalize(adios));
}

static void refuse_adios(adios2_adios *adios) {
    GIVES_NULL(adios2_declare_io(adios, "io"));
    GIVES_NULL(adios2_declare_io_order(adios, "io", adios2_arrayordering_auto));
    GIVES_NULL(adios2_at_io(adios, "io"));
    GIVES_NULL(adios2_define_operator(adios, "packer", "bzip2"));
    GIVES_NULL(adios2_inquire_operator(adios, "packer"));
    REFUSED(adios2_remove_io(&flag, adios, "io"));
    REFUSED(adios2_remove_all_ios(adios));
    REFUSED(adios2_flush_all(adios));
    REFUSED(adios2_enter_computation_block(adios));
    REFUSED(adios2_exit_computation_block(adios));
    REFUSED(adios2_finalize(adios));
}

static void refuse_io(adios2_io *io) {
    adios2_variable **variables;
    adios2_attribute **attributes;
    char **names;
    GIVES_NULL(adios2_open(io, "a.bp", adios2_mode_readRandomAccess));
    GIVES_NULL(adios2_get_engine(io, "a.bp"));
    GIVES_NULL(adios2_define_variable(io, "v", adios2_type_double, 0, NULL, NULL, NULL, adios2_constant_dims_true));
    GIVES_NULL(adios2_inquire_variable(io, "pressure"));
    GIVES_NULL(adios2_define_attribute(io, "a", adios2_type_double, data));
    GIVES_NULL(adios2_define_attribute_array(io, "a", adios2_type_double, data, 1));
    GIVES_NULL(adios2_inquire_attribute(io, "phase"));
    GIVES_NULL(adios2_inquire_variable_attribute(io, "unit", "pressure", "/"));
    GIVES_NULL(adios2_available_variables(io, &size));
    GIVES_NULL(adios2_available_attributes(io, &size));
    REFUSED(adios2_in_config_file(&flag, io));
    REFUSED(adios2_set_engine(io, "BP5"));
    REFUSED(adios2_engine_type(text, &size, io));
    REFUSED(adios2_set_parameter(io, "Threads", "1"));
    REFUSED(adios2_set_parameters(io, "Threads=1"));
    REFUSED(adios2_get_parameter(text, &size, io, "Threads"));
    REFUSED(adios2_clear_parameters(io));
    REFUSED(adios2_add_transport(&size, io, "File"));
    REFUSED(adios2_set_transport_parameter(io, 0, "Library", "posix"));
    REFUSED(adios2_inquire_all_variables(&variables, &size, io));
    REFUSED(adios2_inquire_group_variables(&variables, "/", &size, io));
    REFUSED(adios2_inquire_all_attributes(&attributes, &size, io));
    REFUSED(adios2_inquire_group_attributes(&attributes, "/", &size, io));
    REFUSED(adios2_inquire_subgroups(&names, "/", &size, io));
    REFUSED(adios2_remove_variable(&flag, io, "pressure"));
    REFUSED(adios2_remove_all_variables(io));
    REFUSED(adios2_remove_attribute(&flag, io, "phase"));
    REFUSED(adios2_remove_all_attributes(io));
    REFUSED(adios2_flush_all_engines(io));
}

static void refuse_transfers(adios2_engine *engine, adios2_variable *variable) {
    REFUSED(adios2_put(engine, variable, data, adios2_mode_sync));
    REFUSED(adios2_get(engine, variable, data, adios2_mode_sync));
    REFUSED(adios2_get_string(engine, variable, text, &size));
    GIVES_NULL(adios2_inquire_blockinfo(engine, variable, 0));
}

static void refuse_engine(adios2_engine *engine) {
    adios2_step_status status = adios2_step_status_ok;
    adios2_mode mode;
    REFUSED(adios2_begin_step(engine, adios2_step_mode_read, 0, &status));
    EXPECT(status == adios2_step_status_other_error);
    REFUSED(adios2_end_step(engine));
    REFUSED(adios2_current_step(&size, engine));
    REFUSED(adios2_between_step_pairs(&size, engine));
    REFUSED(adios2_steps(&size, engine));
    REFUSED(adios2_put_by_name(engine, "pressure", data, adios2_mode_sync));
    REFUSED(adios2_get_by_name(engine, "pressure", data, adios2_mode_sync));
    REFUSED(adios2_perform_puts(engine));
    REFUSED(adios2_perform_data_write(engine));
    REFUSED(adios2_perform_gets(engine));
    REFUSED(adios2_flush(engine));
    REFUSED(adios2_lock_writer_definitions(engine));
    REFUSED(adios2_lock_reader_selections(engine));
    REFUSED(adios2_engine_name(text, &size, engine));
    REFUSED(adios2_engine_get_type(text, &size, engine));
    REFUSED(adios2_engine_openmode(&mode, engine));
    REFUSED(adios2_close(engine));
}

static void refuse_variable(adios2_variable *variable) {
    adios2_shapeid kind;
    adios2_memory_space space;
    REFUSED(adios2_variable_name(text, &size, variable));
    REFUSED(adios2_variable_type(&type, variable));
    REFUSED(adios2_variable_type_string(text, &size, variable));
    REFUSED(adios2_variable_shapeid(&kind, variable));
    REFUSED(adios2_variable_ndims(&size, variable));
    REFUSED(adios2_variable_shape(extents, variable));
    REFUSED(adios2_variable_start(extents, variable));
    REFUSED(adios2_variable_count(extents, variable));
    REFUSED(adios2_variable_steps(&size, variable));
    REFUSED(adios2_variable_steps_start(&size, variable));
    REFUSED(adios2_variable_min(data, variable));
    REFUSED(adios2_variable_max(data, variable));
    REFUSED(adios2_selection_size(&size, variable));
    REFUSED(adios2_set_shape(variable, 1, extents));
    REFUSED(adios2_set_selection(variable, 1, extents, extents));
    REFUSED(adios2_set_memory_selection(variable, 1, extents, extents));
    REFUSED(adios2_set_block_selection(variable, 0));
    REFUSED(adios2_set_step_selection(variable, 0, 1));
    REFUSED(adios2_set_memory_space(variable, adios2_memory_space_host));
    REFUSED(adios2_get_memory_space(&space, variable));
    REFUSED(adios2_set_operation_parameter(variable, 0, "key", "value"));
    REFUSED(adios2_remove_operations(variable));
    REFUSED(adios2_store_stats_only(variable, adios2_false));
}

static void refuse_attribute(const adios2_attribute *attribute) {
    REFUSED(adios2_attribute_name(text, &size, attribute));
    REFUSED(adios2_attribute_type(&type, attribute));
    REFUSED(adios2_attribute_type_string(text, &size, attribute));
    REFUSED(adios2_attribute_size(&size, attribute));
    REFUSED(adios2_attribute_is_value(&flag, attribute));
    REFUSED(adios2_attribute_data(data, &size, attribute));
    REFUSED(adios2_attribute_string_data(attribute, text, &size));
    REFUSED(adios2_attribute_string_data_array(attribute, NULL, extents));
}

/* One live object of each kind. */
struct objects {
    adios2_adios *adios;
    adios2_operator *packer;
    adios2_io *io;
    adios2_engine *reader;
    adios2_variable *field;
    adios2_attribute *phase;
    adios2_attribute *labels;
};

static struct objects open_objects(void) {
    struct objects o;
    o.adios = adios2_init_serial();
    o.packer = adios2_define_operator(o.adios, "packer", "bzip2");
    o.io = adios2_declare_io(o.adios, "io");
    o.reader = adios2_open(o.io, "a.bp", adios2_mode_readRandomAccess);
    o.field = adios2_inquire_variable(o.io, "pressure");
    o.phase = adios2_inquire_attribute(o.io, "phase");
    o.labels = adios2_inquire_attribute(o.io, "labels");
    EXPECT(o.packer && o.field && o.phase && o.labels);
    return o;
}

/* live has objects that may well be where those of bad were. */
static void refuse_all(struct objects bad, struct objects live) {
    refuse_adios(bad.adios);
    refuse_io(bad.io);
    refuse_engine(bad.reader);
    refuse_variable(bad.field);
    refuse_attribute(bad.phase);
    refuse_attribute(bad.labels);
    refuse_transfers(bad.reader, live.field);
    refuse_transfers(live.reader, bad.field);
    REFUSED(adios2_operator_type(text, &size, bad.packer));
    REFUSED(adios2_add_operation(&size, live.field, bad.packer, "", ""));
}

static void try_handles(void) {
    struct objects finalized = open_objects();
    MUST(adios2_finalize(finalized.adios));
    struct objects o = open_objects();
    refuse_all(finalized, o);
    refuse_all((struct objects){0}, o);
    refuse_engine((adios2_engine *)o.field);
    refuse_variable((adios2_variable *)o.labels);

    MUST(adios2_remove_attribute(&flag, o.io, "labels"));
    refuse_attribute(o.labels);
    for (int i = 0; i < 300; i++) { /* None of its successors revives it. */
        EXPECT(adios2_define_attribute(o.io, "labels", adios2_type_string, "z") != NULL);
        REFUSED(adios2_attribute_size(&size, o.labels));
        MUST(adios2_remove_attribute(&flag, o.io, "labels"));
    }
    MUST(adios2_close(o.reader));
    refuse_engine(o.reader);
    refuse_variable(o.field);
    o.field = adios2_define_variable(o.io, "v", adios2_type_double, 0, NULL, NULL, NULL, adios2_constant_dims_true);
    MUST(adios2_remove_variable(&flag, o.io, "v"));
    refuse_variable(o.field);
    MUST(adios2_remove_io(&flag, o.adios, "io"));
    refuse_io(o.io);
    MUST(adios2_finalize(o.adios));
}

static void try_pointers(void) {
    struct objects o = open_objects();
    GIVES_NULL(adios2_init_config_serial(NULL));
    GIVES_NULL(adios2_declare_io(o.adios, NULL));
    GIVES_NULL(adios2_define_operator(o.adios, "other", NULL));
    GIVES_NULL(adios2_open(o.io, NULL, adios2_mode_write));
    GIVES_NULL(adios2_open(o.io, "b.bp", (adios2_mode)99));
    GIVES_NULL(adios2_define_variable(o.io, NULL, adios2_type_double, 0, NULL, NULL, NULL, adios2_constant_dims_true));
    GIVES_NULL(adios2_inquire_variable(o.io, NULL));
    GIVES_NULL(adios2_define_attribute(o.io, "a", adios2_type_string, NULL));
    GIVES_NULL(adios2_define_attribute(o.io, "a", (adios2_type)99, data));
    GIVES_NULL(adios2_define_attribute_array(o.io, "a", adios2_type_string, (const char *[]){"x", NULL}, 2));
    GIVES_NULL(adios2_inquire_variable_attribute(o.io, "unit", NULL, "/"));
    GIVES_NULL(adios2_available_variables(o.io, NULL));
    REFUSED(adios2_remove_io(NULL, o.adios, "io"));
    REFUSED(adios2_remove_variable(NULL, o.io, "pressure"));
    REFUSED(adios2_set_engine(o.io, NULL));
    REFUSED(adios2_set_parameter(o.io, "Threads", NULL));
    REFUSED(adios2_inquire_all_variables(NULL, &size, o.io));
    REFUSED(adios2_inquire_subgroups(NULL, "/", &size, o.io));
    REFUSED(adios2_begin_step(o.reader, adios2_step_mode_read, 0, NULL));
    REFUSED(adios2_steps(NULL, o.reader));
    REFUSED(adios2_get(o.reader, o.field, NULL, adios2_mode_sync));
    REFUSED(adios2_get(o.reader, o.field, data, (adios2_mode)-1));
    REFUSED(adios2_get_by_name(o.reader, NULL, data, adios2_mode_sync));
    REFUSED(adios2_get_by_name(o.reader, "absent\033[2J", data, adios2_mode_sync));
    REFUSED(adios2_variable_name(text, NULL, o.field));
    REFUSED(adios2_variable_start(NULL, o.field));
    REFUSED(adios2_variable_min(NULL, o.field));
    REFUSED(adios2_set_selection(o.field, 1, extents, NULL));
    REFUSED(adios2_set_memory_selection(o.field, 1, NULL, extents));
    REFUSED(adios2_attribute_data(NULL, &size, o.phase));
    REFUSED(adios2_attribute_data((char *[]){text, NULL}, &size, o.labels));
    REFUSED(adios2_attribute_string_data_array(o.labels, NULL, NULL));

    /* No refusal has had an effect. */
    MUST(adios2_attribute_data(data, &size, o.phase));
    EXPECT(size == 1 && data[0] == 3 && data[1] == -4);
    MUST(adios2_get(o.reader, o.field, data, adios2_mode_sync));
    MUST(adios2_close(o.reader));
    MUST(adios2_finalize(o.adios));
}

/* The test has damaged step 1. */
static void try_damage(void) {
    struct objects o = open_objects();
    MUST(adios2_set_step_selection(o.field, 1, 1));
    refused(adios2_get(o.reader, o.field, data, adios2_mode_sync) == adios2_error_runtime_error, "a get");
    MUST(adios2_get(o.reader, o.field, data, adios2_mode_deferred));
    refused(adios2_perform_gets(o.reader) == adios2_error_runtime_error, "a deferred get");
    MUST(adios2_set_step_selection(o.field, 2, 1));
    MUST(adios2_get(o.reader, o.field, data, adios2_mode_sync));
    MUST(adios2_close(o.reader));
    MUST(adios2_finalize(o.adios));
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    if (strcmp(argv[1], "write") == 0) {
        write_file();
    } else if (strcmp(argv[1], "handles") == 0) {
        try_handles();
    } else if (strcmp(argv[1], "pointers") == 0) {
        try_pointers();
    } else {
        try_damage();
    }
    printf("%d\n", refusals);
    return 0;
}
