// Macros that apply a macro F to each type of a list, for code that must handle every element type.
#pragma once

#include "ADIOSTypes.h"

// clang-format off

// Lists of the language's own types. long and long long both appear.

#define ADIOS2_FOREACH_CHAR_TYPE_1ARG(F) F(char) F(signed char) F(unsigned char)
#define ADIOS2_FOREACH_COMPLEX_PRIMITIVE_TYPE_1ARG(F) F(float) F(double) F(long double)
#define ADIOS2_FOREACH_NUMERIC_TYPE_1ARG(F) \
    F(short) F(int) F(long) F(long long) \
    F(unsigned short) F(unsigned int) F(unsigned long) F(unsigned long long) \
    ADIOS2_FOREACH_COMPLEX_PRIMITIVE_TYPE_1ARG(F) F(std::complex<float>) F(std::complex<double>)
#define ADIOS2_FOREACH_PRIMITIVE_TYPE_1ARG(F) ADIOS2_FOREACH_CHAR_TYPE_1ARG(F) ADIOS2_FOREACH_NUMERIC_TYPE_1ARG(F)
#define ADIOS2_FOREACH_TYPE_1ARG(F) ADIOS2_FOREACH_PRIMITIVE_TYPE_1ARG(F) F(std::string)
#define ADIOS2_FOREACH_ATTRIBUTE_PRIMITIVE_TYPE_1ARG(F) ADIOS2_FOREACH_PRIMITIVE_TYPE_1ARG(F)
#define ADIOS2_FOREACH_ATTRIBUTE_TYPE_1ARG(F) ADIOS2_FOREACH_TYPE_1ARG(F)

// Lists with one type for each DataType.

#define ADIOS2_FOREACH_ATTRIBUTE_PRIMITIVE_STDTYPE_1ARG(F) \
    F(int8_t) F(int16_t) F(int32_t) F(int64_t) F(uint8_t) F(uint16_t) F(uint32_t) F(uint64_t) F(char) \
    ADIOS2_FOREACH_COMPLEX_PRIMITIVE_TYPE_1ARG(F)
#define ADIOS2_FOREACH_PRIMITIVE_STDTYPE_1ARG(F) \
    ADIOS2_FOREACH_ATTRIBUTE_PRIMITIVE_STDTYPE_1ARG(F) F(std::complex<float>) F(std::complex<double>)
#define ADIOS2_FOREACH_STDTYPE_1ARG(F) ADIOS2_FOREACH_PRIMITIVE_STDTYPE_1ARG(F) F(std::string)
#define ADIOS2_FOREACH_ATTRIBUTE_STDTYPE_1ARG(F) ADIOS2_FOREACH_STDTYPE_1ARG(F)

// The same, with a word for each type that can be pasted into an identifier. PRIMITVE is ADIOS2's spelling.

#define ADIOS2_FOREACH_MINMAX_STDTYPE_2ARGS(F) \
    F(int8_t, int8) F(int16_t, int16) F(int32_t, int32) F(int64_t, int64) \
    F(uint8_t, uint8) F(uint16_t, uint16) F(uint32_t, uint32) F(uint64_t, uint64) \
    F(float, float) F(double, double) F(long double, ldouble)
#define ADIOS2_FOREACH_PRIMITVE_STDTYPE_2ARGS(F) \
    ADIOS2_FOREACH_MINMAX_STDTYPE_2ARGS(F) F(char, char) F(std::complex<float>, cfloat) F(std::complex<double>, cdouble)
#define ADIOS2_FOREACH_STDTYPE_2ARGS(F) ADIOS2_FOREACH_PRIMITVE_STDTYPE_2ARGS(F) F(std::string, string)
#define ADIOS2_FOREACH_ATTRIBUTE_STDTYPE_2ARGS(F) ADIOS2_FOREACH_STDTYPE_2ARGS(F)

// clang-format on
