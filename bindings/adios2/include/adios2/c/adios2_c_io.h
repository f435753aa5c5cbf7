/* An adios2_io holds the settings, variables and attributes of the engines that it opens. */
#ifndef PASO_ADIOS2_C_IO_H
#define PASO_ADIOS2_C_IO_H

#include "adios2_c_types.h"

#if ADIOS2_USE_MPI
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Opening */

/* Opens a file or stream. It is collective over the ranks that the adios2_adios was started for. */
adios2_engine *adios2_open(adios2_io *io, const char *name, adios2_mode mode);

#if ADIOS2_USE_MPI
/* Is adios2_open for the ranks of another communicator. */
adios2_engine *adios2_open_new_comm(adios2_io *io, const char *name, adios2_mode mode, MPI_Comm comm);
#endif

/* Always fails: paso reads a dataset's metadata from its files. Use adios2_open. */
adios2_engine *adios2_open_with_metadata(adios2_io *io, const char *name, const char *md, size_t mdsize);

/* Finds an open engine by the name that it was opened with. */
adios2_engine *adios2_get_engine(adios2_io *io, const char *name);

/* Flushes the IO's open writers. */
adios2_error adios2_flush_all_engines(adios2_io *io);

/* Settings, which apply to engines that are opened later */

/* Says whether the config file has a section for this IO. */
adios2_error adios2_in_config_file(adios2_bool *result, const adios2_io *io);

/* Picks the kind of engine, such as "BP5" or "SST". */
adios2_error adios2_set_engine(adios2_io *io, const char *engine_type);

/* Gives the kind of engine that is picked, as text. */
adios2_error adios2_engine_type(char *engine_type, size_t *size, const adios2_io *io);

/* Sets one parameter of the engine. */
adios2_error adios2_set_parameter(adios2_io *io, const char *key, const char *value);

/* Sets several, written as "key=value, key=value". */
adios2_error adios2_set_parameters(adios2_io *io, const char *parameters);

/* Gives a parameter as text, which is empty if it is not set. */
adios2_error adios2_get_parameter(char *value, size_t *size, const adios2_io *io, const char *key);

/* Forgets all parameters of the engine. */
adios2_error adios2_clear_parameters(adios2_io *io);

/* Adds a transport, such as "File", and gives its index. */
adios2_error adios2_add_transport(size_t *transport_index, adios2_io *io, const char *type);

/* Sets one parameter of the transport with that index. */
adios2_error adios2_set_transport_parameter(adios2_io *io, size_t transport_index, const char *key, const char *value);

/* Variables */

/*
 * Declares a variable. Each list is NULL or has ndims entries: a global array has all three, a local
 * array only count, and a global value none. With adios2_constant_dims_true they can never change.
 */
adios2_variable *adios2_define_variable(adios2_io *io, const char *name, adios2_type type, size_t ndims,
                                        const size_t *shape, const size_t *start, const size_t *count,
                                        adios2_constant_dims constant_dims);

/* Finds a variable, which a reader must do in each step. It is NULL, with no message, if there is none. */
adios2_variable *adios2_inquire_variable(adios2_io *io, const char *name);

/* Lists the variables in the order of their names. The list is allocated. A struct variable is NULL in it. */
adios2_error adios2_inquire_all_variables(adios2_variable ***variables, size_t *size, adios2_io *io);

/* Lists the names of the variables in order. The list is allocated. */
char **adios2_available_variables(adios2_io *io, size_t *size);

/* Releases a variable, which frees its name. result says whether there was one. */
adios2_error adios2_remove_variable(adios2_bool *result, adios2_io *io, const char *name);

/* Releases every variable. */
adios2_error adios2_remove_all_variables(adios2_io *io);

/* Attributes */

/* Defines an attribute that is one value. A string is given as its `const char *`. */
adios2_attribute *adios2_define_attribute(adios2_io *io, const char *name, adios2_type type, const void *value);

/* Defines an attribute that is an array of at least one element. Strings are given as a `const char **`. */
adios2_attribute *adios2_define_attribute_array(adios2_io *io, const char *name, adios2_type type, const void *data,
                                                size_t size);

/* Is adios2_define_attribute for a variable. The full name is variable_name, separator and name. */
adios2_attribute *adios2_define_variable_attribute(adios2_io *io, const char *name, adios2_type type, const void *value,
                                                   const char *variable_name, const char *separator);

/* Is adios2_define_attribute_array for a variable. */
adios2_attribute *adios2_define_variable_attribute_array(adios2_io *io, const char *name, adios2_type type,
                                                         const void *data, size_t size, const char *variable_name,
                                                         const char *separator);

/* Finds an attribute by its full name. It is NULL, with no message, if there is none. */
adios2_attribute *adios2_inquire_attribute(adios2_io *io, const char *name);

/* Finds a variable's attribute by the parts of its full name. */
adios2_attribute *adios2_inquire_variable_attribute(adios2_io *io, const char *name, const char *variable_name,
                                                    const char *separator);

/* Lists the attributes in the order of their names. The list is allocated. */
adios2_error adios2_inquire_all_attributes(adios2_attribute ***attributes, size_t *size, adios2_io *io);

/* Lists the full names of the attributes in order. The list is allocated. */
char **adios2_available_attributes(adios2_io *io, size_t *size);

/* Releases an attribute. result says whether there was one. */
adios2_error adios2_remove_attribute(adios2_bool *result, adios2_io *io, const char *name);

/* Releases every attribute. */
adios2_error adios2_remove_all_attributes(adios2_io *io);

/* Groups, which are the parts of names between slashes. Each list is allocated, and in order. */

/* Lists the variables directly in a group, such as "mesh/". */
adios2_error adios2_inquire_group_variables(adios2_variable ***variables, const char *full_group_name, size_t *size,
                                            adios2_io *io);

/* Lists the attributes directly in a group. The list is NULL if there are none. */
adios2_error adios2_inquire_group_attributes(adios2_attribute ***attributes, const char *full_prefix, size_t *size,
                                             adios2_io *io);

/* Lists the names of the groups directly in a group, each without full_prefix. */
adios2_error adios2_inquire_subgroups(char ***subGroupNames, const char *full_prefix, size_t *size, adios2_io *io);

#ifdef __cplusplus
}
#endif

#endif
