// The text forms that AvailableVariables and AvailableAttributes have.
#pragma once

#include "types.h"

namespace paso::model {

// Formats one element: a string in quotes, a character as its number, and a real number as 1.500000e+00.
std::string formatValue(DataType type, const void *element);

// Formats elements with commas between them. Here a real number is 1.5.
std::string formatList(DataType type, const void *elements, size_t count);

std::string lowerCase(std::string text);

} // namespace paso::model
