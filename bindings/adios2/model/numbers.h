// The step from a DataType to the C++ type of its numbers.
#pragma once

#include <complex>
#include <cstdint>

#include "types.h"

namespace paso::model {

// Calls visit with a zero of the type, unless that is None, String or Struct.
template <class Visit>
void withNumberType(DataType type, Visit visit) {
    switch (type) {
    case DataType::Int8:
        return visit(std::int8_t{});
    case DataType::Int16:
        return visit(std::int16_t{});
    case DataType::Int32:
        return visit(std::int32_t{});
    case DataType::Int64:
        return visit(std::int64_t{});
    case DataType::UInt8:
        return visit(std::uint8_t{});
    case DataType::UInt16:
        return visit(std::uint16_t{});
    case DataType::UInt32:
        return visit(std::uint32_t{});
    case DataType::UInt64:
        return visit(std::uint64_t{});
    case DataType::Float:
        return visit(0.0F);
    case DataType::Double:
        return visit(0.0);
    case DataType::LongDouble:
        return visit(0.0L);
    case DataType::FloatComplex:
        return visit(std::complex<float>{});
    case DataType::DoubleComplex:
        return visit(std::complex<double>{});
    case DataType::Char:
        return visit(char{});
    case DataType::None:
    case DataType::String:
    case DataType::Struct:
        return;
    }
}

} // namespace paso::model
