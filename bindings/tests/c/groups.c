/* Listing by group, and removing. */
#include "scenario.h"

#include <stdlib.h>

static const char *const variable_names[] = {"top", "/rooted", "mesh/x", "mesh/y", "mesh/fine/x", "meshes/z", "gone"};
static const char *const attribute_names[] = {"title", "mesh/kind", "mesh/x/unit", "mesh/notes/author", "gone"};
static const char *const groups[] = {"", "/", "mesh", "mesh/", "mesh/fine/", "mesh/x/", "absent/"};

static void say_variables(adios2_variable **variables, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char name[64] = {0};
        size_t length;
        MUST(adios2_variable_name(name, &length, variables[i]));
        say("variable %s\n", name);
    }
    free(variables);
}

static void say_groups(adios2_io *io) {
    size_t count;
    adios2_variable **variables;
    MUST(adios2_inquire_all_variables(&variables, &count, io));
    say_variables(variables, count);

    for (size_t i = 0; i < LENGTH(groups); i++) {
        say("group '%s'\n", groups[i]);
        MUST(adios2_inquire_group_variables(&variables, groups[i], &count, io));
        say_variables(variables, count);

        adios2_attribute **attributes = NULL;
        MUST(adios2_inquire_group_attributes(&attributes, groups[i], &count, io));
        for (size_t j = 0; j < count; j++) {
            say_attribute(attributes[j]);
        }
        free(attributes);

        char **names;
        MUST(adios2_inquire_subgroups(&names, groups[i], &count, io));
        say_names("subgroups", names, count);
    }
}

void write_groups(void) {
    adios2_adios *adios = start(NULL);
    adios2_io *io = adios2_declare_io(adios, "groups");
    for (size_t i = 0; i < LENGTH(variable_names); i++) {
        adios2_define_variable(io, variable_names[i], adios2_type_int32_t, 0, NULL, NULL, NULL,
                               adios2_constant_dims_true);
    }
    for (size_t i = 0; i < LENGTH(attribute_names); i++) {
        adios2_define_attribute(io, attribute_names[i], adios2_type_string, attribute_names[i]);
    }
    for (int attempt = 0; attempt < 2; attempt++) {
        adios2_bool variable_removed, attribute_removed;
        MUST(adios2_remove_variable(&variable_removed, io, "gone"));
        MUST(adios2_remove_attribute(&attribute_removed, io, "gone"));
        say("removed %d and %d\n", (int)variable_removed, (int)attribute_removed);
    }
    say_groups(io);

    adios2_engine *writer = open_file(io, "a.bp", adios2_mode_write);
    begin_step(writer, adios2_step_mode_append);
    for (int32_t i = 0; i < (int32_t)LENGTH(variable_names) - 1; i++) {
        MUST(adios2_put_by_name(writer, variable_names[i], &i, adios2_mode_sync));
    }
    MUST(adios2_end_step(writer));
    MUST(adios2_close(writer));

    MUST(adios2_remove_all_variables(io));
    MUST(adios2_remove_all_attributes(io));
    say_groups(io);
    MUST(adios2_finalize(adios));
}

void read_groups(void) {
    adios2_adios *adios = start(NULL);
    adios2_io *io = adios2_declare_io(adios, "groups");
    adios2_engine *reader = open_file(io, "a.bp", adios2_mode_readRandomAccess);
    say_groups(io);
    MUST(adios2_close(reader));
    MUST(adios2_finalize(adios));
}
