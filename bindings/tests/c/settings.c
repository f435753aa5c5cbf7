/* Config files, parameters, operators, the Null engine, and the codes of calls that are refused. */
#include "scenario.h"

#include <stdio.h>

enum { cells = 256 };

static const char config[] = "<?xml version=\"1.0\"?><adios-config><io name=\"configured\"><engine type=\"BP5\">"
                             "<parameter key=\"StatsLevel\" value=\"1\"/></engine></io></adios-config>\n";

static void say_settings(const adios2_io *io, const char *key) {
    char engine[32] = {0};
    char value[32] = {0};
    size_t length;
    adios2_bool configured;
    MUST(adios2_in_config_file(&configured, io));
    MUST(adios2_engine_type(engine, &length, io));
    MUST(adios2_get_parameter(value, &length, io, key));
    say("configured %d, engine '%s', %s='%s' (%zu)\n", (int)configured, engine, key, value, length);
}

static void say_engine(const adios2_engine *engine) {
    char name[32] = {0};
    char type[32] = {0};
    size_t length;
    adios2_mode mode;
    MUST(adios2_engine_name(name, &length, engine));
    MUST(adios2_engine_get_type(type, &length, engine));
    MUST(adios2_engine_openmode(&mode, engine));
    say("engine %s: %s, mode %d\n", name, type, (int)mode);
}

static void try_parameters(adios2_adios *adios) {
    adios2_io *io = adios2_declare_io(adios, "plain");
    size_t transport;
    adios2_bool removed;
    say_settings(io, "Threads");
    MUST(adios2_set_parameters(io, "Threads=2, NumAggregators = 1"));
    say_settings(io, "NumAggregators");
    MUST(adios2_set_parameter(io, "Threads", "3"));
    say_settings(io, "Threads");
    MUST(adios2_clear_parameters(io));
    say_settings(io, "Threads");
    SHOW(adios2_set_parameters(io, "no equals sign"));
    MUST(adios2_add_transport(&transport, io, "File"));
    SHOW(adios2_set_transport_parameter(io, transport, "Library", "posix"));
    SHOW(adios2_set_transport_parameter(io, transport + 1, "Library", "posix"));

    SHOW(adios2_at_io(adios, "plain") == io);
    SHOW(adios2_declare_io(adios, "plain") == NULL);
    MUST(adios2_remove_io(&removed, adios, "plain"));
    SHOW(removed);
    SHOW(adios2_at_io(adios, "plain") == NULL);
}

static void try_null_engine(adios2_adios *adios) {
    adios2_io *io = adios2_declare_io(adios, "null");
    const int32_t value = 1;
    MUST(adios2_set_engine(io, "Null"));
    adios2_define_variable(io, "n", adios2_type_int32_t, 0, NULL, NULL, NULL, adios2_constant_dims_true);
    adios2_engine *engine = open_file(io, "nowhere", adios2_mode_write);
    say_engine(engine);
    begin_step(engine, adios2_step_mode_append);
    MUST(adios2_put_by_name(engine, "n", &value, adios2_mode_sync));
    MUST(adios2_end_step(engine));
    MUST(adios2_close(engine));
}

static void try_refusals(adios2_io *io, adios2_engine *writer, adios2_variable *field) {
    const adios2_constant_dims constant = adios2_constant_dims_true;
    const size_t pair[] = {1, 1};
    double room[cells];
    size_t length;
    SHOW(adios2_define_variable(io, "field", adios2_type_float, 0, NULL, NULL, NULL, constant) == NULL);
    SHOW(adios2_define_variable(io, "odd", adios2_type_unknown, 0, NULL, NULL, NULL, constant) == NULL);
    SHOW(adios2_define_attribute_array(io, "empty", adios2_type_double, pair, 0) == NULL);
    SHOW(adios2_define_variable_attribute(io, "unit", adios2_type_string, "m", "absent", "/") == NULL);
    SHOW(adios2_inquire_variable(io, "absent") == NULL);
    SHOW(adios2_inquire_attribute(io, "absent") == NULL);
    SHOW(adios2_get_engine(io, "absent") == NULL);
    SHOW(adios2_set_selection(field, 2, pair, pair));
    SHOW(adios2_set_step_selection(field, 0, 0));
    SHOW(adios2_set_operation_parameter(field, 5, "key", "value"));
    SHOW(adios2_put(writer, field, room, adios2_mode_read));
    SHOW(adios2_put(writer, field, NULL, adios2_mode_sync));
    SHOW(adios2_get(writer, field, room, adios2_mode_sync));
    SHOW(adios2_get_string(writer, field, NULL, &length));
}

