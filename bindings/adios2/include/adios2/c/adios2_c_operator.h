/* An adios2_operator is a kind of compression, with its parameters. */
#ifndef PASO_ADIOS2_C_OPERATOR_H
#define PASO_ADIOS2_C_OPERATOR_H

#include "adios2_c_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the type that the operator was defined with, as text. */
adios2_error adios2_operator_type(char *type, size_t *size, const adios2_operator *op);

#ifdef __cplusplus
}
#endif

#endif
