/* An adios2_attribute is a small named value, or an array of them. */
#ifndef PASO_ADIOS2_C_ATTRIBUTE_H
#define PASO_ADIOS2_C_ATTRIBUTE_H

#include "adios2_c_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the full name as text. That of a variable's attribute starts with the variable's. */
adios2_error adios2_attribute_name(char *name, size_t *size, const adios2_attribute *attribute);

/* Gives the type of the elements. */
adios2_error adios2_attribute_type(adios2_type *type, const adios2_attribute *attribute);

/* Gives the type's name, such as "int32_t", as text. */
adios2_error adios2_attribute_type_string(char *type, size_t *size, const adios2_attribute *attribute);

/* Counts the elements. */
adios2_error adios2_attribute_size(size_t *size, const adios2_attribute *attribute);

/* Tells a single value from an array, which may have one element too. */
adios2_error adios2_attribute_is_value(adios2_bool *result, const adios2_attribute *attribute);

/*
 * Copies the elements to data, and counts them. For one string data is a `char *`, and for an
 * array of strings a `char **`. Each string is followed by a NUL, and must have room.
 */
adios2_error adios2_attribute_data(void *data, size_t *size, const adios2_attribute *attribute);

/* Gives the value of an attribute that is one string, as text. */
adios2_error adios2_attribute_string_data(const adios2_attribute *attribute, char *data, size_t *length);

/* Gives the length of each string of an array and, unless data is NULL, its characters with no NUL. */
adios2_error adios2_attribute_string_data_array(const adios2_attribute *attribute, char **data, size_t *lengths);

#ifdef __cplusplus
}
#endif

#endif
