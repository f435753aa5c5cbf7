/* An adios2_variable is a named array or value, with the selection that its next put or get covers. */
#ifndef PASO_ADIOS2_C_VARIABLE_H
#define PASO_ADIOS2_C_VARIABLE_H

#include "adios2_c_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What it is */

/* Gives the name as text. */
adios2_error adios2_variable_name(char *name, size_t *size, const adios2_variable *variable);

/* Gives the type of the elements. */
adios2_error adios2_variable_type(adios2_type *type, const adios2_variable *variable);

/* Gives the type's name, such as "int32_t", as text. */
adios2_error adios2_variable_type_string(char *type, size_t *size, const adios2_variable *variable);

/* Tells arrays from values, and global ones from local ones. */
adios2_error adios2_variable_shapeid(adios2_shapeid *shapeid, const adios2_variable *variable);

/* Counts the axes, which is the room that a shape, a start or a count needs. */
adios2_error adios2_variable_ndims(size_t *ndims, const adios2_variable *variable);

/* Gives a global array's extents in the open or selected step. */
adios2_error adios2_variable_shape(size_t *shape, const adios2_variable *variable);

/* Is adios2_variable_shape for a view in that memory. One on a GPU is taken to be column-major. */
adios2_error adios2_variable_shape_with_memory_space(size_t *shape, const adios2_variable *variable,
                                                     adios2_memory_space mem);

/* Changes a global array's extents for later puts. */
adios2_error adios2_set_shape(adios2_variable *variable, size_t ndims, const size_t *shape);

/* Counts the steps in which a reader has the variable. */
adios2_error adios2_variable_steps(size_t *steps, const adios2_variable *variable);

/* Gives the first of those steps. */
adios2_error adios2_variable_steps_start(size_t *steps_start, const adios2_variable *variable);

/* Gives the least element that the writer recorded, in the variable's type. */
adios2_error adios2_variable_min(void *min, const adios2_variable *variable);

/* Gives the greatest element that the writer recorded, in the variable's type. */
adios2_error adios2_variable_max(void *max, const adios2_variable *variable);

/* Selections */

/* Selects a box. start is NULL for the block that a local array puts. */
adios2_error adios2_set_selection(adios2_variable *variable, size_t ndims, const size_t *start, const size_t *count);

/* Selects one block to read, by its place in what adios2_inquire_blockinfo lists. */
adios2_error adios2_set_block_selection(adios2_variable *variable, size_t block_id);

/* Selects steps to read in adios2_mode_readRandomAccess. Only those that have the variable count. */
adios2_error adios2_set_step_selection(adios2_variable *variable, size_t step_start, size_t step_count);

/* Says that the caller's array has the extents memory_count, and that the box begins at memory_start in it. */
adios2_error adios2_set_memory_selection(adios2_variable *variable, size_t ndims, const size_t *memory_start,
                                         const size_t *memory_count);

/* Gives the selection's first cell. */
adios2_error adios2_variable_start(size_t *start, const adios2_variable *variable);

/* Gives the extents of the selected box or block. */
adios2_error adios2_variable_count(size_t *count, const adios2_variable *variable);

/* Counts the selected elements, over all selected steps. */
adios2_error adios2_selection_size(size_t *size, const adios2_variable *variable);

/* Says whether the pointers of later puts and gets are a GPU's. By default paso finds out. */
adios2_error adios2_set_memory_space(adios2_variable *variable, adios2_memory_space mem);

/* Gives the variable's memory space. */
adios2_error adios2_get_memory_space(adios2_memory_space *mem, adios2_variable *variable);

/* How it is stored */

/* Has later puts compress with an operator, and sets one of its parameters. */
adios2_error adios2_add_operation(size_t *operation_index, adios2_variable *variable, adios2_operator *op,
                                  const char *key, const char *value);

/* Sets another parameter of the operation with that index. */
adios2_error adios2_set_operation_parameter(adios2_variable *variable, size_t operation_id, const char *key,
                                            const char *value);

/* Has later puts store the data as it is. */
adios2_error adios2_remove_operations(adios2_variable *variable);

/* Fails for adios2_true, which asks that puts keep only statistics: paso always stores the data. */
adios2_error adios2_store_stats_only(adios2_variable *variable, adios2_bool mode);

#ifdef __cplusplus
}
#endif

#endif
