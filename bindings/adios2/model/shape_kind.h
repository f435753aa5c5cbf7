#pragma once

#include "types.h"

namespace paso::model {

// Returns the kind of variable that the arguments of DefineVariable ask for, and throws if they fit none.
ShapeID kindOfShape(const std::string &name, DataType type, const Dims &shape, const Dims &start, const Dims &count);

// Tells whether a start is empty or all zeros.
bool isOrigin(size_t axes, const size_t *start) noexcept;

} // namespace paso::model
