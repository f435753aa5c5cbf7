/* Printing all that a reader can learn of a file. */
#include "scenario.h"

#include <stdlib.h>

static int has_order(adios2_type type) {
    return type != adios2_type_string && type != adios2_type_float_complex && type != adios2_type_double_complex;
}

static void say_selected(adios2_engine *reader, adios2_variable *variable, adios2_type type) {
    size_t count;
    MUST(adios2_selection_size(&count, variable));
    void *data = calloc(count, element_size(type));
    MUST(adios2_get(reader, variable, data, adios2_mode_sync));
    say_elements("data", type, data, count);
    free(data);
}

static void say_string(adios2_engine *reader, adios2_variable *variable) {
    size_t length;
    MUST(adios2_get_string(reader, variable, NULL, &length));
    char *text = malloc(length);
    MUST(adios2_get_string(reader, variable, text, &length));
    say("  text: '%.*s'\n", (int)length, text);
    MUST(adios2_get(reader, variable, text, adios2_mode_deferred));
    say("  again: '%.*s'\n", (int)length, text);
    free(text);
}

/* Returns how many blocks there are. */
static size_t say_blocks(adios2_engine *reader, adios2_variable *variable, adios2_type type, size_t step) {
    adios2_varinfo *info = adios2_inquire_blockinfo(reader, variable, step);
    must(info != NULL, "adios2_inquire_blockinfo");
    size_t axes = (size_t)info->Dims;
    size_t count = info->nblocks;
    say("  %zu blocks of %zu axes, value %d, reversed %d\n", count, axes, info->IsValue, info->IsReverseDims);
    say_extents("shape", info->Shape, axes);
    for (size_t i = 0; i < count; i++) {
        const adios2_blockinfo *block = &info->BlocksInfo[i];
        say("  block %zu of rank %d\n", block->BlockID, block->WriterID);
        say_extents("start", block->Start, axes);
        say_extents("count", block->Count, axes);
        if (info->IsValue && type == adios2_type_string) {
            say("  value: '%s'\n", block->Value.str);
        } else if (info->IsValue) {
            say_elements("value", type, &block->Value, 1);
        } else if (has_order(type)) {
            say_elements("min", type, &block->MinUnion, 1);
            say_elements("max", type, &block->MaxUnion, 1);
        }
    }
    adios2_free_blockinfo(info);
    return count;
}

static void say_variable(adios2_engine *reader, adios2_variable *variable, size_t step) {
    char name[64] = {0};
    char type_name[32] = {0};
    size_t length, axes, steps, first_step;
    size_t extents[8] = {0};
    adios2_type type;
    adios2_shapeid kind;
    MUST(adios2_variable_name(name, &length, variable));
    MUST(adios2_variable_type_string(type_name, &length, variable));
    MUST(adios2_variable_type(&type, variable));
    MUST(adios2_variable_shapeid(&kind, variable));
    MUST(adios2_variable_ndims(&axes, variable));
    MUST(adios2_variable_steps(&steps, variable));
    MUST(adios2_variable_steps_start(&first_step, variable));
    say("variable %s: %s (%d), kind %d, %zu axes, %zu steps from %zu\n", name, type_name, (int)type, (int)kind, axes,
        steps, first_step);
    if (kind == adios2_shapeid_global_array) {
        MUST(adios2_variable_shape(extents, variable));
        say_extents("shape", extents, axes);
        MUST(adios2_variable_start(extents, variable));
        say_extents("start", extents, axes);
    }
    if (has_order(type)) {
        union adios2_PrimitiveStdtypeUnion bound;
        MUST(adios2_variable_min(&bound, variable));
        say_elements("min", type, &bound, 1);
        MUST(adios2_variable_max(&bound, variable));
        say_elements("max", type, &bound, 1);
    }

    size_t blocks = say_blocks(reader, variable, type, step);
    if (type == adios2_type_string) {
        say_string(reader, variable);
    } else if (kind != adios2_shapeid_local_array) {
        say_selected(reader, variable, type);
    } else {
        for (size_t block = 0; block < blocks; block++) {
            MUST(adios2_set_block_selection(variable, block));
            MUST(adios2_variable_count(extents, variable));
            say_extents("count", extents, axes);
            say_selected(reader, variable, type);
        }
    }
}

static void say_contents(adios2_io *io, adios2_engine *reader, size_t step) {
    size_t count;
    char **names = adios2_available_variables(io, &count);
    for (size_t i = 0; i < count; i++) {
        say_variable(reader, adios2_inquire_variable(io, names[i]), step);
    }
    say_names("variables", names, count);

    adios2_attribute **attributes;
    MUST(adios2_inquire_all_attributes(&attributes, &count, io));
    for (size_t i = 0; i < count; i++) {
        say_attribute(attributes[i]);
    }
    free(attributes);
    names = adios2_available_attributes(io, &count);
    say_names("attributes", names, count);
}

void dump(void) {
    adios2_adios *adios = start(NULL);
    size_t step;

    adios2_io *io = adios2_declare_io(adios, "steps");
    adios2_engine *reader = open_file(io, "a.bp", adios2_mode_read);
    while (begin_step(reader, adios2_step_mode_read)) {
        MUST(adios2_current_step(&step, reader));
        say("step %zu\n", step);
        say_contents(io, reader, step);
        MUST(adios2_end_step(reader));
    }
    MUST(adios2_close(reader));

    io = adios2_declare_io(adios, "random access");
    reader = open_file(io, "a.bp", adios2_mode_readRandomAccess);
    MUST(adios2_steps(&step, reader));
    say("%zu steps\n", step);
    say_contents(io, reader, 0);
    MUST(adios2_close(reader));
    MUST(adios2_finalize(adios));
}
