/*
 * ADIOS2 2.12's C interface, served by paso.
 *
 * Errors   A function that fails says why on stderr, and returns an adios2_error or NULL.
 *          A null pointer, or a handle whose object was closed, removed or finalized, is
 *          adios2_error_invalid_argument.
 * Text     A function with a `char *` and a `size_t *` result always gives the length. It copies
 *          that many characters, with no NUL after them, unless the `char *` is NULL.
 * Lists    A list that is "allocated" is the caller's to free(), and so is each name in a list of names.
 * MPI      Define ADIOS2_USE_MPI as 1, as the build flags for MPI do, to get the functions that
 *          take a communicator.
 */
#ifndef PASO_ADIOS2_C_H
#define PASO_ADIOS2_C_H

#include "adios2/c/adios2_c_adios.h"
#include "adios2/c/adios2_c_attribute.h"
#include "adios2/c/adios2_c_engine.h"
#include "adios2/c/adios2_c_io.h"
#include "adios2/c/adios2_c_operator.h"
#include "adios2/c/adios2_c_types.h"
#include "adios2/c/adios2_c_variable.h"

#endif
