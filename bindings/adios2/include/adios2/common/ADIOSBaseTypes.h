// Element types and dimensions.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace adios2 {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::size_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using cdouble = std::complex<double>;
using cfloat = std::complex<float>;

// One number for each axis: a shape, a start or a count.
using Dims = std::vector<size_t>;

// A start and a count.
template <class T>
using Box = std::pair<T, T>;

using Params = std::map<std::string, std::string>;

// Operators by type, each with its parameters.
using vParams = std::vector<std::pair<std::string, Params>>;

// The numbers are compiled into programs, so they never change.
enum class DataType {
    None = 0,
    Int8 = 1,
    Int16 = 2,
    Int32 = 3,
    Int64 = 4,
    UInt8 = 5,
    UInt16 = 6,
    UInt32 = 7,
    UInt64 = 8,
    Float = 9,
    Double = 10,
    LongDouble = 11,
    FloatComplex = 12,
    DoubleComplex = 13,
    String = 14,
    Char = 15,
    Struct = 16
};

// A bound on the error of values that are read.
struct Accuracy {
    double error;
    double norm; // L2_norm or Linf_norm
    bool relative;
};

namespace detail {

struct TypeFacts {
    const char *name;
    size_t bytes;
};

inline TypeFacts FactsOf(DataType type) noexcept {
    // In the order of DataType.
    static const TypeFacts table[] = {
        {"", 0},
        {"int8_t", 1},
        {"int16_t", 2},
        {"int32_t", 4},
        {"int64_t", 8},
        {"uint8_t", 1},
        {"uint16_t", 2},
        {"uint32_t", 4},
        {"uint64_t", 8},
        {"float", sizeof(float)},
        {"double", sizeof(double)},
        {"long double", sizeof(long double)},
        {"float complex", sizeof(cfloat)},
        {"double complex", sizeof(cdouble)},
        {"string", 0},
        {"char", 1},
        {"struct", 0},
    };
    const bool known = type >= DataType::None && type <= DataType::Struct;
    return table[known ? static_cast<size_t>(type) : 0];
}

template <class Condition, class Then, class Else>
using Choose = typename std::conditional<Condition::value, Then, Else>::type;

template <class T, size_t Bytes>
using HasSize = std::integral_constant<bool, sizeof(T) == Bytes>;

// The <cstdint> type with the width and sign of the integer type T.
template <class T>
struct ExactWidth {
    using Signed =
        Choose<HasSize<T, 1>, int8_t, Choose<HasSize<T, 2>, int16_t, Choose<HasSize<T, 4>, int32_t, int64_t>>>;
    using Type = Choose<std::is_signed<T>, Signed, typename std::make_unsigned<Signed>::type>;
};

template <class T>
struct RealPart {
    using Type = T;
};

template <class T>
struct RealPart<std::complex<T>> {
    using Type = T;
};

} // namespace detail

// IOType is the type that T is stored as, so that long and long long are one type in a file.
// ValueType is the type of a complex number's parts, and else T.
template <class T, class Enable = void>
struct TypeInfo {
    using IOType = T;
    using ValueType = typename detail::RealPart<T>::Type;
};

template <class T>
struct TypeInfo<T, typename std::enable_if<std::is_integral<T>::value && !std::is_same<T, char>::value>::type> {
    using IOType = typename detail::ExactWidth<T>::Type;
    using ValueType = T;
};

// The bytes of one element; 0 for strings and structs, whose size the type does not tell.
inline size_t GetDataTypeSize(DataType type) noexcept {
    return detail::FactsOf(type).bytes;
}

// The number of cells in a box, times elementSize.
inline size_t GetTotalSize(const Dims &dimensions, size_t elementSize = 1) noexcept {
    size_t total = elementSize;
    for (size_t extent : dimensions) {
        total *= extent;
    }
    return total;
}

// The name that Variable::Type gives, such as "int32_t" or "float complex".
inline std::string ToString(DataType type) {
    return detail::FactsOf(type).name;
}

// For example "{4,6}".
inline std::string ToString(const Dims &dims) {
    std::string list;
    for (size_t extent : dims) {
        list += (list.empty() ? "" : ",") + std::to_string(extent);
    }
    return "{" + list + "}";
}

} // namespace adios2
