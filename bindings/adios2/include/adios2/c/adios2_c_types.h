/* The types of the C interface. Their values and layouts are fixed by programs built against ADIOS2 2.12. */
#ifndef PASO_ADIOS2_C_TYPES_H
#define PASO_ADIOS2_C_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include "adios2/common/ADIOSConfig.h"

/* Handles */

typedef struct adios2_adios adios2_adios;
typedef struct adios2_attribute adios2_attribute;
typedef struct adios2_derived_variable adios2_derived_variable;
typedef struct adios2_engine adios2_engine;
typedef struct adios2_io adios2_io;
typedef struct adios2_operator adios2_operator;
typedef struct adios2_variable adios2_variable;

/* Results and flags */

typedef enum {
    adios2_error_none,
    adios2_error_invalid_argument, /* A wrong argument, or a call out of order. */
    adios2_error_system_error,     /* A file or a connection failed. */
    adios2_error_runtime_error,    /* Such as damaged data. */
    adios2_error_exception         /* Anything else. */
} adios2_error;

typedef enum { adios2_false, adios2_true } adios2_bool;

typedef enum { adios2_advance_step_false, adios2_advance_step_true } adios2_advance_step;

/* Engines and steps */

typedef enum {
    adios2_mode_undefined,
    adios2_mode_write,
    adios2_mode_read,
    adios2_mode_append,
    adios2_mode_deferred, /* A put or get borrows the memory until it is performed or the step ends. */
    adios2_mode_sync,     /* A put or get is finished with the memory when it returns. */
    adios2_mode_readRandomAccess
} adios2_mode;

typedef enum { adios2_step_mode_append, adios2_step_mode_update, adios2_step_mode_read } adios2_step_mode;

typedef enum {
    adios2_step_status_other_error = -1,
    adios2_step_status_ok,
    adios2_step_status_not_ready,
    adios2_step_status_end_of_stream
} adios2_step_status;

/* Variables and attributes */

typedef enum {
    adios2_type_unknown = -1,
    adios2_type_string,
    adios2_type_float,
    adios2_type_double,
    adios2_type_float_complex,
    adios2_type_double_complex,
    adios2_type_int8_t,
    adios2_type_int16_t,
    adios2_type_int32_t,
    adios2_type_int64_t,
    adios2_type_uint8_t,
    adios2_type_uint16_t,
    adios2_type_uint32_t,
    adios2_type_uint64_t,
    adios2_type_long_double
} adios2_type;

typedef enum {
    adios2_shapeid_unknown = -1,
    adios2_shapeid_global_value,
    adios2_shapeid_global_array,
    adios2_shapeid_joined_array,
    adios2_shapeid_local_value,
    adios2_shapeid_local_array
} adios2_shapeid;

typedef enum { adios2_constant_dims_false, adios2_constant_dims_true } adios2_constant_dims;

typedef enum {
    adios2_arrayordering_rowmajor,
    adios2_arrayordering_columnmajor,
    adios2_arrayordering_auto /* That of the program's language. */
} adios2_arrayordering;

typedef enum { adios2_memory_space_detect, adios2_memory_space_host, adios2_memory_space_gpu } adios2_memory_space;

/* As the only extent of a shape, it makes a variable one value for each rank. */
static const size_t adios2_local_value_dim = SIZE_MAX - 2;

/* The room that Fortran programs give each string of an attribute. */
static const size_t adios2_string_array_element_max_size = 4096;

/* Blocks */

/* One element. The variable's type says which member holds it. */
union adios2_PrimitiveStdtypeUnion {
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    uint8_t uint8;
    uint16_t uint16;
    uint32_t uint32;
    uint64_t uint64;
    float f;
    double d;
    long double ld;
    char *str;
};

/* What one put wrote. */
typedef struct {
    int WriterID;
    size_t BlockID;
    size_t *Start; /* NULL for a local array or a global value. */
    size_t *Count; /* NULL for a global value. */
    union adios2_PrimitiveStdtypeUnion MinUnion;
    union adios2_PrimitiveStdtypeUnion MaxUnion;
    union adios2_PrimitiveStdtypeUnion Value; /* It takes the place of the two above if IsValue is set. */
} adios2_blockinfo;

/* The blocks of a variable in one step. */
typedef struct {
    int Dims;
    size_t *Shape; /* NULL for a local array or a global value. */
    int IsValue;
    int IsReverseDims; /* The writer's axes ran in the other order than the reader's. */
    size_t nblocks;
    adios2_blockinfo *BlocksInfo;
} adios2_varinfo;

#endif
