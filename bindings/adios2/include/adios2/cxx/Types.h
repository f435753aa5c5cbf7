#pragma once

#include "Variable.h"

namespace adios2 {

// What Variable<T>::Type and IO::VariableType call T.
template <class T>
std::string GetType() noexcept;

} // namespace adios2