static adios2_variable *define_compressed(adios2_adios *adios, adios2_io *io) {
    adios2_variable *field =
        adios2_define_variable(io, "field", adios2_type_double, 1, (size_t[]){cells * ranks}, (size_t[]){cells * rank},
                               (size_t[]){cells}, adios2_constant_dims_false);
    adios2_operator *packer = adios2_define_operator(adios, "packer", "bzip2");
    char type[16] = {0};
    size_t length, operation;
    MUST(adios2_operator_type(type, &length, packer));
    SHOW(adios2_inquire_operator(adios, "packer") == packer);
    SHOW(adios2_inquire_operator(adios, "absent") == NULL);
    MUST(adios2_add_operation(&operation, field, packer, "", ""));
    MUST(adios2_remove_operations(field));
    MUST(adios2_add_operation(&operation, field, packer, "blockSize100k", "9"));
    MUST(adios2_set_operation_parameter(field, operation, "blockSize100k", "1"));
    say("operation %zu is %s\n", operation, type);
    return field;
}

void write_settings(void) {
    if (rank == 0) {
        FILE *file = fopen("config.xml", "w");
        must(file && fputs(config, file) >= 0 && fclose(file) == 0, "writing config.xml");
    }
#if ADIOS2_USE_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    adios2_adios *adios = start("config.xml");
    try_parameters(adios);
    try_null_engine(adios);

    adios2_io *io = adios2_declare_io(adios, "configured");
    say_settings(io, "StatsLevel");
    adios2_variable *field = define_compressed(adios, io);
    adios2_memory_space space;
    MUST(adios2_set_memory_space(field, adios2_memory_space_host));
    MUST(adios2_get_memory_space(&space, field));
    SHOW(space);

    double data[cells];
    for (size_t i = 0; i < cells; i++) {
        data[i] = (double)(i / 64 + rank);
    }
    adios2_engine *writer = open_file(io, "a.bp", adios2_mode_write);
    say_engine(writer);
    SHOW(adios2_get_engine(io, "a.bp") == writer);
    for (int step = 0; step < 2; step++) {
        begin_step(writer, adios2_step_mode_append);
        try_refusals(io, writer, field);
        MUST(adios2_put(writer, field, data, adios2_mode_deferred));
        MUST(adios2_end_step(writer));
        MUST(adios2_enter_computation_block(adios));
        MUST(adios2_exit_computation_block(adios));
    }
    MUST(adios2_lock_writer_definitions(writer));
    MUST(adios2_close(writer));
    MUST(adios2_remove_all_ios(adios));
    MUST(adios2_finalize(adios));
}

void read_settings(void) {
    dump();
    adios2_adios *adios = start(NULL);
    adios2_io *io = adios2_declare_io(adios, "refusals");
    /* On several ranks, ADIOS2 hangs. */
    if (ranks == 1) {
        SHOW(adios2_open(io, "absent.bp", adios2_mode_readRandomAccess) == NULL);
    }

    adios2_engine *reader = open_file(io, "a.bp", adios2_mode_readRandomAccess);
    adios2_variable *field = adios2_inquire_variable(io, "field");
    double room[2 * cells];
    adios2_step_status status;
    say_engine(reader);
    MUST(adios2_lock_reader_selections(reader));
    SHOW(adios2_begin_step(reader, adios2_step_mode_read, 0, &status));
    SHOW(status);
    SHOW(adios2_put(reader, field, room, adios2_mode_sync));
    MUST(adios2_set_step_selection(field, 7, 1));
    SHOW(adios2_get(reader, field, room, adios2_mode_sync));
    MUST(adios2_close(reader));
    MUST(adios2_finalize(adios));
}
